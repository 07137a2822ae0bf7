/* Two builds of a program, in which send_packet() calls checksum() CHECKS times, for STEPS each. */
#include "../busy.h"

#include <stdlib.h>

#ifndef CHECKS
#define CHECKS 2
#endif
#ifndef STEPS
#define STEPS 50000
#endif

static volatile unsigned sink;

NOT_INLINED static void checksum(void)
{
    for (unsigned i = 0; i < STEPS; i++)
        sink = sink * 31 + i;
}

NOT_INLINED static void encode(void)
{
    for (unsigned i = 0; i < 200000; i++)
        sink = sink ^ i;
}

NOT_INLINED static void send_packet(void)
{
    for (int i = 0; i < CHECKS; i++)
        checksum();
    sink = 0;
}

int main(int count, char **arguments)
{
    for (int round = count > 1 ? atoi(arguments[1]) : 500; round > 0; round--) {
        encode();
        send_packet();
    }
    return 0;
}
