#include "files.h"

#include "base/sort.h"
#include "base/text.h"
#include "facts.h"

/* The protection that simpleperf gives JIT code, whose symbols have runtime addresses. */
#define SIMPLEPERF_PROT_JIT 0x4000
/* A symbol of unknown length reaches to the next one, but no further than this. */
#define LONGEST_FUNCTION (UINT64_C(64) * 1024)
/* The kernel's mapping may cover those of its modules. Thousands that do so would cost a square. */
#define KERNEL_OVERLAP_LIMIT 4

known_file *files_put(recording *file, const char *path)
{
    if (pk_starts_with(path, PK_PERF_KERNEL_PATH))
        path = PK_PERF_KERNEL_PATH;
    else
        path = pk_perf_identify(&file->decoder.batch, path).path;
    uint32_t number = pk_pool_number(&file->files->paths, path, strlen(path));
    pk_fill(&file->files->files, number + 1);
    return &file->files->files.rows[number];
}

void files_set_build_id(recording *file, const char *path, const uint8_t *id, uint32_t size)
{
    if (size == 0)
        return;
    known_file *known = files_put(file, path);
    known->build_id_size = size;
    memcpy(known->build_id, id, size);
    if (recording_is_dumped(file)) {
        PK_AUTO_VECTOR pk_scratch scratch = {0};
        PK_AUTO_FREE char *text =
            pk_format("  %s %s", pk_hex(id, size).text, pk_text_printable(path, &scratch));
        recording_describe(file, PK_PERF_FEATURE_FORMAT, text);
    }
}

void files_add_symbol(recording *file, known_file *owner, uint64_t address, uint64_t length,
                      const char *name, size_t name_length)
{
    if (name_length == 0)
        return;
    /* Bit 0 of an Arm function's address only says that it is Thumb code. */
    const char *arch = file->facts->arch ? file->facts->arch : "";
    if (pk_starts_with(arch, "arm") || strcmp(arch, "aarch64") == 0)
        address &= ~UINT64_C(1);
    pk_push(&owner->symbols, (pk_symbol){.name = pk_arena_text(&file->arena, name, name_length),
                                         .start = address,
                                         .length = length});
    owner->sorted = false;
    file->files->has_symbols = true;
}

static int by_start(const void *a, const void *b)
{
    return PK_COMPARE(((const pk_symbol *)a)->start, ((const pk_symbol *)b)->start);
}

static void sort_symbols(known_file *known)
{
    if (known->sorted)
        return;
    known->sorted = true;
    pk_sort(&known->symbols, by_start);
    uint64_t next_start = UINT64_MAX;
    for (uint32_t i = known->symbols.count; i-- > 0;) {
        pk_symbol *symbol = &known->symbols.rows[i];
        if (symbol->length == 0)
            symbol->length = PK_MIN(next_start - symbol->start, LONGEST_FUNCTION);
        if (i > 0 && symbol[-1].start != symbol->start)
            next_start = symbol->start;
    }
}

/* Emits the symbols that start from `low` up to `high`, given the address of offset 0. */
static uint32_t emit_names(recording *file, known_file *known, const pk_module_identity *identity,
                           int32_t pid, uint64_t base, uint64_t low, uint64_t high)
{
    sort_symbols(known);
    uint32_t first = pk_count_below(&known->symbols, start, low);
    uint32_t count = pk_count_below(&known->symbols, start, high) - first;
    if (count == 0)
        return 0;
    pk_batch *batch = &file->decoder.batch;
    pk_named_range *ranges = pk_batch_allocate(batch, count * sizeof *ranges);
    pk_symbol *symbols = memcpy(pk_batch_allocate(batch, count * sizeof *symbols),
                                known->symbols.rows + first, count * sizeof *symbols);
    for (uint32_t i = 0; i < count; i++)
        ranges[i] = (pk_named_range){.offset = symbols[i].start - base,
                                     .length = symbols[i].length,
                                     .address = symbols[i].start,
                                     .symbols = {&symbols[i], 1, sizeof *symbols}};
    pk_names_record names = {.header = PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES),
                             .identity = *identity,
                             .ranges = {ranges, count, sizeof *ranges}};
    names.header.pid = pid;
    names.header.flags = PK_NAMES_SYMBOL_TABLE;
    recording_add(file, &names.header);
    return count;
}

void files_emit_jit_names(recording *file, known_file *known, const pk_module_identity *identity,
                          int32_t pid)
{
    emit_names(file, known, identity, pid, 0, 0, UINT64_MAX);
}

static void name_mapping(recording *file, known_file *known, pk_mapping_record *mapping,
                         pk_cursor record)
{
    /* These files are on another machine, and their tables go by path alone. */
    mapping->identity.inode = mapping->identity.inode_generation = 0;
    if (mapping->identity.kind == PK_MODULE_ANONYMOUS && known->symbols.count)
        mapping->identity.kind = PK_MODULE_FILE;

    struct perf_event_header header = pk_perf_read_header(&record);
    uint64_t base =
        known->text_address - (known->has_text_offset ? known->text_offset : mapping->offset);
    if (pk_perf_read_mmap(&record, header).protection == SIMPLEPERF_PROT_JIT) {
        mapping->offset = mapping->start;
        base = 0;
    }
    if (known->mapped)
        return;
    known->mapped = true;
    if (mapping->identity.kind != PK_MODULE_KERNEL)
        emit_names(file, known, &mapping->identity, -1, base, 0, UINT64_MAX);
    /* The kernel's table has the functions of its modules too. */
    known_file *kernel = files_put(file, PK_PERF_KERNEL_PATH);
    if (mapping->header.pid == -1 &&
        file->files->kernel_names < (uint64_t)KERNEL_OVERLAP_LIMIT * kernel->symbols.count)
        file->files->kernel_names +=
            emit_names(file, kernel, &mapping->identity, -1, mapping->start - mapping->offset,
                       mapping->start, mapping->start + mapping->length);
}

void files_complete_mapping(recording *file, pk_mapping_record *mapping, pk_cursor record)
{
    pk_cursor start = record;
    if (file->files->files.count == 0 || pk_perf_read_header(&start).type == PERF_RECORD_KSYMBOL)
        return;
    pk_module_identity *identity = &mapping->identity;
    known_file *known = files_put(file, identity->path);
    if (identity->build_id_size == 0) {
        identity->build_id_size = known->build_id_size;
        memcpy(identity->build_id, known->build_id, known->build_id_size);
    }
    if (file->files->has_symbols)
        name_mapping(file, known, mapping, record);
}

void files_clear(file_list *files)
{
    PK_EACH (known, &files->files)
        pk_vector_clear(&known->symbols);
    pk_vector_clear(&files->files);
    pk_pool_clear(&files->paths);
}
