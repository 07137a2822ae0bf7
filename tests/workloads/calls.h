/*
 * The hot end of a known stack: busy -> outer -> inner -> leaf. The functions are so short that
 * samples land in their prologues and epilogues too.
 */
#ifndef CALLS_H
#define CALLS_H

#include "busy.h"

#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa))
#endif

#ifndef SECONDS
#define SECONDS 0.1
#endif

/* Counting after a call keeps that call from becoming a jump. */
static volatile int sink;

KEPT static void leaf(void)
{
    sink = sink + 1;
}

KEPT static void inner(int size)
{
    volatile int locals[24];
    locals[size] = size;
    leaf();
    sink = sink + locals[size];
}

KEPT static void outer(int first, int second)
{
    inner(first);
    inner(second);
    sink = sink + first * second;
}

#define REPEAT(call)                                                         \
    for (double end_ = thread_seconds() + SECONDS; thread_seconds() < end_;) \
        for (int turn_ = 0; turn_ < 20000; turn_++)                          \
    call

KEPT static void busy(void)
{
    REPEAT(outer(1, 2));
    sink = sink + 1;
}

#endif
