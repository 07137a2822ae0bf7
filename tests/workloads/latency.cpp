// Makes calls of known lengths, in ways that would confuse a return probe.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

static long now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

extern "C" APART void spin(long microseconds)
{
    for (long end = now() + 1000 * microseconds; now() < end;)
        continue;
}

static volatile int sink;
static jmp_buf landing;

extern "C" {
APART void serve(bool is_slow)
{
    spin(is_slow ? 30000 : 1000);
    sink = 0;
}

APART void slow_client()
{
    serve(true);
    sink = 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
APART void descend(int depth)
{
    spin(1000);
    if (depth > 1)
        descend(depth - 1);
    sink = 0;
}

APART void risky(int way)
{
    spin(200);
    if (way == 1)
        longjmp(landing, 1);
    if (way == 2)
        throw std::runtime_error("left");
    sink = 0;
}

// It ends in a jump to spin().
APART void delegate()
{
    spin(2000);
}

// And this one in a jump to libc.
APART int doze()
{
    return usleep(1000);
}

APART int tiny(int value)
{
    return value + 1;
}
}

static inline __attribute__((always_inline)) void folded_in()
{
    sink = 1;
}

namespace shop
{
APART void order(int count)
{
    sink = count;
}

APART void order(const std::string &name)
{
    sink = static_cast<int>(name.size());
}

APART void cancel()
{
    sink = 2;
}
} // namespace shop

static void leave_oddly(int way)
{
    try {
        if (!setjmp(landing))
            risky(way);
    } catch (const std::exception &) {
        sink = 3;
    }
    if (way)
        spin(20000);
}

static void mix()
{
    std::vector<std::thread> threads;
    threads.reserve(2);
    for (int i = 0; i < 2; i++)
        threads.emplace_back([] { descend(5); });
    for (auto &thread : threads)
        thread.join();
    for (int i = 0; i < 30; i++)
        leave_oddly(i % 3);
    for (int i = 0; i < 7; i++) {
        delegate();
        doze();
        shop::order(i);
        shop::order("tea");
        shop::cancel();
        folded_in();
    }
    if (fork() == 0) {
        shop::cancel();
        _exit(0);
    }
    wait(nullptr);
}

extern "C" APART void fail_to_open()
{
    for (int i = 0; i < 30; i++)
        sink = open(i % 3 ? "/nonexistent" : "/dev/null/x", O_RDONLY);
}

int main(int argc, char **argv)
{
    std::string what = argc > 1 ? argv[1] : "";
    long count = argc > 2 ? strtol(argv[2], nullptr, 10) : 0;
    long began = now();
    for (int i = 0; what == "serve" && i < 500; i++)
        i % 50 == 49 ? slow_client() : serve(false);
    for (long i = 0; what == "tiny" && i < count; i++)
        sink = tiny(sink);
    for (long i = 0; what == "syscalls" && i < count; i++)
        syscall(i % 4 ? SYS_getppid : SYS_close, -1);
    if (count)
        printf("seconds %f\n", static_cast<double>(now() - began) / 1e9);
    if (what == "syscalls")
        fail_to_open();
    if (what == "mix")
        mix();
    for (puts("ready"); what == "on-request" && !fflush(stdout) && getchar() != EOF; puts("done"))
        serve(false);
    return 0;
}
