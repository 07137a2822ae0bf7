package acme;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spends 60, 30 and 10% of its CPU time under three methods. Usage: acme.Shares SECONDS */
public class Shares
{
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final long ROUND_NS = 47_000_000;
    static volatile int sink;
    static long deadline;

    static void spin(long nanoseconds)
    {
        deadline += nanoseconds;
        while (THREADS.getCurrentThreadCpuTime() < deadline)
            for (int turn = 0; turn < 2000; turn++)
                sink = sink * 31 + turn;
    }

    static void sixty()
    {
        spin(ROUND_NS * 6 / 10);
    }

    static void thirty()
    {
        spin(ROUND_NS * 3 / 10);
    }

    static void ten()
    {
        spin(ROUND_NS / 10);
    }

    static void round()
    {
        sixty();
        thirty();
        ten();
    }

    public static void main(String[] arguments)
    {
        double seconds = Double.parseDouble(arguments[0]);
        System.out.println("ready");
        deadline = THREADS.getCurrentThreadCpuTime();
        for (double end = deadline + seconds * 1e9; deadline < end;)
            round();
    }
}
