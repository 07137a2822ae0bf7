package acme;

import java.nio.charset.StandardCharsets;

/**
 * Runs eight copies of one class, Task0 to Task7, each in a thread of that name. Each is unloaded
 * before the next is loaded, so they take turns at the same addresses.
 */
public class Unloading extends ClassLoader
{
    public static class TaskN implements Runnable
    {
        static volatile int sink;

        static void spin()
        {
            for (int turn = 0; turn < 1000; turn++)
                sink = sink * 31 + turn;
        }

        public void run()
        {
            for (long end = System.nanoTime() + 150_000_000; System.nanoTime() < end;)
                spin();
        }
    }

    static void runCopy(String original, String name) throws Exception
    {
        byte[] bytes = original.replace("TaskN", name).getBytes(StandardCharsets.ISO_8859_1);
        Class<?> copy = new Unloading().defineClass(null, bytes, 0, bytes.length);
        Thread thread = new Thread((Runnable)copy.getConstructor().newInstance(), name);
        thread.start();
        thread.join();
    }

    public static void main(String[] arguments) throws Exception
    {
        byte[] bytes = Unloading.class.getResourceAsStream("Unloading$TaskN.class").readAllBytes();
        for (int number = 0; number < 8; number++) {
            runCopy(new String(bytes, StandardCharsets.ISO_8859_1), "Task" + number);
            Thread.sleep(100);
            System.gc();
            Thread.sleep(100);
        }
    }
}
