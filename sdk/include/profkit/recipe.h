/* [2] A recipe tells the samplers what to copy from a runtime at each sample. See runtime.h. */
#ifndef PROFKIT_RECIPE_H
#define PROFKIT_RECIPE_H

#include <stdint.h>

#define PK_RECIPE_LIMIT 24     /* steps */
#define PK_STEP_SIZE_LIMIT 256 /* bytes */
#define PK_NODE_LIMIT 4096     /* of a list or an array, and of a search for a thread */

/*
 * Each step finds an address. That is 0 if memory cannot be read, or if `from` found 0. Below,
 * `from` and `other` stand for what those steps found, and a word has 8 bytes.
 */
enum pk_step_kind {
    PK_STEP_ADDRESS = 1, /* `offset` */
    PK_STEP_THREAD = 2,  /* the thread pointer + `offset` */
    PK_STEP_POINTER = 3, /* the word at `from` + `offset`, without the bits of `key` */
    PK_STEP_SUM = 4,     /* `from` + `other` * `offset` */
    /*
     * In the list that starts at `from` and is linked at `offset`, the first node that has the
     * thread's pthread_t at `key`. If `other` is not 0 and has found one, it is that.
     */
    PK_STEP_FIND_THREAD = 5,
    /* A recipe has at most one of these two. The steps after it are repeated for each node. */
    PK_STEP_LIST = 6, /* `from`, and then each word at node + `offset`, until that is 0 */
    PK_STEP_ARRAY = 7 /* `from`, and then each `offset` bytes, while that is below `other` */
};

/* It never grows. */
typedef struct pk_step {
    uint8_t kind; /* enum pk_step_kind */
    uint8_t from; /* the index of an earlier step, as is `other` */
    uint8_t other;
    uint8_t reserved;
    uint16_t size; /* how many bytes to copy from the address + `start`, unless the address is 0 */
    int16_t start;
    int64_t offset;
    int64_t key;
} pk_step;

#endif
