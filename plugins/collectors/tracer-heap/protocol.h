/*
 * What the preloaded library and the plugin tell each other. A process calls the plugin's socket
 * once, and gets a ring of its own and the bell that all share. It keeps no descriptor.
 */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_PROTOCOL_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_PROTOCOL_H

#include "sampler/captured.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define PRELOAD_NAME "heap.preload"

/* It holds the name of an abstract socket, and then a secret, since anyone can list those. */
#define DOOR_VARIABLE "PROFKIT_HEAP"

enum {
    DOOR_NAME_SIZE = 32,
    SECRET_SIZE = 32,
    RING_SIZE = 4 << 20,
    STACK_LIMIT = 1 << 20,
    CAPTURE_LIMIT = 512 << 10,
    /* A process waits so long for profkit to make room, and then goes on unrecorded. */
    PATIENCE_SECONDS = 3
};

typedef struct greeting {
    char secret[SECRET_SIZE];
    int32_t pid;                /* in its own namespace */
    uint32_t has_own_allocator; /* the program's malloc is not the hook */
} greeting;

/* The answer carries the descriptors of the ring and the bell. */
typedef union descriptors {
    struct cmsghdr header;
    char room[CMSG_SPACE(2 * sizeof(int))];
} descriptors;

typedef struct bell {
    atomic_uint strokes;   /* a futex, on which profkit sleeps */
    atomic_uint heartbeat; /* it changes while profkit works */
} bell;

enum entry_kind {
    ENTRY_ALLOCATED = 1,
    ENTRY_FREED,
    ENTRY_MAPPED,
    ENTRY_UNMAPPED,
    ENTRY_REMAPPED,
    ENTRY_NEW_CODE /* the process waits until its mappings have been read */
};

/* The copy of the stack follows, and then what a recipe captured. */
typedef struct entry {
    uint32_t size; /* of all three; a multiple of 8 */
    uint32_t kind;
    uint64_t time;
    uint64_t address;
    /* An entry of ENTRY_FREED ends here. */
    uint64_t bytes;
    uint64_t weight;
    uint64_t old_address; /* of ENTRY_REMAPPED, as is the next */
    uint64_t old_bytes;
    uint64_t return_address;
    uint64_t sp;
    uint64_t fp;
    uint32_t stack_size;
    int32_t tid;
    char comm[16];
} entry;

#define SHORT_ENTRY_SIZE offsetof(entry, bytes)
#define LARGEST_ENTRY (sizeof(entry) + STACK_LIMIT + CAPTURE_LIMIT)

typedef struct ring {
    /* The process writes these. */
    atomic_uint head;
    atomic_uint is_waiting;
    atomic_uint has_given_up;
    char gap[116]; /* so that the two do not write to one cache line */

    /* The plugin writes these. */
    atomic_uint tail; /* a futex */
    atomic_uint is_closed;
    uint64_t bytes_per_sample;
    uint32_t stack_limit;
    int32_t clock;
    atomic_uint recipe_number; /* 0 while there is none, or it is being written */
    pk_recipe recipe;

    /* An entry is never split: one that begins near the end runs on into the spare room. */
    _Alignas(8) uint8_t bytes[RING_SIZE + LARGEST_ENTRY];
} ring;

static inline void futex_sleep(atomic_uint *word, uint32_t expected, long milliseconds)
{
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &(struct timespec){0, milliseconds * 1000000});
}

static inline void futex_wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, 1);
}

#endif
