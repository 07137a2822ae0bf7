// Two builds of a program. With -DNEW_CALL, validate_order() compiles a regex on every call, and
// with -DNEW_WAIT, store_order() sleeps. Usage: orders ROUNDS
#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <regex>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

struct Order {
    std::string code;
    long price;
};

static std::mutex lock;
static volatile long sink;

__attribute__((noinline)) static bool validate_order(const Order &order)
{
#ifdef NEW_CALL
    const std::regex pattern("[A-Z]{3}-[0-9]+");
#else
    static const std::regex pattern("[A-Z]{3}-[0-9]+");
#endif
    return std::regex_match(order.code, pattern);
}

__attribute__((noinline)) static long count_ways(int steps)
{
    if (steps < 2)
        return 1;
    long ways = count_ways(steps - 1) + count_ways(steps - 2);
    sink = ways;
    return ways;
}

static inline void store_order(const Order &order)
{
    const std::lock_guard<std::mutex> guard(lock);
    sink = order.price;
#ifdef NEW_WAIT
    usleep(2000);
#endif
}

__attribute__((noinline)) static void rank_orders(int round)
{
    std::vector<long> prices;
    std::vector<double> margins;
    for (long i = 0; i < 10000; i++) {
        prices.push_back((i * 7919 + round) % 10007);
        margins.push_back(static_cast<double>((i * 6007 + round) % 9973));
    }
    std::sort(prices.begin(), prices.end());
    std::sort(margins.begin(), margins.end());
    sink = prices[0] + static_cast<long>(margins[0]);
}

__attribute__((noinline)) static void serve(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        const Order order{"ABC-" + std::to_string(round), round};
        for (int i = 0; i < 60; i++)
            sink = validate_order(order);
        rank_orders(round);
        sink = count_ways(26);
        store_order(order);
    }
}

int main(int count, char **arguments)
{
    std::thread worker(serve, count > 1 ? atoi(arguments[1]) : 100);
    worker.join();
    return 0;
}
