#include "machine.h"

#include "base/text.h"

#include <elf.h>

/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
static const uint8_t x86_64_perf_numbers[] = {0,  3,  2,  1,  4,  5,  6,  7, 16,
                                              17, 18, 19, 20, 21, 22, 23, 8};
static const uint8_t x86_64_context_slots[] = {13, 12, 14, 11, 9, 8, 10, 15, 0,
                                               1,  2,  3,  4,  5, 6, 7,  16};

/* The offset is that of uc_mcontext in ucontext_t. */
static const struct trampoline x86_64_trampolines[] = {
    {PATTERN("\x48\xc7\xc0\x0f\0\0\0"), 40}, /* mov $15, %rax */
    {PATTERN("\xb8\x0f\0\0\0"), 40},         /* mov $15, %eax */
    {{0}, 0},
};

static const struct byte_pattern x86_64_clone_numbers[] = {
    PATTERN("\xb8\x38\0\0\0"),   /* mov $56, %eax */
    PATTERN("\xc0\x38\0\0\0"),   /* the end of mov $56, %rax */
    PATTERN("\xb0\x38"),         /* mov $56, %al */
    PATTERN("\xb8\xb3\x01\0\0"), /* mov $435, %eax */
    {0},
};

static const struct machine x86_64 = {
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .register_count = PK_COUNT_OF(x86_64_perf_numbers),
    .sp = 7,
    .fp = 6,
    .pc = 16,
    .return_column = 16,
    .has_red_zone = true,
    .perf_numbers = x86_64_perf_numbers,
    .context_slots = x86_64_context_slots,
    .decode = x86_decode,
    .instruction_alignment = 1,
    .instruction_size_max = 8,
    .can_emulate = true,
    .system_call = PATTERN("\x0f\x05"),
    .trampolines = x86_64_trampolines,
    .clone_numbers = x86_64_clone_numbers,
};

/* eax, ecx, edx, ebx, esp, ebp, esi, edi, eip */
static const uint8_t x86_32_perf_numbers[] = {0, 2, 3, 1, 7, 6, 4, 5, 8};
static const uint8_t x86_32_context_slots[] = {11, 10, 9, 8, 7, 6, 5, 4, 14};

/* Before the registers are the handler's arguments, and with SA_SIGINFO what they point to. */
static const struct trampoline x86_32_trampolines[] = {
    {PATTERN("\x58\xb8\x77\0\0\0"), 4},         /* pop %eax; mov $119, %eax */
    {PATTERN("\xb8\xad\0\0\0"), 12 + 128 + 20}, /* mov $173, %eax */
    {{0}, 0},
};

static const struct byte_pattern x86_32_clone_numbers[] = {
    PATTERN("\xb8\x78\0\0\0"),   /* mov $120, %eax */
    PATTERN("\xb8\xb3\x01\0\0"), /* mov $435, %eax */
    {0},
};

/* It encodes calls as x86-64 does. */
static const struct machine x86_32 = {
    .elf_machine = EM_386,
    .word_size = 4,
    .register_count = PK_COUNT_OF(x86_32_perf_numbers),
    .sp = 4,
    .fp = 5,
    .pc = 8,
    .return_column = 8,
    .perf_numbers = x86_32_perf_numbers,
    .context_slots = x86_32_context_slots,
    .decode = x86_decode,
    .instruction_alignment = 1,
    .instruction_size_max = 8,
    .system_call = PATTERN("\xcd\x80"),
    .trampolines = x86_32_trampolines,
    .clone_numbers = x86_32_clone_numbers,
};

/* x0 to x30, sp, pc: DWARF, perf and the signal context agree on the order. */
static const uint8_t arm64_numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                        11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                        22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

/* Before the registers are siginfo_t, ucontext_t up to uc_mcontext, and fault_address. */
static const struct trampoline arm64_trampolines[] = {
    {PATTERN("\x68\x11\x80\xd2"), 128 + 176 + 8}, /* mov x8, #139 */
    {{0}, 0},
};

static const struct byte_pattern arm64_clone_numbers[] = {
    PATTERN("\x88\x1b\x80\xd2"), /* mov x8, #220 */
    PATTERN("\x68\x36\x80\xd2"), /* mov x8, #435 */
    {0},
};

