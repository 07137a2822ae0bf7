/*
 * The thread "holder" keeps a mutex for 20 ms at a time in hold(), and the thread "waiter" waits
 * for it in wait_for_lock(). The main thread sleeps on a timer first. Usage: contended [TURNS]
 */
#include "busy.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int held, passed; /* how many turns each thread has had the mutex in */
static int turns;

NOT_INLINED static void hold(void)
{
    pthread_mutex_lock(&lock);
    held++;
    BUSY_FOR(0.02);
    pthread_mutex_unlock(&lock);
    /* The unlock must not be a tail call. */
    while (passed < held)
        sched_yield();
}

NOT_INLINED static void wait_for_lock(void)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    passed++;
}

NOT_INLINED static void doze(void)
{
    if (usleep(50000) != 0)
        abort();
}

static void *holder(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    while (held < turns)
        hold();
    return unused;
}

static void *waiter(void *unused)
{
    prctl(PR_SET_NAME, "waiter");
    while (passed < turns) {
        while (held == passed)
            sched_yield();
        wait_for_lock();
    }
    return unused;
}

int main(int count, char **arguments)
{
    turns = count > 1 ? atoi(arguments[1]) : 40;
    doze();
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, holder, NULL);
    pthread_create(&threads[1], NULL, waiter, NULL);
    pthread_join(threads[0], NULL);
    return pthread_join(threads[1], NULL);
}
