/*
 * Does what a ptrace stop can disturb, over and over, and fails if it notices one.
 * Usage: watchful waits|transfers|signals|execs SECONDS
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SIZE = 1 << 20,
    WAYS = 4
};

static double end;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void spin(void)
{
    for (double until = now() + 50e-6; now() < until;)
        continue;
}

static void expect(const char *what, long result, long wanted, int wanted_errno)
{
    if (result != wanted || (wanted < 0 && errno != wanted_errno))
        err(1, "%s gave %ld and not %ld", what, result, wanted);
    spin();
}

/* ---- Calls that the kernel does not restart ---- */

static int semaphore;

static void remove_semaphore(void)
{
    semctl(semaphore, 0, IPC_RMID);
}

static void *answer(void *ends)
{
    for (char byte;;) {
        expect("read", read(((int *)ends)[1], &byte, 1), 1, 0);
        expect("write", write(((int *)ends)[1], &byte, 1), 1, 0);
    }
    return NULL;
}

static void waits(void)
{
    struct timespec brief = {.tv_nsec = 20000};
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0), ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){100, 0}, sizeof(struct timeval));
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
    pthread_create(&(pthread_t){0}, NULL, answer, ends);
    sigset_t none;
    sigemptyset(&none);
    semaphore = semget(IPC_PRIVATE, 1, 0600);
    atexit(remove_semaphore);
    aio_context_t aio = 0;
    syscall(SYS_io_setup, 1, &aio);
    for (int turn = 0; now() < end; turn++) {
        char byte = 0;
        expect("write", write(ends[0], &byte, 1), 1, 0);
        expect("epoll_wait", epoll_wait(epoll, &event, 1, turn % 2 ? -1 : 100000), 1, 0);
        expect("read", read(ends[0], &byte, 1), 1, 0);
        /* The C library's own would hide some of the results. */
        expect("sigtimedwait", syscall(SYS_rt_sigtimedwait, &none, NULL, &brief, 8), -1, EAGAIN);
        expect("semtimedop", semtimedop(semaphore, &(struct sembuf){0, -1, 0}, 1, &brief), -1,
               EAGAIN);
        if (aio)
            expect("io_getevents",
                   syscall(SYS_io_getevents, aio, 1, 1, &(struct io_event){0}, &brief), 0, 0);
        if (turn % 64 == 0)
            expect("epoll_wait", epoll_wait(epoll, &event, 1, 5), 0, 0);
    }
    _exit((remove_semaphore(), 0));
}

/* ---- Calls that a signal cuts short ---- */

static char sent[SIZE], received[SIZE];

static void check_all_that_comes(int pipe, int socket)
{
    for (int turn = 0;; turn++) {
        long got = 0;
        if (turn % WAYS >= 2)
            got = recv(socket, received, SIZE, MSG_WAITALL);
        for (long part = 1; turn % WAYS < 2 && got < SIZE && part > 0; got += part)
            part = read(pipe, received + got, SIZE - got);
        if (!got)
            exit(0);
        expect("receiving", got, SIZE, 0);
        if (memcmp(sent, received, SIZE) != 0)
            errx(1, "other bytes came than were sent");
    }
}

static void transfers(void)
{
    int pipes[2], sockets[2], zero = open("/dev/zero", O_RDONLY), status;
    expect("pipe", pipe(pipes), 0, 0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    expect("getrandom", getrandom(sent, SIZE, 0), SIZE, 0);
    if (fork() == 0) {
        close(pipes[1]);
        close(sockets[1]);
        check_all_that_comes(pipes[0], sockets[0]);
    }
    close(pipes[0]);
    close(sockets[0]);
    struct iovec parts[] = {
        {sent, 1000}, {sent + 1000, SIZE / 2 - 1000}, {sent + SIZE / 2, SIZE / 2}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    while (now() < end) {
        expect("write", write(pipes[1], sent, SIZE), SIZE, 0);
        expect("writev", writev(pipes[1], parts, 3), SIZE, 0);
#if !defined(__i386__) /* where these go through socketcall() */
        expect("send", send(sockets[1], sent, SIZE, 0), SIZE, 0);
        expect("sendmsg", sendmsg(sockets[1], &message, 0), SIZE, 0);
#endif
        expect("read", read(zero, received, SIZE), SIZE, 0);
        expect("getrandom", syscall(SYS_getrandom, received, SIZE / 8, 0), SIZE / 8, 0);
    }
    close(pipes[1]);
    wait(&status);
    exit(status != 0);
}

/* ---- Signals: none may be lost, and those that are ignored may not end a wait ---- */

static volatile sig_atomic_t sum;

static void add_up(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    sum += info->si_value.sival_int;
}

static void signals(void)
{
    enum {
        COUNT = 4000
    };
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = add_up, .sa_flags = SA_SIGINFO}, NULL);
    pid_t parent = getpid();
    if (fork() == 0) {
        for (int value = 1; value <= COUNT; value++, spin())
            while (sigqueue(parent, SIGRTMIN, (union sigval){value}) != 0)
                usleep(1000);
        for (; getppid() == parent; usleep(100))
            kill(parent, SIGWINCH);
        exit(0);
    }
    while (waitpid(-1, NULL, WNOHANG) == 0 && sum < COUNT * (COUNT + 1) / 2 && now() < end + 60)
        spin();
    expect("the sum of the signals", sum, COUNT * (COUNT + 1) / 2, 0);
    for (int epoll = epoll_create1(0); now() < end;)
        expect("epoll_wait", epoll_wait(epoll, &(struct epoll_event){0}, 1, 1), 0, 0);
}

/* ---- An exec from one thread, while others run ---- */

static void *spin_on(void *arguments)
{
    for (int turn = 0; !arguments || turn < 20; turn++)
        spin();
    execv("/proc/self/exe", arguments);
    err(1, "exec");
}

static void execs(char **arguments)
{
    char text[32];
    snprintf(text, sizeof text, "%f", end);
    setenv("END", text, 0);
    if (now() > atof(getenv("END") ?: text))
        return;
    pthread_create(&(pthread_t){0}, NULL, spin_on, NULL);
    pthread_create(&(pthread_t){0}, NULL, spin_on, arguments);
    spin_on(NULL);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    end = now() + atof(arguments[2]);
    if (strcmp(arguments[1], "waits") == 0)
        waits();
    else if (strcmp(arguments[1], "transfers") == 0)
        transfers();
    else if (strcmp(arguments[1], "signals") == 0)
        signals();
    else
        execs(arguments);
    return 0;
}
