/*
 * Allocation that does not fail, scope guards, and an arena.
 *
 * Running out of memory ends the process with a message and status 125. It is the one exception to
 * "plugins never exit", so check any size that comes from foreign bytes before allocating it.
 */
#ifndef PROFKIT_BASE_MEMORY_H
#define PROFKIT_BASE_MEMORY_H

#include <profkit/abi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PK_COUNT_OF(c_array) (sizeof(c_array) / sizeof((c_array)[0]))
#define PK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PK_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define PK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

_Noreturn void pk_out_of_memory(void);

/* Zeroed, and never NULL. Release all of these with free(). */
__attribute__((returns_nonnull)) void *pk_allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *pk_reallocate(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *pk_strdup(const char *text);
__attribute__((returns_nonnull)) PK_PRINTF(1, 2) char *pk_format(const char *format, ...);

/*
 * [2] Like pk_allocate, for a table that is read before it is written. A fresh page would fault
 * twice there, and the second fault interrupts every other thread's CPU.
 */
__attribute__((returns_nonnull)) void *pk_allocate_resident(size_t count, size_t size);

#define PK_NEW(type) ((type *)pk_allocate(1, sizeof(type)))

static inline void pk_free_at_exit_(void *pointer)
{
    free(*(void **)pointer);
}

static inline void pk_close_at_exit_(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline void pk_fclose_at_exit_(FILE **file)
{
    if (*file)
        fclose(*file);
}

/* Release a local variable when its scope ends: `PK_AUTO_FREE char *path = pk_format(...);` */
#define PK_AUTO(release) __attribute__((cleanup(release)))
#define PK_AUTO_FREE PK_AUTO(pk_free_at_exit_)
#define PK_AUTO_CLOSE PK_AUTO(pk_close_at_exit_)
#define PK_AUTO_FCLOSE PK_AUTO(pk_fclose_at_exit_)

/* Hand what a guarded variable holds to a new owner. */
#define PK_TAKE(pointer)                        \
    __extension__({                             \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL;                       \
        taken_;                                 \
    })

static inline int pk_take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Memory that never moves and is released all at once. A zeroed arena is empty. */
typedef struct pk_arena {
    struct pk_arena_block *blocks;
    char *next;
    size_t left;
} pk_arena;

/* Zeroed, and aligned to 8 bytes. */
__attribute__((returns_nonnull)) void *pk_arena_allocate(pk_arena *arena, size_t size);
__attribute__((returns_nonnull)) void *pk_arena_copy(pk_arena *arena, const void *bytes,
                                                     size_t size);
/* Copies `length` bytes and ends them with a NUL. */
__attribute__((returns_nonnull)) char *pk_arena_text(pk_arena *arena, const char *text,
                                                     size_t length);
void pk_arena_clear(pk_arena *arena);

#endif
