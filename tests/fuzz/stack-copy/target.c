/* An ELF file as the unwinder reads it: call-frame rules, .ARM.exidx, Go's table, and the
 * instructions. */
#include "../binary/module.h"

#include "base/table.h"

#include <elf.h>

#define CODE UINT64_C(0x8000000)
#define STACK UINT64_C(0x7f000000)
#define LOWER_STACK UINT64_C(0x3f000000)
#define HIGHER_STACK UINT64_C(0x7f001000)

enum {
    SAMPLES = 3,
    SPAN = 192, /* of the seeds' code */
    REGISTER_COUNT = 33,
    STACK_WORDS = 64,
    RED_ZONE = 128,
    CAPACITY = 16,
    X86_PC = 8,
    X86_SP = 7,
    ARM64_PC = 32,
    ARM64_SP = 31,
    ARM64_LR = 30,
    ARM32_LR = 14
};

/* Every word can be a return address, in Arm or in Thumb code. */
static void fill_for_arm32(uint64_t *stack, uint64_t *registers, uint64_t offset)
{
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = (CODE + offset + 2 * i + 1) << 32 | (CODE + offset + 2 * i);
    registers[ARM64_PC] = CODE + offset / 2 * 2;
    registers[ARM32_LR] = CODE + offset + 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Elf64_Ehdr
        header; /* a 32-bit one has the machine, and the entry's low half, in the same place */
    if (size < sizeof header)
        return 0;
    memcpy(&header, data, sizeof header);
    uint16_t machine = header.e_machine;
    bool is_arm = machine == EM_AARCH64 || machine == EM_ARM;
    bool is_32_bit = machine == EM_386 || machine == EM_ARM;
    uint64_t registers[REGISTER_COUNT];
    uint64_t stack[STACK_WORDS];
    uint64_t addresses[CAPACITY];
    /* Each range has the words of the stack. */
    const pk_memory_range ranges[] = {{LOWER_STACK, 0, sizeof stack},
                                      {STACK - RED_ZONE, 0, RED_ZONE},
                                      {HIGHER_STACK, 0, sizeof stack}};
    const uint64_t stacks[] = {STACK, STACK, LOWER_STACK, HIGHER_STACK};
    pk_raw_sample_record sample = {.header.flags = is_32_bit ? PK_SAMPLE_32_BIT : 0,
                                   .register_mask = (UINT64_C(1) << REGISTER_COUNT) - 1,
                                   .registers = PK_ARRAY(registers),
                                   .stack_copy = {stack, sizeof stack, 1},
                                   .memory = {stack, sizeof stack, 1}};
    const pk_mapping code = {.start = CODE, .end = CODE + CODE_REACH};
    pk_unwind_request request = {sizeof request,
                                 CAPACITY,
                                 &sample,
                                 is_arm ? "aarch64" : "x86_64",
                                 {&code, 1, sizeof code},
                                 1,
                                 .addresses = addresses};
    const pk_unwinder *unwinder = PK_ROW(pk_extension, profkit_plugin.extensions, 0)->table;

    void *instance = instance_for(data, size);
    /* A sample in code without rules is slow, so each input gets a few, at places of its own. */
    uint64_t places = pk_hash(data, size);
    for (int turn = 0; turn < SAMPLES; turn++, places /= SPAN) {
        uint64_t offset = (header.e_entry + places % SPAN) % CODE_REACH;
        /* Frame records, whose return addresses lie just after the sampled one. */
        for (size_t i = 0; i < STACK_WORDS; i++)
            stack[i] = i % 2 ? CODE + offset + i : STACK + (i + 2) * sizeof *stack;
        /* With ranges, the records lead from one stack to another, and in circles. */
        sample.memory_ranges = (pk_array){ranges, turn ? PK_COUNT_OF(ranges) : 0, sizeof *ranges};
        for (size_t i = 0; turn && i < STACK_WORDS; i += 2)
            stack[i] = stacks[(places >> i) % PK_COUNT_OF(stacks)] + (i + 2) % 8 * sizeof *stack;
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            registers[i] = STACK + i * 2 * sizeof *stack;
        registers[is_arm ? ARM64_PC : X86_PC] = CODE + (is_arm ? offset / 4 * 4 : offset);
        registers[is_arm ? ARM64_SP : X86_SP] = STACK + offset % 2 * sizeof *stack;
        registers[ARM64_LR] = stack[1];
        if (machine == EM_ARM)
            fill_for_arm32(stack, registers, offset);

        pk_unwind_result result = {.size = sizeof result};
        unwinder->unwind(instance, &request, &result);
        if (!result.count || result.count > CAPACITY)
            abort();
    }
    profkit_plugin.destroy(instance);
    return 0;
}
