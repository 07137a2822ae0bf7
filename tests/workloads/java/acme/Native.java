package acme;

/** Calls C, which spins and then calls back. Usage: acme.Native LIBRARY SECONDS */
public class Native
{
    static volatile int sink;

    static native void down();

    static void up()
    {
        for (int turn = 0; turn < 20000; turn++)
            sink = sink * 31 + turn;
    }

    public static void main(String[] arguments)
    {
        System.load(arguments[0]);
        long end = System.nanoTime() + (long)(Double.parseDouble(arguments[1]) * 1e9);
        while (System.nanoTime() < end)
            down();
    }
}
