#include "base/memory.h"

#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ARENA_BLOCK_SIZE = 64 * 1024,
    ARENA_ALIGNMENT = 8,
    HUGE_PAGE_SIZE = 2 << 20,
    EXIT_PROFKIT_FAILED = 125
};

struct pk_arena_block {
    struct pk_arena_block *next;
    char bytes[];
};

void pk_out_of_memory(void)
{
    fputs("profkit: error: out of memory\n", stderr);
    exit(EXIT_PROFKIT_FAILED);
}

static void *checked(void *memory)
{
    if (!memory)
        pk_out_of_memory();
    return memory;
}

/* Large tables are read at random, which with small pages mostly waits for page walks. */
static void *on_huge_pages(void *memory, size_t size)
{
    if (size >= 2 * (size_t)HUGE_PAGE_SIZE) {
        size_t lead = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
    }
    return memory;
}

void *pk_allocate(size_t count, size_t size)
{
    return on_huge_pages(checked(calloc(PK_MAX(count, 1), PK_MAX(size, 1))), count * size);
}

void *pk_allocate_resident(size_t count, size_t size)
{
    void *memory = pk_reallocate(NULL, count, size);
    explicit_bzero(memory, count * size); /* which no compiler turns back into calloc() */
    return memory;
}

void *pk_reallocate(void *memory, size_t count, size_t size)
{
    memory = checked(reallocarray(memory, PK_MAX(count, 1), PK_MAX(size, 1)));
    return on_huge_pages(memory, count * size);
}

char *pk_strdup(const char *text)
{
    return checked(strdup(text));
}

char *pk_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

static char *add_block(pk_arena *arena, size_t size)
{
    struct pk_arena_block *block = pk_allocate(1, sizeof *block + size);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *pk_arena_allocate(pk_arena *arena, size_t size)
{
    size = (PK_MAX(size, 1) + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size > ARENA_BLOCK_SIZE / 4)
        return add_block(arena, size);
    if (size > arena->left) {
        arena->next = add_block(arena, ARENA_BLOCK_SIZE);
        arena->left = ARENA_BLOCK_SIZE;
    }
    char *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *pk_arena_copy(pk_arena *arena, const void *bytes, size_t size)
{
    void *copy = pk_arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *pk_arena_text(pk_arena *arena, const char *text, size_t length)
{
    return memcpy(pk_arena_allocate(arena, length + 1), text, length);
}

void pk_arena_clear(pk_arena *arena)
{
    while (arena->blocks) {
        struct pk_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (pk_arena){0};
}
