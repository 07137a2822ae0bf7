#include "process.h"

#include "base/cursor.h"

#include <dwarf.h>

#define RED_ZONE_SIZE 128

#if defined(__x86_64__)
#define ELF_MACHINE EM_X86_64
#define FRAME_POINTER UNW_X86_64_RBP
/* By libunwind's number: the register's number in asm/perf_regs.h. */
static const uint8_t perf_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8};
#elif defined(__aarch64__)
#define ELF_MACHINE EM_AARCH64
#define FRAME_POINTER UNW_AARCH64_X29
static const uint8_t perf_numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                       11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                       22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
#endif

/* libunwind exports this for remote unwinders, but declares it in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int needs_rules, void *argument);

bool process_register(const struct process *process, unw_regnum_t number, unw_word_t *value)
{
    const pk_raw_sample_record *sample = process->request->sample;
    if (number < 0 || (size_t)number >= PK_COUNT_OF(perf_numbers))
        return false;
    uint64_t bit = UINT64_C(1) << perf_numbers[number];
    uint32_t index = __builtin_popcountll(sample->register_mask & (bit - 1));
    if (!(sample->register_mask & bit) || index >= sample->registers.count)
        return false;
    *value = *PK_ROW(uint64_t, sample->registers, index);
    return true;
}

const pk_mapping *process_mapping(const struct process *process, uint64_t address)
{
    PK_EACH_ROW (pk_mapping, mapping, process->request->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

void process_clear(struct process *process)
{
    PK_EACH (binary, &process->binaries)
        pk_elf_close(binary->elf);
    pk_vector_clear(&process->binaries);
    pk_vector_clear(&process->loaded);
}

/* ---- Files ---- */

static const pk_elf *binary_of(struct process *process, const pk_module *module)
{
    pk_fill(&process->binaries, module->id + 1);
    struct binary *binary = &process->binaries.rows[module->id];
    if (!binary->sought)
        binary->elf = pk_elf_find_binary(&(pk_elf_search){.host = process->host, .module = module});
    binary->sought = true;
    return binary->elf && binary->elf->header.e_machine == ELF_MACHINE ? binary->elf : NULL;
}

static bool load(struct process *process, uint64_t ip, struct loaded_binary *result)
{
    const pk_mapping *mapping = process_mapping(process, ip);
    const pk_module *module =
        mapping ? process->host->module(process->host, mapping->module) : NULL;
    if (!module || module->identity.kind == PK_MODULE_ANONYMOUS)
        return false;
    uint64_t address;
    result->elf = binary_of(process, module);
    if (!result->elf ||
        !pk_elf_address_of(result->elf, ip - mapping->start + mapping->offset, &address)) {
        process->obstacle = PK_TRUNCATED_NO_FILE;
        return false;
    }
    result->bias = ip - address;
    PK_EACH (loaded, &process->loaded)
        if (loaded->elf == result->elf && loaded->bias == result->bias)
            return true;
    pk_push(&process->loaded, *result);
    return true;
}

static pk_cursor file_from(const pk_elf *elf, uint64_t offset)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf->handle, &size);
    pk_cursor file = pk_cursor_over(bytes, size, 0);
    pk_cursor_bytes(&file, offset);
    return file;
}

/* Describes the sorted table in .eh_frame_hdr, in the one encoding that linkers write. */
static bool describe_table(struct loaded_binary binary, unw_dyn_info_t *table)
{
    enum {
        HEADER_SIZE = 12,
        ENTRY_SIZE = 8
    };
    static const uint8_t usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Phdr segment = {0};
    for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
        if (!gelf_getphdr(binary.elf->handle, i, &segment))
            return false;
    pk_cursor header = file_from(binary.elf, segment.p_offset);
    const void *start = pk_cursor_bytes(&header, sizeof usual_start);
    pk_cursor_u32(&header); /* where .eh_frame is */
    uint64_t count = pk_cursor_u32(&header);
    if (header.failed || memcmp(start, usual_start, sizeof usual_start) != 0)
        return false;
    table->format = UNW_INFO_FORMAT_REMOTE_TABLE;
    table->u.rti.segbase = segment.p_vaddr + binary.bias;
    table->u.rti.table_data = table->u.rti.segbase + HEADER_SIZE;
    table->u.rti.table_len = count * ENTRY_SIZE / sizeof(unw_word_t);
    return true;
}

