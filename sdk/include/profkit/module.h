/* A module is something that code runs from: a mapped file, the kernel, a process's JIT code. */
#ifndef PROFKIT_MODULE_H
#define PROFKIT_MODULE_H

#include "abi.h"

/* The kind also says what an offset in the module counts from. */
enum pk_module_kind {
    PK_MODULE_FILE = 0,          /* the start of the file */
    PK_MODULE_VDSO = 1,          /* the start of the image */
    PK_MODULE_KERNEL = 2,        /* the symbol _text */
    PK_MODULE_KERNEL_MODULE = 3, /* its load address */
    PK_MODULE_ANONYMOUS = 4,     /* address 0: all of one process's code that has no file */
    PK_MODULE_UNMAPPED = 5,      /* address 0: addresses that no known mapping holds */
    PK_MODULE_MARKER = 6,        /* holds the frames [truncated] and [no stack] */
    PK_MODULE_SYMBOLIC = 7       /* [2] holds symbolic frames that have no address */
};

#define PK_BUILD_ID_MAX 32

/*
 * How records name a module. Two identities are one module if they have the same build id or,
 * having none, the same kind, path, inode and generation. Anonymous code goes by source and process
 * alone. A kernel without a build id is never merged across sources. It never grows.
 */
typedef struct pk_module_identity {
    const char *path; /* as the profiled process saw it; "[kernel.kallsyms]", "[vdso]" */
    uint64_t inode;   /* 0 if unknown */
    /*
     * Tells a file from a later one with its inode. The low half is the file system's generation,
     * or 0 if unknown. A collector may use the high half to tell contents apart.
     */
    uint64_t inode_generation;
    uint32_t kind; /* enum pk_module_kind */
    uint32_t build_id_size;
    uint8_t build_id[PK_BUILD_ID_MAX];
} pk_module_identity;

enum pk_module_flags {
    PK_MODULE_LIVE = 1 << 0 /* seen on this machine, during this run */
};

/* Owned by the host. It stays at its address until every instance is destroyed. */
typedef struct pk_module {
    uint32_t size;
    uint32_t id; /* its index in pk_report.modules */
    pk_module_identity identity;
    const char *name; /* the last part of the path */
    uint32_t flags;   /* enum pk_module_flags */
    int32_t fd; /* the mapped file or a copy, or -1. Use pread or mmap; never close or keep it */
    pk_array image;  /* bytes: the content of a module that is no file, such as the vdso */
    uint32_t source; /* the source that first had it */
    int32_t pid;     /* the process that anonymous code belongs to, else -1 */
    pk_array trail;  /* const char *: what symbolizers tried, from pk_host.explain */
    /* [2] Where else the file may be found. Each list has up to 64 rows. */
    pk_array other_paths; /* const char *: of other files with its build id that were mapped */
    pk_array pids;        /* int32_t: processes that mapped it, and may have a root of their own */
} pk_module;

/* A range of a process's addresses. `start` is at `offset` in the module. */
typedef struct pk_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint32_t module;
    uint32_t reserved;
} pk_mapping;

#endif
