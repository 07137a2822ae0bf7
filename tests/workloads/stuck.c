/* Each thread waits for good, in a function of its name. It prints a line if one is woken. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "busy.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char bytes[1 << 20];

#define WAITER(name, ...)                             \
    NOT_INLINED static void *name(void *unused)       \
    {                                                 \
        int ends[2];                                  \
        (void)ends;                                   \
        pthread_setname_np(pthread_self(), __func__); \
        long result = (__VA_ARGS__);                  \
        dprintf(1, "%s: %ld\n", __func__, result);    \
        return unused;                                \
    }

WAITER(in_mutex, pthread_mutex_lock(&lock))
WAITER(in_sleep, sleep(1000))
WAITER(in_read, pipe(ends) ?: read(ends[0], bytes, 1))
WAITER(in_write, pipe(ends) ?: write(ends[1], bytes, sizeof bytes))
WAITER(in_epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1))
WAITER(in_timed_epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 1000000))
WAITER(in_recv, socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ?: recv(ends[0], bytes, 1, 0))

int main(void)
{
    void *(*const waiters[])(void *) = {in_mutex, in_sleep,       in_read, in_write,
                                        in_epoll, in_timed_epoll, in_recv};
    pthread_t thread;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < sizeof waiters / sizeof *waiters; i++)
        pthread_create(&thread, NULL, waiters[i], NULL);
    return pthread_join(thread, NULL) + 1;
}
