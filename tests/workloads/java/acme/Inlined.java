package acme;

/** Spends its time in a loop that is inlined twice. Usage: acme.Inlined SECONDS */
public class Inlined
{
    static volatile long sink;

    static long inner(long seed)
    {
        for (long turn = 0; turn < 200; turn++) // inner
            seed = seed * 31 + (seed >> 3);     // inner
        return seed;
    }

    static long middle(long seed)
    {
        seed++;
        return inner(seed); // middle
    }

    static void outer()
    {
        long seed = sink;

        /*
         * A line table has a short form for steps of up to seven lines, and a long one for the
         * rest. This comment makes the next step a long one.
         *
         * The loop above gives a step backwards, which is long too.
         */

        for (int turn = 0; turn < 20; turn++)
            seed = middle(seed); // outer
        sink = seed;
    }

    public static void main(String[] arguments)
    {
        long end = System.nanoTime() + (long)(Double.parseDouble(arguments[0]) * 1e9);
        while (System.nanoTime() < end)
            outer(); // main
    }
}
