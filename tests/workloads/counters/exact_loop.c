/* For arm64: runs exactly 2 * TURNS instructions in `hot`, and a tenth of that in `cold`. */
#include <stdlib.h>

#define LOOP(name)                                                                        \
    __attribute__((noinline)) static void name(long turns)                                \
    {                                                                                     \
        __asm__ volatile("1: subs %0, %0, #1; b.ne 1b // " #name : "+r"(turns) : : "cc"); \
    }

LOOP(hot)
LOOP(cold)

int main(int argc, char **argv)
{
    long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 10;
    hot(turns);
    cold(turns / 10);
    return 0;
}
