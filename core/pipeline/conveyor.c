#include "pipeline/conveyor.h"

#include <signal.h>

enum {
    LOAD_BYTES = 1 << 20
};

static struct load *load_numbered(struct conveyor *conveyor, uint64_t number)
{
    return &conveyor->loads[number % CONVEYOR_LOADS];
}

static void *apply_loads(void *argument)
{
    struct conveyor *conveyor = argument;
    pthread_mutex_lock(&conveyor->lock);
    while (!conveyor->quit) {
        if (conveyor->applied == conveyor->sent) {
            pthread_cond_wait(&conveyor->changed, &conveyor->lock);
            continue;
        }
        const struct load *load = load_numbered(conveyor, conveyor->applied);
        pthread_mutex_unlock(&conveyor->lock);
        conveyor->apply(conveyor->context, PK_ARRAY_OF(&load->records));
        pthread_mutex_lock(&conveyor->lock);
        conveyor->applied++;
        pthread_cond_signal(&conveyor->changed);
    }
    pthread_mutex_unlock(&conveyor->lock);
    return NULL;
}

static void start(struct conveyor *conveyor)
{
    conveyor->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    conveyor->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    conveyor->quit = false;
    /* Requests to stop are for the main thread. */
    sigset_t requests;
    sigset_t before;
    sigemptyset(&requests);
    sigaddset(&requests, SIGINT);
    sigaddset(&requests, SIGTERM);
    sigaddset(&requests, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &requests, &before);
    conveyor->running = pthread_create(&conveyor->thread, NULL, apply_loads, conveyor) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    conveyor->may_overlap = conveyor->running;
}

static void wait_until_pending(struct conveyor *conveyor, uint64_t most)
{
    if (!conveyor->running)
        return;
    pthread_mutex_lock(&conveyor->lock);
    while (conveyor->sent - conveyor->applied > most)
        pthread_cond_wait(&conveyor->changed, &conveyor->lock);
    pthread_mutex_unlock(&conveyor->lock);
}

static void empty(struct conveyor *conveyor, struct load *load)
{
    order_reuse(conveyor->order, PK_TAKE(load->blocks));
    load->records.count = 0;
}

static void send(struct conveyor *conveyor)
{
    load_numbered(conveyor, conveyor->sent)->blocks = order_take_spent(conveyor->order);
    pthread_mutex_lock(&conveyor->lock);
    conveyor->sent++;
    pthread_cond_signal(&conveyor->changed);
    pthread_mutex_unlock(&conveyor->lock);
    wait_until_pending(conveyor, CONVEYOR_LOADS - 1);
    empty(conveyor, load_numbered(conveyor, conveyor->sent));
}

void conveyor_drain(struct conveyor *conveyor)
{
    wait_until_pending(conveyor, 0);
    struct load *load = load_numbered(conveyor, conveyor->sent);
    if (load->records.count)
        conveyor->apply(conveyor->context, PK_ARRAY_OF(&load->records));
    load->blocks = order_take_spent(conveyor->order);
    empty(conveyor, load);
}

void conveyor_release(struct conveyor *conveyor, uint64_t limit, size_t keep)
{
    struct order *order = conveyor->order;
    for (pk_record *record; order->bytes > keep && (record = order_take(order, limit));) {
        pk_push(&load_numbered(conveyor, conveyor->sent)->records, record);
        if (order->spent_bytes < LOAD_BYTES)
            continue;
        if (conveyor->may_overlap && !conveyor->running)
            start(conveyor);
        if (conveyor->running)
            send(conveyor);
        else
            conveyor_drain(conveyor);
    }
    if (!conveyor->may_overlap)
        conveyor_drain(conveyor);
}

void conveyor_stop(struct conveyor *conveyor)
{
    conveyor_drain(conveyor);
    if (conveyor->running) {
        pthread_mutex_lock(&conveyor->lock);
        conveyor->quit = true;
        pthread_cond_signal(&conveyor->changed);
        pthread_mutex_unlock(&conveyor->lock);
        pthread_join(conveyor->thread, NULL);
        conveyor->running = false;
    }
    for (size_t i = 0; i < CONVEYOR_LOADS; i++) {
        empty(conveyor, &conveyor->loads[i]);
        pk_vector_clear(&conveyor->loads[i].records);
    }
}
