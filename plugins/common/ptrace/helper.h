/*
 * Runs a tracer apart from the host, and carries its messages there through shared memory.
 *
 * It is a process in a session of its own, so whatever suspends or kills profkit, it still lets go
 * of the threads that it holds and mends their calls. Yama may allow tracing only to an ancestor of
 * the target; it is then a thread of profkit.
 */
#ifndef PLUGINS_COMMON_PTRACE_HELPER_H
#define PLUGINS_COMMON_PTRACE_HELPER_H

#include "ptrace/tracer.h"

#include <pthread.h>

typedef struct pk_message {
    uint32_t size; /* of the bytes that follow it */
    uint32_t kind; /* its sender's own number */
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint32_t flags;
    uint64_t time;
    uint64_t value;
} pk_message;

enum pk_order {
    PK_ORDER_PAUSE, /* it starts with this one */
    PK_ORDER_SAMPLE,
    PK_ORDER_END
};

/* Set the first group of fields, then start it. */
typedef struct pk_helper {
    /* The helper's life. It obeys each order, and returns after PK_ORDER_END. */
    void (*run)(struct pk_helper *helper);
    /* [host] Takes a message, with the bytes that follow it. */
    pk_error *(*take)(void *context, const pk_message *message, pk_array bytes);
    void *context;
    const pk_target *target;
    uint64_t ring_size; /* 0 for the default */

    pk_tracer tracer; /* [helper] It has begun, and lacks its callbacks. */
    int ready;        /* [host] readable when messages should be taken */

    struct pk_channel *channel;
    int32_t host;
    int32_t process; /* 0 if it is a thread */
    pthread_t thread;
} pk_helper;

/* ---- For the host ---- */

/* If the target may not be traced, says why and how to get the right. */
pk_error *pk_helper_start(pk_helper *helper);

/* Returns when the order has been carried out, and its messages taken. */
pk_error *pk_helper_order(pk_helper *helper, enum pk_order order);

pk_error *pk_helper_receive(pk_helper *helper);

/* It does nothing if the helper was never started. */
void pk_helper_end(pk_helper *helper);

/* ---- For the helper ---- */

/* PK_ORDER_END too if the host has died. */
enum pk_order pk_helper_current_order(pk_helper *helper);
uint64_t pk_helper_order_time(const pk_helper *helper); /* on the target's clock */
void pk_helper_has_obeyed(pk_helper *helper, enum pk_order order);

/* False if there is no room. Messages without a snapshot have some to themselves. */
bool pk_helper_send(pk_helper *helper, pk_message message, const void *bytes, bool is_snapshot);

/* While the host waits for an order to be obeyed, waits until a snapshot of that size has room. */
void pk_helper_await_room(pk_helper *helper, uint32_t size);

void pk_helper_wake_host(pk_helper *helper);

/* Serves the tracer until CLOCK_MONOTONIC reaches `deadline`, or there is a new order. */
void pk_helper_sleep(pk_helper *helper, uint64_t deadline);

#endif
