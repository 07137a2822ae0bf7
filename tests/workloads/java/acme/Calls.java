package acme;

/**
 * Calls and returns millions of times a second, in each of the VM's ways. The test knows which
 * method calls which. Usage: acme.Calls SECONDS
 */
public class Calls
{
    interface Shape
    {
        long area(long size);
    }

    static class Square implements Shape
    {
        public long area(long size)
        {
            return multiply(size, size);
        }
    }

    static class Line implements Shape
    {
        public long area(long size)
        {
            return size & 1;
        }
    }

    static class Tree implements Shape
    {
        public long area(long size)
        {
            return descend((int)size & 3);
        }
    }

    static final Shape[] SHAPES = {new Square(), new Line(), new Tree()};
    static final RuntimeException FAILURE = new RuntimeException();
    static final byte[] BYTES = new byte[1024];
    static volatile long sink;

    static long multiply(long a, long b)
    {
        return a * b;
    }

    static long descend(int depth)
    {
        return depth == 0 ? sink : descend(depth - 1) + 1;
    }

    static long measure(long turn)
    {
        long sum = 0;
        for (Shape shape : SHAPES)
            sum += shape.area(turn);
        return sum;
    }

    /* More arguments than there are registers for. */
    static long add(long a, long b, long c, long d, long e, long f, long g, long h, long i)
    {
        return a + b + c + d + e + f + g + h + i;
    }

    static synchronized long spread(long turn)
    {
        return add(turn, 1, 2, 3, 4, 5, 6, 7, turn);
    }

    static void copy(long turn)
    {
        System.arraycopy(BYTES, 0, BYTES, 512, (int)turn & 511);
    }

    static void fail()
    {
        throw FAILURE;
    }

    static long clock()
    {
        try {
            fail();
        } catch (RuntimeException expected) {
            sink++;
        }
        return System.nanoTime();
    }

    static void round(long first)
    {
        for (long turn = first; turn < first + 100; turn++) {
            sink = measure(turn) + spread(turn);
            copy(turn);
        }
    }

    public static void main(String[] arguments)
    {
        long end = clock() + (long)(Double.parseDouble(arguments[0]) * 1e9);
        for (long turn = 0; clock() < end; turn += 100)
            round(turn);
    }
}
