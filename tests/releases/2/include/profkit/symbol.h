/* What is known about the code at an address. */
#ifndef PROFKIT_SYMBOL_H
#define PROFKIT_SYMBOL_H

#include "abi.h"

enum pk_binding {
    PK_BINDING_UNKNOWN = 0,
    PK_BINDING_LOCAL = 1,
    PK_BINDING_GLOBAL = 2,
    PK_BINDING_WEAK = 3
};

/*
 * An address has a chain of symbols: the innermost inlined function first, and last the function
 * that was compiled there. Only that last one has a start, a length, a binding and a rank.
 */
typedef struct pk_symbol {
    const char *name;         /* for people: demangled, whole */
    const char *linkage_name; /* as in the symbol table; NULL if it is the same as `name` */
    const char *file;         /* where this function is executing (for a caller: the call site) */
    uint32_t line;            /* 0 if unknown */
    uint32_t binding;         /* enum pk_binding */
    uint64_t start;           /* link-time address */
    uint64_t length;
    uint32_t local_rank; /* from 1, by address, among the local symbols of this name; or 0 */
    uint32_t start_line; /* [2] where the function is declared; 0 if unknown */
} pk_symbol;

/* A frame is native, and named from its address, or symbolic, and came with its names. */
enum pk_frame_flags {
    PK_FRAME_CALLER = 1 << 0,      /* `offset` and `address` are a return address - 1 */
    PK_FRAME_HAS_ADDRESS = 1 << 1, /* `address` is known; otherwise it equals `offset` */
    PK_FRAME_SYMBOLIC = 1 << 2,    /* [2] as are the rest, which say what kind of code ran */
    PK_FRAME_INTERPRETED = 1 << 3,
    PK_FRAME_JIT = 1 << 4,
    PK_FRAME_SYNTHETIC = 1 << 5, /* no code at all, but a state such as (garbage collector) */
    /* A view has either a runtime's frames, or the native frames that they replace. */
    PK_FRAME_RUNTIME = 1 << 6,
    PK_FRAME_REPLACED = 1 << 7
};

/* Names for the offsets from `offset` up to `offset + length` in a module. */
typedef struct pk_named_range {
    uint64_t offset;
    uint64_t length;
    uint64_t address;    /* the link-time address of `offset` */
    uint64_t code_epoch; /* for anonymous code; see pk_code_epochs */
    pk_array symbols;    /* pk_symbol: the chain */
} pk_named_range;

#endif
