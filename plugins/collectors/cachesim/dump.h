/*
 * Reads the files that callgrind writes when it is run with DUMP_FORMAT_OPTIONS, and adds them up
 * by runtime address.
 */
#ifndef CACHESIM_DUMP_H
#define CACHESIM_DUMP_H

#include "base/pool.h"

#include <profkit/error.h>

#define DUMP_FORMAT_OPTIONS                                                                 \
    "--cache-sim=yes", "--dump-instr=yes", "--collect-jumps=yes", "--dump-line=no",         \
        "--compress-pos=no", "--compress-strings=no", "--separate-recs=1", "--skip-plt=no", \
        "--demangle=no"

/* In the order of a dump's `events:` line. */
typedef enum cost {
    COST_EXECUTED,
    COST_READS,
    COST_WRITES,
    COST_L1_FETCH_MISSES,
    COST_L1_READ_MISSES,
    COST_L1_WRITE_MISSES,
    COST_L2_FETCH_MISSES,
    COST_L2_READ_MISSES,
    COST_L2_WRITE_MISSES,
    COSTS
} cost;

typedef struct instruction {
    uint64_t key; /* its address */
    uint64_t costs[COSTS];
    uint64_t arrivals;   /* by jumps and calls */
    uint64_t departures; /* by jumps */
    uint32_t function;   /* a number that only tells functions apart */
    bool fileless;       /* callgrind knew no file for it */
} instruction;

typedef struct branch {
    struct branch_ends {
        uint64_t from;
        uint64_t to;
    } key;
    uint64_t count;
} branch;

typedef struct profile {
    PK_TABLE(instruction) instructions;
    PK_TABLE(branch) branches; /* taken jumps and calls */
    pk_pool functions;
} profile;

/* A dump counts addresses from each file's link-time ones. `of` says how far the file was moved. */
typedef struct biases {
    uint64_t (*of)(void *context, const char *path);
    void *context;
} biases;

/* Adds a dump to a profile. It fails if the dump is cut off, or differs from its own totals. */
pk_error *dump_read(FILE *dump, biases moved, profile *sum);

/* The command line in a dump's header, to be freed; or NULL. */
char *dump_command(const char *path);

void profile_clear(profile *sum);

#endif
