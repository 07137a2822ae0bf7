/* Reaches busy() through each kind of frame that C makes. Usage: frames SCENE... */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "calls.h"

#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <ucontext.h>
#endif

#define SPARE_STACK_SIZE (256 << 10)

static _Alignas(16) char spare_stack[SPARE_STACK_SIZE];

KEPT static void plain(void)
{
    busy();
    sink++;
}

KEPT static void grown(void)
{
    volatile char *room = alloca(100 + (sink & 255));
    room[0] = 1;
    busy();
    sink += room[0];
}

/* Both at once make gcc find the frame through a register of its own, by DWARF expressions. */
KEPT static void aligned_frame(int size, int b, int c, int d, int e, int f, int g, int h, int i)
{
    _Alignas(64) volatile char aligned[64];
    volatile char sized[size];
    aligned[0] = sized[0] = (char)(b + c + d + e + f + g + h + i);
    outer(1, 2);
    sink += aligned[0] + sized[0];
}

KEPT static void realigned(void)
{
    REPEAT(aligned_frame(16, 2, 3, 4, 5, 6, 7, 8, 9));
    sink++;
}

KEPT static void jumps_away(void)
{
    busy();
}

KEPT static void tail_call(void)
{
    jumps_away();
    sink++;
}

static jmp_buf landing;

KEPT static void abandoned(void)
{
    longjmp(landing, 1);
}

KEPT static void jumped_back(void)
{
    if (setjmp(landing) == 0)
        abandoned();
    busy();
    sink++;
}

KEPT static int compare(const void *a, const void *b)
{
    busy();
    return *(const int *)a - *(const int *)b;
}

KEPT static void sorted(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare);
    sink += pair[0];
}

/* ---- Signals ---- */

static sigjmp_buf recovery;

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(number, &action, NULL);
}

KEPT static void handler(int number)
{
    busy();
    sink += number;
    if (number == SIGILL || number == SIGTRAP)
        siglongjmp(recovery, 1);
}

KEPT static void signalled(void)
{
    handle(SIGUSR1, handler, 0);
    raise(SIGUSR1);
    sink++;
}

KEPT static void first_handler(int number)
{
    signalled();
    sink += number;
}

KEPT static void signalled_twice(void)
{
    handle(SIGUSR2, first_handler, 0);
    raise(SIGUSR2);
    sink++;
}

/* When optimised, it is interrupted at its first byte: one less would name its neighbour. */
KEPT static void traps(void)
{
    __builtin_trap();
}

KEPT static void trapped(int flags)
{
    void (*volatile call)(void) = traps;
    handle(SIGILL, handler, flags);
    handle(SIGTRAP, handler, flags);
    if (sigsetjmp(recovery, 1) == 0)
        call();
    sink++;
}

KEPT static void faulted(void)
{
    trapped(0);
    sink++;
}

KEPT static void alternate_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    trapped(SA_ONSTACK);
    sink++;
}

/* ---- Other stacks ---- */

KEPT static void *thread_main(void *argument)
{
    busy();
    return argument;
}

KEPT static void threaded(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
}

KEPT static void clean_up(void *argument)
{
    busy();
    sink += argument != NULL;
}

KEPT static void *await_cancel(void *argument)
{
    pthread_cleanup_push(clean_up, argument);
    pause();
    pthread_cleanup_pop(0);
    return argument;
}

KEPT static void cancelled(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, await_cancel, NULL);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

KEPT static int clone_main(void *argument)
{
    busy();
    return argument != NULL;
}

KEPT static void cloned(void)
{
    waitpid(clone(clone_main, spare_stack + sizeof spare_stack, SIGCHLD, NULL), NULL, 0);
}

KEPT static void vforked(void)
{
    /* NOLINTBEGIN(clang-analyzer-*): the child is meant to run on its parent's stack */
    if (vfork() == 0) {
        busy();
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*) */
    wait(NULL);
}

#ifdef __GLIBC__
KEPT static void coroutine_main(void)
{
    busy();
    sink++;
}

KEPT static void coroutine(void)
{
    static ucontext_t caller;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    context.uc_link = &caller;
    makecontext(&context, coroutine_main, 0);
    swapcontext(&caller, &context);
}
#endif

/* ---- Before and after main ---- */

__attribute__((constructor)) KEPT static void constructed(void)
{
    if (getenv("FRAMES_CONSTRUCT"))
        busy();
    sink++;
}

KEPT static void at_exit(void)
{
    busy();
    sink++;
}

KEPT static void exiting(void)
{
    atexit(at_exit);
}

#define SCENE(function)                       \
    {                                         \
        .name = #function, .play = (function) \
    }

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(plain),     SCENE(grown),           SCENE(realigned), SCENE(tail_call),
    SCENE(sorted),    SCENE(jumped_back),     SCENE(signalled), SCENE(signalled_twice),
    SCENE(faulted),   SCENE(alternate_stack), SCENE(threaded),  SCENE(cloned),
    SCENE(vforked),   SCENE(exiting),         SCENE(cancelled),
#ifdef __GLIBC__
    SCENE(coroutine),
#endif
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        for (size_t scene = 0; scene < sizeof scenes / sizeof *scenes; scene++)
            if (strcmp(argv[i], scenes[scene].name) == 0)
                scenes[scene].play();
    return 0;
}
