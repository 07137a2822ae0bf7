/* A process's mappings, as /proc showed them last. A zeroed one is empty. */
#ifndef PLUGINS_COMMON_PTRACE_ADDRESS_SPACE_H
#define PLUGINS_COMMON_PTRACE_ADDRESS_SPACE_H

#include "base/text.h"
#include "ptrace/procfs.h"

typedef struct pk_region {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_code;
    bool is_guard;
} pk_region;

typedef struct pk_address_space {
    pk_program_layout layout;
    bool is_32_bit;
    PK_VECTOR(pk_region) regions;
    pk_scratch new_code; /* lines of /proc/PID/maps that the owner has yet to take */
    uint64_t next_read;  /* on CLOCK_MONOTONIC: reading sooner would take too much of our time */
} pk_address_space;

/* Starts afresh, for the program that a thread's process runs now. */
void pk_space_begin(pk_address_space *space, const pk_task *task, pk_program_layout layout);

void pk_space_copy(pk_address_space *space, const pk_address_space *parent);
void pk_space_read(pk_address_space *space, const pk_task *task);

/* The region that holds an address, or NULL. */
const pk_region *pk_space_find(const pk_address_space *space, uint64_t address);

void pk_space_clear(pk_address_space *space);

#endif