/* ---- Accessors ---- */

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int needs_rules, void *argument)
{
    struct process *process = argument;
    struct loaded_binary binary;
    unw_dyn_info_t table = {.start_ip = ip, .end_ip = ip + 1};
    process->obstacle = PK_TRUNCATED_NO_RULE;
    if (!load(process, ip, &binary) || !describe_table(binary, &table) ||
        search_unwind_table(space, ip, &table, info, needs_rules, argument) < 0)
        return -UNW_ESTOPUNWIND; /* with UNW_ENOINFO, libunwind would guess at a caller */
    process->obstacle = PK_STACK_WHOLE;
    return 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
    (void)space, (void)info, (void)argument; /* libunwind frees what its own search made */
}

static int find_registered_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

static bool read_from(const void *bytes, uint64_t size, uint64_t offset, unw_word_t *word)
{
    pk_cursor range = pk_cursor_over(bytes, size, 0);
    pk_cursor_bytes(&range, offset);
    *word = pk_cursor_u64(&range);
    return !range.failed;
}

static bool read_ranges(const pk_raw_sample_record *sample, uint64_t address, unw_word_t *word)
{
    PK_EACH_ROW (pk_memory_range, range, sample->memory_ranges) {
        pk_cursor memory = pk_cursor_over(sample->memory.rows, sample->memory.count, 0);
        pk_cursor_bytes(&memory, range->offset);
        const void *bytes = pk_cursor_bytes(&memory, range->size);
        if (bytes && read_from(bytes, range->size, address - range->address, word))
            return true;
    }
    return false;
}

static bool read_stack(const struct process *process, uint64_t address, unw_word_t *word)
{
    unw_word_t sp = 0;
    process_register(process, UNW_REG_SP, &sp);
    const pk_raw_sample_record *sample = process->request->sample;
    if (read_from(sample->stack_copy.rows, sample->stack_copy.count, address - sp, word) ||
        read_ranges(sample, address, word))
        return true;
    /* After an epilogue has popped the frame pointer, the rules still name its slot. */
    return sp - address - 1 < RED_ZONE_SIZE && process_register(process, FRAME_POINTER, word);
}

static bool read_binary(const struct process *process, uint64_t address, unw_word_t *word)
{
    PK_EACH (binary, &process->loaded) {
        uint64_t offset;
        if (pk_elf_offset_of(binary->elf, address - binary->bias, &offset)) {
            pk_cursor file = file_from(binary->elf, offset);
            *word = pk_cursor_u64(&file);
            return !file.failed;
        }
    }
    return false;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int writes,
                         void *argument)
{
    (void)space;
    struct process *process = argument;
    struct loaded_binary binary;
    if (writes)
        return -UNW_EINVAL;
    if (read_stack(process, address, word) || read_binary(process, address, word) ||
        (load(process, address, &binary) && read_binary(process, address, word)))
        return 0;
    /* A table may point into zero-filled data for its personality routine, which nobody needs. */
    *word = 0;
    if (process->obstacle == PK_TRUNCATED_NO_RULE)
        return 0;
    process->obstacle = PK_TRUNCATED_COPY;
    return -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int writes, void *argument)
{
    (void)space;
    return !writes && process_register(argument, number, value) ? 0 : -UNW_EBADREG;
}

static int access_vector_register(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                                  int writes, void *argument)
{
    (void)space, (void)number, (void)value, (void)writes, (void)argument;
    return -UNW_EBADREG;
}

unw_addr_space_t process_create_address_space(void)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_registered_code,
        .access_mem = access_memory,
        .access_reg = access_register,
        .access_fpreg = access_vector_register,
    };
    return unw_create_addr_space(&accessors, 0);
}
