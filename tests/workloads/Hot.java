import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spins in `inner` for SECONDS of CPU time. Usage: java Hot SECONDS */
public class Hot
{
    static volatile int sink;

    static int inner(int seed)
    {
        for (int turn = 0; turn < 100000; turn++)
            seed = seed * 31 + (seed >> 3);
        return seed;
    }

    public static void main(String[] arguments)
    {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        double end = threads.getCurrentThreadCpuTime() + Double.parseDouble(arguments[0]) * 1e9;
        while (threads.getCurrentThreadCpuTime() < end)
            sink = inner(sink);
    }
}
