/* A hash table with linear probing, in memory of its own. */
#include "sampled.h"

#include <sys/mman.h>

enum {
    FIRST_ROOM = 4096
};

static size_t home_of(uintptr_t block)
{
    return (block * UINT64_C(0x9e3779b97f4a7c15) >> 24) & (process.sampled_room - 1);
}

/* Where it is, or else where it would go. */
static size_t place_of(uintptr_t block)
{
    size_t place = home_of(block);
    while (process.sampled[place] && process.sampled[place] != block)
        place = (place + 1) & (process.sampled_room - 1);
    return place;
}

static bool grow(void)
{
    uintptr_t *old = process.sampled;
    size_t old_room = process.sampled_room, room = old ? 2 * old_room : FIRST_ROOM;
    void *memory = (void *)syscall(SYS_mmap, NULL, room * sizeof *old, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, room * sizeof *old, MADV_DONTFORK);
    process.sampled = memory;
    process.sampled_room = room;
    if (!old)
        return true;
    for (size_t i = 0; i < old_room; i++)
        if (old[i])
            process.sampled[place_of(old[i])] = old[i];
    syscall(SYS_munmap, old, old_room * sizeof *old);
    return true;
}

/* A count that has reached its limit stays there. */
static void change_count(const void *block, int change)
{
    uint8_t *count = filter_count(block);
    if (*count != UINT8_MAX)
        __atomic_store_n(count, *count + change, __ATOMIC_RELAXED);
}

bool sampled_add(const void *block)
{
    if (2 * process.sampled_count >= process.sampled_room && !grow())
        return false;
    uintptr_t *slot = &process.sampled[place_of((uintptr_t)block)];
    if (!*slot) {
        process.sampled_count++;
        change_count(block, 1);
    }
    *slot = (uintptr_t)block;
    return true;
}

bool sampled_remove(const void *block)
{
    size_t gap = process.sampled ? place_of((uintptr_t)block) : 0, mask = process.sampled_room - 1;
    if (!process.sampled || !process.sampled[gap])
        return false;
    for (size_t next = (gap + 1) & mask; process.sampled[next]; next = (next + 1) & mask) {
        if (((next - home_of(process.sampled[next])) & mask) >= ((next - gap) & mask)) {
            process.sampled[gap] = process.sampled[next];
            gap = next;
        }
    }
    process.sampled[gap] = 0;
    process.sampled_count--;
    change_count(block, -1);
    return true;
}
