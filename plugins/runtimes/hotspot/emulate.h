/*
 * Works out where a frame's caller is at each instruction of a routine. HotSpot describes a frame
 * only at its calls, but a sample also finds it half built or half gone, and its interpreter and
 * adapters move the return address about. So this follows the code from its entries, and tracks
 * what a step needs through registers and stack slots.
 */
#ifndef HOTSPOT_EMULATE_H
#define HOTSPOT_EMULATE_H

#include "instruction/instruction.h"
#include "memory.h"

/* An interpreted frame has these words, counted from its frame pointer. */
enum interpreter_slot {
    SLOT_RETURN = 1 * WORD,
    SLOT_CALLER_FP = 0,
    SLOT_CALLER_SP = -1 * WORD,
    SLOT_METHOD = -3 * WORD,
    SLOT_BYTECODE = -8 * WORD
};

#define ROLE_METHOD (ROLE_X86 + 3)      /* rbx, on entry to the interpreter */
#define ROLE_CALLER_SP (ROLE_X86 + 13)  /* r13, likewise */
#define ROLE_BYTECODE (ROLE_X86 + 13)   /* r13, once the frame is built */
#define ROLE_THROWING_PC (ROLE_X86 + 2) /* rdx */

enum place_kind {
    PLACE_UNKNOWN,
    PLACE_REGISTER,    /* `base` + `addend` */
    PLACE_SLOT,        /* the word at `base` + `offset`, plus `addend` */
    PLACE_CALLERS_SLOT /* likewise, with the caller's stack pointer as the base */
};

struct place {
    uint16_t kind; /* enum place_kind */
    uint16_t base; /* enum role */
    int32_t offset;
    int32_t addend;
};

struct rule {
    struct place sp, pc, fp; /* the caller's */
    struct place method;     /* in the interpreter */
};

/* What is known where a path through the code starts. */
enum start {
    START_NONE,
    START_CALLED,        /* the return address is on top of the stack */
    START_METHOD_ENTRY,  /* likewise, but the caller's stack pointer and the method are in registers
                          */
    START_THROWN,        /* a compiled frame has jumped here, with its address in a register */
    START_INTERPRETING,  /* the interpreter's frame is whole */
    START_COMPILED_BODY, /* a frame of `frame_size` is whole */
    START_AT_PROLOGUE    /* START_CALLED if the code there sets a frame pointer; otherwise none */
};

struct emulation {
    pk_cursor code;
    uint64_t entries[3]; /* offsets; those outside the code are ignored */
    enum start at_entries;
    /* For code from `rest_offset` on that no branch leads to, such as an exception handler. */
    enum start at_rest;
    uint64_t rest_offset;
    uint32_t frame_size;
    bool prefers_fp; /* for code that pushes in loops, and keeps a frame pointer */
};

/* A zeroed one knows nothing. */
struct rule_map {
    PK_VECTOR(struct rule) rules;
    PK_VECTOR(uint16_t) marks; /* one for each byte of code */
};

void rule_map_fill(struct rule_map *map, const struct emulation *emulation);
void rule_map_clear(struct rule_map *map);

/* NULL unless an instruction starts there and, for a return address, a call ends there. */
const struct rule *rule_map_find(const struct rule_map *map, uint64_t offset, bool is_return);

/* For a whole frame with the frame pointer saved at its top. A `size` of WORD is no frame. */
struct rule fixed_rule(uint32_t size);

struct rule interpreter_rule(void);

#endif
