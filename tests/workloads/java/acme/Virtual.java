package acme;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Spins in a virtual thread that often yields. It needs Java 21. Usage: acme.Virtual SECONDS */
public class Virtual
{
    static volatile int sink;

    static void spin()
    {
        for (int turn = 0; turn < 20000; turn++)
            sink = sink * 31 + turn;
    }

    static void work(long end)
    {
        while (System.nanoTime() < end) {
            spin();
            Thread.yield();
        }
    }

    public static void main(String[] arguments) throws Exception
    {
        long end = System.nanoTime() + (long)(Double.parseDouble(arguments[0]) * 1e9);
        /* By reflection, so that Java 17 can compile it. */
        Object executor = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        ((ExecutorService)executor).submit(() -> work(end)).get();
    }
}
