/* main -> mid -> static hot, which loops over the always-inlined inl. Usage: spin [SECONDS] */
#include "busy.h"

#include <stdlib.h>

static volatile unsigned sink;

__attribute__((always_inline)) static inline unsigned inl(unsigned value)
{
    for (int turn = 0; turn < 400000; turn++)
        value = (value ^ (value >> 7)) * 2654435761U + 1;
    return value;
}

/* -DHOT_SECTION='".far"' moves it to a section of its own. */
#ifdef HOT_SECTION
__attribute__((section(HOT_SECTION)))
#endif
NOT_INLINED static void
hot(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        sink = inl(sink);
}

/* The work after each call keeps it from becoming a jump. */
NOT_INLINED void mid(double seconds)
{
    hot(seconds);
    sink++;
}

int main(int argc, char **argv)
{
    mid(argc > 1 ? strtod(argv[1], NULL) : 1);
    return 0;
}
