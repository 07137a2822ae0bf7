// Allocates with each form of new, and lets one fail.
#include <cstdio>
#include <memory>
#include <new>

struct alignas(256) Aligned {
    char bytes[1024];
};

struct Plain {
    char bytes[3000];
};

static void *volatile last;

template <typename T> static T *kept(T *block)
{
    last = block;
    return block;
}

extern "C" __attribute__((noinline)) void leak()
{
    last = new Plain;
    last = new char[50000];
    last = new Aligned;
    last = new (std::nothrow) char[700];
}

extern "C" __attribute__((noinline)) void churn()
{
    delete kept(new Plain);
    delete[] kept(new Aligned[2]);
    delete kept(new Aligned);
    last = nullptr;
}

extern "C" int run()
{
    leak();
    churn();
    try {
        volatile size_t too_much = -1UL / 4;
        last = new char[too_much];
    } catch (const std::bad_alloc &) {
        puts("bad_alloc");
    }
    return 0;
}

int main()
{
    return run();
}
