/* What every BPF program of profkit shares with its plugin. */
#ifndef PLUGINS_COMMON_EBPF_SHARED_H
#define PLUGINS_COMMON_EBPF_SHARED_H

#include "sampler/captured.h"

#define STACK_PAGE 4096
#define REGISTER_WORDS 34 /* as much of pt_regs as either architecture needs */

/* It is kept with the main thread of its process. */
struct stored_recipe {
    pk_recipe recipe;
    __u64 last_captured; /* bytes */
};

enum target_kind {
    TARGET_PROCESSES,
    TARGET_THREADS,
    TARGET_CGROUP,
    TARGET_SYSTEM
};

/* The ids of processes or threads are in the map `target_ids`. */
struct target {
    __u64 cgroup_id;
    __u32 kind; /* enum target_kind */
    __u32 inherits;
};

/* Words of the kernel's pt_regs. */
enum {
#ifdef __aarch64__
    REGS_GO = 28,
    REGS_FP = 29,
    REGS_SP = 31,
    REGS_PC = 32,
    REGS_MODE = 33,
    REGS_USED = 34
#else
    REGS_GO = 1,
    REGS_FP = 4,
    REGS_PC = 16,
    REGS_MODE = 17,
    REGS_SP = 19,
    REGS_USED = 20
#endif
};

#ifdef __aarch64__
#define IS_32_BIT(mode) ((mode)&0x10)
/* A 32-bit thread has its stack pointer in the lower half of x13. */
#define SP_PLACE(mode) (IS_32_BIT(mode) ? 13 : REGS_SP)
#else
#define SP_PLACE(mode) REGS_SP
#define IS_32_BIT(mode) ((__u16)(mode) == 0x23)
#endif
#define REGISTER_BITS(mode) (IS_32_BIT(mode) ? 0xffffffffULL : ~0ULL)
#define SP_IN(words) ((words)[SP_PLACE((words)[REGS_MODE])] & REGISTER_BITS((words)[REGS_MODE]))

#endif
