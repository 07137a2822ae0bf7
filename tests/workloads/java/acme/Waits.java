package acme;

import java.util.concurrent.locks.LockSupport;

/** Sleeps for 600 ms in all, and is parked for 300 ms. */
public class Waits
{
    static void nap() throws InterruptedException
    {
        Thread.sleep(60);
    }

    static void park()
    {
        LockSupport.parkNanos(30_000_000);
    }

    public static void main(String[] arguments) throws InterruptedException
    {
        for (int turn = 0; turn < 10; turn++) {
            nap();
            park();
        }
    }
}
