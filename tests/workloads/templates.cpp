// A hot lambda behind std::function, beside containers that bring much inlined code.
// Usage: templates [SECONDS]
#include "busy.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace
{
struct Sorter {
    NOT_INLINED static size_t run(unsigned seed)
    {
        std::vector<unsigned> numbers(2000);
        std::generate(numbers.begin(), numbers.end(), [&] { return seed = seed * 69069 + 1; });
        std::sort(numbers.begin(), numbers.end(), [](unsigned a, unsigned b) { return a > b; });
        std::map<std::string, unsigned> names;
        for (size_t i = 0; i < 50; i++)
            names[std::to_string(numbers[i])]++;
        return names.size();
    }
};
} // namespace

NOT_INLINED void call(const std::function<void(int &)> &action)
{
    int calls = 0;
    action(calls);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? std::strtod(argv[1], nullptr) : 1;
    call([seconds](int &calls) {
        BUSY_FOR(seconds / 2);
        calls++;
    });
    size_t total = 0;
    for (double end = thread_seconds() + seconds / 2; thread_seconds() < end;)
        total += Sorter::run(total);
    return total == 0;
}
