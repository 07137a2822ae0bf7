// Throws through compiled frames, which takes stacks through HotSpot's stubs and native wrappers.
public class Throwing
{
    static int descend(int depth)
    {
        if (depth == 0)
            throw new IllegalStateException();
        return descend(depth - 1) + 1;
    }

    public static void main(String[] arguments)
    {
        int caught = 0;
        while (caught < 100000) {
            try {
                descend(8);
            } catch (IllegalStateException expected) {
                caught++;
            }
        }
    }
}
