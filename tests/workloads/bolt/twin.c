/*
 * Linked twice, as -DTWIN=first and -DTWIN=second -DEARLY, it gives two static functions of one
 * name. The second comes later in the symbol table, but has the lower address.
 */
#include <string.h>

#ifndef TWIN
#define TWIN first
#endif

#ifdef EARLY
__attribute__((hot))
#endif
__attribute__((noinline)) static unsigned
mix(unsigned value, unsigned turns)
{
    for (unsigned turn = 0; turn < turns; turn++)
        value = value & 4 ? (value ^ value >> 7) * 2654435761U + 1 : value * 3 + turn;
    return value;
}

unsigned TWIN(unsigned value, unsigned turns, const char *text)
{
    return mix(value, turns) + (unsigned)strlen(text);
}
