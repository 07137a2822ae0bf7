/* A library whose run() spins in a function named by -DSPINNER=name. */
#include "busy.h"

#ifndef SPINNER
#define SPINNER spinner
#endif

void run(double seconds);

NOT_INLINED static void SPINNER(double seconds)
{
    BUSY_FOR(seconds);
}

void run(double seconds)
{
    SPINNER(seconds);
    __asm__ volatile(""); /* no tail call */
}
