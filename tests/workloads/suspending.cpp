// A C++20 coroutine, which spends its time after each of two callers has resumed it.
#include "calls.h"

#include <coroutine>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

static Task steps()
{
    for (;;) {
        busy();
        co_await std::suspend_always{};
    }
}

template <int turn> KEPT void resume(Task task)
{
    task.handle.resume();
    sink = turn;
}

int main()
{
    Task task = steps();
    resume<1>(task);
    resume<2>(task);
    task.handle.destroy();
}
