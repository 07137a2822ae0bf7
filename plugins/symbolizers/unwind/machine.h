/* What the unwinder knows of each architecture. Registers go by their DWARF numbers. */
#ifndef UNWIND_MACHINE_H
#define UNWIND_MACHINE_H

#include "instruction/instruction.h"

#include <profkit/record.h>

#define REGISTER_LIMIT 33
#define STACK_ALIGNMENT 16    /* at a call */
#define THUMB_BIT UINT64_C(1) /* see thumb.h */

struct registers {
    uint64_t known; /* a bit for each */
    uint64_t values[REGISTER_LIMIT];
};

struct byte_pattern {
    const char *bytes;
    size_t size;
};

#define PATTERN(text)            \
    {                            \
        (text), sizeof(text) - 1 \
    }

static inline bool takes_pattern(pk_cursor *code, struct byte_pattern pattern)
{
    const void *bytes = pk_cursor_bytes(code, pattern.size);
    return bytes && memcmp(bytes, pattern.bytes, pattern.size) == 0;
}

/* The code that a signal handler returns to. */
struct trampoline {
    struct byte_pattern start; /* up to its system call */
    int32_t context_offset;    /* from its stack pointer to the saved registers */
};

struct machine {
    unsigned elf_machine;
    unsigned word_size;
    unsigned register_count;
    unsigned sp, fp, pc;
    unsigned return_column; /* the link register; without one, `pc` */
    bool has_red_zone;      /* signal handlers leave alone what is just below the stack pointer */
    bool signs_pointers;
    bool vdso_calls_nothing;
    const uint8_t *perf_numbers; /* by register: its number in asm/perf_regs.h */

    const uint8_t *context_slots; /* by register: its place in the context of a signal */

    struct instruction (*decode)(pk_cursor code);
    unsigned instruction_alignment;
    unsigned instruction_size_max; /* of a call, a jump or the end of padding */
    bool can_emulate;              /* whether `decode` serves for more than recognising calls */

    /* Lists end with an empty pattern. */
    struct byte_pattern system_call;
    const struct trampoline *trampolines;
    const struct byte_pattern *clone_numbers; /* instructions that choose that system call */

    /* Only on Arm32. */
    unsigned thumb_fp;
    const struct machine *thumb; /* has the fields from `decode` on, for Thumb code */
};

/* NULL if stacks of that architecture cannot be unwound. */
const struct machine *machine_named(const char *arch, bool is_32_bit);

/* The address that a sample interrupted; or 0. */
uint64_t interrupted_address(const char *arch, const pk_raw_sample_record *sample);

static inline bool has_link_register(const struct machine *machine)
{
    return machine->return_column != machine->pc;
}

static inline bool is_arm32(const struct machine *machine)
{
    return machine->thumb;
}

/* The machine that describes the instructions at an address. */
static inline const struct machine *encoding_at(const struct machine *machine, uint64_t address)
{
    return is_arm32(machine) && (address & THUMB_BIT) ? machine->thumb : machine;
}

static inline uint64_t without_thumb_bit(const struct machine *machine, uint64_t address)
{
    return is_arm32(machine) ? address & ~THUMB_BIT : address;
}

/* A byte of the instruction that an address stands for: a return address stands for its call. */
static inline uint64_t instruction_at(const struct machine *machine, uint64_t address,
                                      bool interrupted)
{
    return without_thumb_bit(machine, address) - !interrupted;
}

/* False if the sample lacks the register that has this number in asm/perf_regs.h. */
static inline bool sampled_register(const pk_raw_sample_record *sample, unsigned perf_number,
                                    uint64_t *value)
{
    uint64_t bit = UINT64_C(1) << perf_number;
    uint32_t index = __builtin_popcountll(sample->register_mask & (bit - 1));
    if (!(sample->register_mask & bit) || index >= sample->registers.count)
        return false;
    *value = *PK_ROW(uint64_t, sample->registers, index);
    return true;
}

/* Likewise, by its DWARF number. */
static inline bool machine_register(const struct machine *machine,
                                    const pk_raw_sample_record *sample, unsigned number,
                                    uint64_t *value)
{
    enum {
        ARM64_SP = 31,
        ARM64_PC = 32
    };
    /* On arm64, a 32-bit thread may have these two only in the places of a 64-bit one. */
    if (is_arm32(machine) && (number == machine->sp || number == machine->pc) &&
        sampled_register(sample, number == machine->sp ? ARM64_SP : ARM64_PC, value))
        return true;
    return sampled_register(sample, machine->perf_numbers[number], value);
}

static inline bool register_known(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_LIMIT && (registers->known >> number & 1);
}

static inline void set_register(struct registers *registers, unsigned number, uint64_t value)
{
    registers->known |= UINT64_C(1) << number;
    registers->values[number] = value;
}

#endif
