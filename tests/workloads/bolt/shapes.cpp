// Has every kind of name that BOLT must be given, and prints a checksum. It is linked with twin.c.
// Usage: shapes ROUNDS
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

extern "C" unsigned first(unsigned value, unsigned turns, const char *text);
extern "C" unsigned second(unsigned value, unsigned turns, const char *text);

#define NOT_INLINED __attribute__((noinline))

namespace geometry
{
template <typename Number> struct Polygon {
    NOT_INLINED Number operator()(Number seed, int corners) const
    {
        for (int corner = 0; corner < corners; corner++)
            seed = seed % 7 ? seed * 31 + corner : seed / 3 + 1;
        return seed;
    }
};
} // namespace geometry

namespace
{
NOT_INLINED __attribute__((cold)) void complain(unsigned value)
{
    if (value % 101 == 0)
        throw std::runtime_error("a round number");
}

// The call of a cold function makes gcc move that arm, which in truth is busy, to a .cold part.
NOT_INLINED unsigned misjudged(unsigned value)
{
    if (value & 1) {
        complain(value / 2);
        for (volatile int turn = 0; turn < 400; turn = turn + 1)
            value += turn;
    }
    return value + 1;
}
} // namespace

extern "C" NOT_INLINED unsigned spaced(unsigned value) __asm__("\"spaced name\"");
unsigned spaced(unsigned value)
{
    for (int turn = 0; turn < 200; turn++)
        value = (value ^ value >> 3) * 40503U + 7;
    return value;
}

int main(int argc, char **argv)
{
    unsigned sum = 1, thrown = 0;
    for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0; round > 0; round--) {
        sum = first(sum, 100, argv[1]) + second(sum, 400, argv[1]);
        sum = spaced(geometry::Polygon<unsigned>{}(sum, 100));
        try {
            sum = misjudged(sum);
        } catch (const std::runtime_error &) {
            thrown++;
        }
    }
    std::printf("%u %u\n", sum, thrown);
}
