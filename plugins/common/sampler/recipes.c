#include "sampler/recipes.h"

#include "sampler/reader.h"

#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    SLOTS = 16384,
    PROBES = 16
};

/* ---- The table ---- */

struct table {
    pk_recipes shared;
    _Atomic int32_t pids[SLOTS];
    atomic_uint numbers[SLOTS]; /* 0 while the recipe is being written */
    pk_recipe recipes[SLOTS];
};

pk_recipes *pk_recipes_create(void)
{
    struct table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return table == MAP_FAILED ? NULL : &table->shared;
}

void pk_recipes_destroy(pk_recipes *recipes)
{
    if (recipes)
        munmap(recipes, sizeof(struct table));
}

/* The slot near a pid's place that holds `wanted`, or PK_NONE. */
static uint32_t slot_of(const struct table *table, int32_t pid, int32_t wanted)
{
    for (uint32_t probe = 0; probe < PROBES; probe++)
        if (table->pids[((uint32_t)pid + probe) % SLOTS] == wanted)
            return ((uint32_t)pid + probe) % SLOTS;
    return PK_NONE;
}

bool pk_recipes_set(pk_recipes *recipes, int32_t pid, const pk_recipe *recipe)
{
    struct table *table = (struct table *)recipes;
    uint32_t slot = slot_of(table, pid, pid);
    if (slot == PK_NONE && (!recipe || (slot = slot_of(table, pid, 0)) == PK_NONE))
        return !recipe;
    recipes->count += (recipe != NULL) - (table->pids[slot] != 0);
    table->numbers[slot] = 0;
    table->pids[slot] = recipe ? pid : 0;
    if (recipe) {
        table->recipes[slot] = *recipe;
        table->numbers[slot] = recipe->number;
    }
    for (int i = 0; i < PK_KEEPERS; i++)
        if (recipes->listeners[i].changed)
            recipes->listeners[i].changed(recipes->listeners[i].self, pid, recipe);
    return true;
}

bool pk_recipes_get(const pk_recipes *recipes, int32_t pid, pk_recipe *recipe)
{
    const struct table *table = (const struct table *)recipes;
    uint32_t slot = slot_of(table, pid, pid);
    uint32_t number = slot == PK_NONE ? 0 : table->numbers[slot];
    if (!number)
        return false;
    *recipe = table->recipes[slot];
#ifndef __SANITIZE_THREAD__ /* it has no fences */
    atomic_thread_fence(memory_order_acquire);
#endif
    return table->numbers[slot] == number;
}

/* ---- Reading ---- */

void pk_recipes_capture(const pk_recipes *recipes, int32_t pid, int32_t tid,
                        uint64_t thread_pointer, pk_bytes *captured)
{
    pk_recipe recipe;
    if (!recipes || !recipes->count || !pk_recipes_get(recipes, pid, &recipe))
        return;
    struct follower follower = {.thread_pointer = thread_pointer ?: pk_thread_pointer_of(tid)};
    struct reader reader;
    reader.tid = tid;
    reader.blocks_read = 0;
    bool is_last = false;
    for (uint32_t calls = 0; calls < MOST_CALLS && !is_last; calls++) {
        uint8_t *room = pk_reserve(captured, captured->count + LARGEST_PIECE) + captured->count;
        captured->count += read_piece(&reader, &follower, &recipe, room, &is_last);
    }
}

/* ---- Thread pointers ---- */

/* glibc tells the kernel of a list that lies in each thread's own record. */
static uint64_t robust_list_of(int32_t tid)
{
    uint64_t head = 0;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &head, &size) == 0 ? head : 0;
}

uint64_t pk_thread_pointer_of(int32_t tid)
{
    uint64_t head = robust_list_of(tid);
    if (!head)
        return 0;
#ifdef __x86_64__
    /* The record begins with a pointer to itself, and its third word is one too. */
    uint64_t words[96], first = head - sizeof words;
    if (pk_read_memory(tid, first, words, sizeof words) != sizeof words)
        return 0;
    for (size_t i = 0; i + 2 < PK_COUNT_OF(words); i++)
        if (words[i] == first + i * sizeof *words && words[i + 2] == words[i])
            return words[i];
    return 0;
#else
    return head + ((uintptr_t)__builtin_thread_pointer() - robust_list_of(0));
#endif
}
