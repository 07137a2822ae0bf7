// Spends its time in a thread, in a destructor that an exception runs, and in throwing.
#include "calls.h"

#include <stdexcept>
#include <thread>

namespace shop
{

struct Guard {
    KEPT ~Guard()
    {
        busy();
        sink = sink + 1;
    }
};

template <typename Item> KEPT void refuse(Item item)
{
    if (item)
        throw std::runtime_error("refused");
}

KEPT void guarded()
{
    Guard guard;
    refuse<int>(1);
}

KEPT void attempt(void (*action)())
{
    try {
        action();
    } catch (const std::exception &) {
        sink = sink + 1;
    }
}

KEPT void worker()
{
    attempt(guarded);
    for (double end = thread_seconds() + SECONDS; thread_seconds() < end;)
        for (int turn = 0; turn < 500; turn++)
            attempt([] { refuse<char>(1); });
}

} // namespace shop

int main()
{
    std::thread(shop::worker).join();
}