static const struct machine arm64 = {
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .register_count = PK_COUNT_OF(arm64_numbers),
    .sp = 31,
    .fp = 29,
    .pc = 32,
    .return_column = 30,
    .signs_pointers = true,
    .vdso_calls_nothing = true,
    .perf_numbers = arm64_numbers,
    .context_slots = arm64_numbers,
    .decode = arm64_decode,
    .instruction_alignment = 4,
    .instruction_size_max = 4,
    .can_emulate = true,
    .system_call = PATTERN("\x01\0\0\xd4"),
    .trampolines = arm64_trampolines,
    .clone_numbers = arm64_clone_numbers,
};

/*
 * Before the registers are ucontext_t up to uc_mcontext and three words about the fault; with
 * SA_SIGINFO, siginfo_t too.
 */
enum {
    ARM32_CONTEXT = 20 + 12,
    ARM32_LONG_CONTEXT = 128 + ARM32_CONTEXT
};

static const struct trampoline thumb_trampolines[] = {
    {PATTERN("\x77\x27"), ARM32_CONTEXT},              /* movs r7, #119 */
    {PATTERN("\x4f\xf0\x77\x07"), ARM32_CONTEXT},      /* mov.w r7, #119 */
    {PATTERN("\xad\x27"), ARM32_LONG_CONTEXT},         /* movs r7, #173 */
    {PATTERN("\x4f\xf0\xad\x07"), ARM32_LONG_CONTEXT}, /* mov.w r7, #173 */
    {{0}, 0},
};

static const struct byte_pattern thumb_clone_numbers[] = {
    PATTERN("\x78\x27"),         /* movs r7, #120 */
    PATTERN("\x4f\xf0\x78\x07"), /* mov.w r7, #120 */
    PATTERN("\x40\xf2\xb3\x17"), /* movw r7, #435 */
    {0},
};

static const struct machine thumb = {
    .decode = thumb_decode,
    .instruction_alignment = 2,
    .instruction_size_max = 4,
    .can_emulate = true,
    .system_call = PATTERN("\0\xdf"),
    .trampolines = thumb_trampolines,
    .clone_numbers = thumb_clone_numbers,
};

static const struct trampoline arm_trampolines[] = {
    {PATTERN("\x77\x70\xa0\xe3"), ARM32_CONTEXT},      /* mov r7, #119 */
    {PATTERN("\xad\x70\xa0\xe3"), ARM32_LONG_CONTEXT}, /* mov r7, #173 */
    {{0}, 0},
};

static const struct byte_pattern arm_clone_numbers[] = {
    PATTERN("\x78\x70\xa0\xe3"), /* mov r7, #120 */
    PATTERN("\xb3\x71\0\xe3"),   /* movw r7, #435 */
    {0},
};

/* r0 to r15 are in the same order everywhere, also in what an arm64 kernel says of them. */
static const struct machine arm32 = {
    .elf_machine = EM_ARM,
    .word_size = 4,
    .register_count = 16,
    .sp = 13,
    .fp = 11,
    .pc = 15,
    .return_column = 14,
    .perf_numbers = arm64_numbers,
    .context_slots = arm64_numbers,
    .decode = arm_decode,
    .instruction_alignment = 4,
    .instruction_size_max = 8,
    .can_emulate = true,
    .system_call = PATTERN("\0\0\0\xef"),
    .trampolines = arm_trampolines,
    .clone_numbers = arm_clone_numbers,
    .thumb_fp = 7,
    .thumb = &thumb,
};

const struct machine *machine_named(const char *arch, bool is_32_bit)
{
    if (!arch)
        return NULL;
    if (pk_same_text(arch, "x86_64"))
        return is_32_bit ? &x86_32 : &x86_64;
    if (arch[0] == 'i' && pk_ends_with(arch, "86"))
        return &x86_32;
    if (pk_same_text(arch, "aarch64") || pk_same_text(arch, "arm64"))
        return is_32_bit ? &arm32 : &arm64;
    /* A name such as armv7b is that of a big-endian machine. */
    return pk_starts_with(arch, "arm") && !pk_ends_with(arch, "b") ? &arm32 : NULL;
}

uint64_t interrupted_address(const char *arch, const pk_raw_sample_record *sample)
{
    if (sample->user_stack.count)
        return *PK_ROW(uint64_t, sample->user_stack, 0);
    const struct machine *machine = machine_named(arch, sample->header.flags & PK_SAMPLE_32_BIT);
    uint64_t address = 0;
    if (machine)
        machine_register(machine, sample, machine->pc, &address);
    return address;
}
