/*
 * Branches whose counts are known, and a checksum. Usage: branches TURNS [stop]
 * With a second argument it stops itself before and after the work, for stepper.c.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOT_INLINED __attribute__((noinline))

static volatile unsigned sum;

NOT_INLINED static void quarter(void)
{
    sum += 3;
}

NOT_INLINED void rest(void)
{
    sum += 5;
}

NOT_INLINED void known_loop(unsigned turns)
{
    for (unsigned turn = 0; turn < turns; turn++) {
        if (turn % 4 == 0)
            quarter();
        else
            rest();
    }
}

NOT_INLINED static unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/* The code after the first call is reached by a return, and by a jump too. */
NOT_INLINED static void tangle(unsigned turn, const char *text)
{
    if (turn % 3 == 0)
        rest();
    switch (turn % 7) {
    case 0:
        sum += (unsigned)strlen(text);
        break;
    case 1:
        sum ^= fibonacci(turn % 6);
        break;
    case 2:
        sum *= 3;
        break;
    case 3:
        sum -= turn;
        break;
    case 4:
        sum >>= 1;
        break;
    default:
        quarter();
    }
}

int main(int argc, char **argv)
{
    unsigned turns = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    if (argc > 2)
        raise(SIGSTOP);
    known_loop(turns);
    for (unsigned turn = 0; turn < turns; turn++)
        tangle(turn, argv[1]);
    if (argc > 2)
        raise(SIGSTOP);
    printf("%u\n", sum);
    return 0;
}
