#include "sampler/recipes.h"

#include "sampler/follow.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    SLOTS = 16384,
    PROBES = 16,
    BLOCK_SIZE = 1024,
    CACHED_BLOCKS = 16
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
    if (recipes->changed)
        recipes->changed(recipes->sampler, pid, recipe);
    return true;
}

static bool get_recipe(const struct table *table, int32_t pid, pk_recipe *recipe)
{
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

/* Frames lie close together, and a running thread changes less between fewer reads. */
struct reader {
    int32_t tid;
    uint32_t blocks_read;
    uint64_t addresses[CACHED_BLOCKS];
    uint8_t blocks[CACHED_BLOCKS][BLOCK_SIZE];
};

static bool read_remote(int32_t tid, uint64_t address, void *into, size_t size)
{
    return process_vm_readv(tid, &(struct iovec){into, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static const uint8_t *block_at(struct reader *reader, uint64_t address)
{
    for (uint32_t i = 0; i < PK_MIN(reader->blocks_read, CACHED_BLOCKS); i++)
        if (reader->addresses[i] == address)
            return reader->blocks[i];
    uint32_t index = reader->blocks_read % CACHED_BLOCKS;
    if (!read_remote(reader->tid, address, reader->blocks[index], BLOCK_SIZE))
        return NULL;
    reader->blocks_read++;
    reader->addresses[index] = address;
    return reader->blocks[index];
}

static uint32_t read_some(struct reader *reader, uint64_t address, uint8_t *into, uint32_t size)
{
    uint32_t done = 0;
    for (const uint8_t *block; done < size;) {
        uint32_t offset = (address + done) % BLOCK_SIZE;
        if (!(block = block_at(reader, address + done - offset)))
            break;
        uint32_t part = PK_MIN(size - done, BLOCK_SIZE - offset);
        memcpy(into + done, block + offset, part);
        done += part;
    }
    return done;
}

static bool pk_read_word(void *context, __u64 address, __u64 *word)
{
    return read_some(context, address, (uint8_t *)word, sizeof *word) == sizeof *word;
}

void pk_recipes_capture(const pk_recipes *recipes, int32_t pid, int32_t tid,
                        uint64_t thread_pointer, pk_bytes *captured)
{
    pk_recipe recipe;
    if (!recipes || !recipes->count || !get_recipe((const struct table *)recipes, pid, &recipe))
        return;
    struct follower follower = {.thread_pointer = thread_pointer ?: pk_thread_pointer_of(tid)};
    struct reader reader;
    reader.tid = tid;
    reader.blocks_read = 0;
    for (uint32_t calls = 0; calls < MOST_CALLS; calls++) {
        __u64 start = 0;
        pk_piece_header piece = pk_follow(&follower, &reader, &recipe, &start);
        uint8_t bytes[PK_STEP_SIZE_LIMIT] = {0};
        piece.size = (__u16)read_some(&reader, start, bytes, piece.size);
        if (piece.size || piece.step == PK_LAST_PIECE) {
            pk_append(captured, &piece, sizeof piece);
            pk_append(captured, bytes, (piece.size + 7U) & ~7U);
        }
        if (piece.step == PK_LAST_PIECE)
            return;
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
    if (!read_remote(tid, first, words, sizeof words))
        return 0;
    for (size_t i = 0; i + 2 < PK_COUNT_OF(words); i++)
        if (words[i] == first + i * sizeof *words && words[i + 2] == words[i])
            return words[i];
    return 0;
#else
    return head + ((uint64_t)__builtin_thread_pointer() - robust_list_of(0));
#endif
}
