/*
 * Lines whose counts are known, as C or as C++. Usage: nested TURNS [stop]
 * With a second argument it stops itself before and after the work, for bolt/stepper.c.
 * Tests name lines by their offsets from the start of a function.
 */
#include <signal.h>
#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))
#define NOT_INLINED __attribute__((noinline))

static volatile unsigned sum;
static volatile unsigned countdown;

INLINED void inner(unsigned turn)
{
    sum += turn;
}

INLINED void middle(unsigned turn)
{
    sum ^= 5;
    if (turn % 4 == 0)
        inner(turn);
}

NOT_INLINED static void rare(void)
{
    sum += 3;
}

NOT_INLINED static void common(void)
{
    sum += 7;
}

static void (*volatile choices[])(void) = {rare, common, common, common, common};

NOT_INLINED void outer(unsigned turn)
{
    middle(turn);
    choices[turn % 5]();
    if (turn == 123456789)
        abort();
    turn % 2 ? (sum = sum * 3) : (countdown = 0);
}

/* Its loop begins at its first instruction. */
NOT_INLINED void drain(void)
{
    while (countdown-- > 1)
        sum = 0;
}

NOT_INLINED void unrolled(unsigned turns)
{
#pragma GCC unroll 4
    for (unsigned turn = 0; turn < turns; turn++)
        sum += turn;
}

int main(int argc, char **argv)
{
    unsigned turns = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    if (argc > 2)
        raise(SIGSTOP);
    for (unsigned turn = 0; turn < turns; turn++)
        outer(turn);
    countdown = turns;
    drain();
    unrolled(turns);
    if (argc > 2)
        raise(SIGSTOP);
    return 0;
}
