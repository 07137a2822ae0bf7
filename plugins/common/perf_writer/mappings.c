/* A mapping becomes a PERF_RECORD_MMAP2, after a chunk if that would not read back the same. */
#include "perf_writer/writer.h"

#include "base/text.h"
#include "elf/search.h"

#include <sys/mman.h>

#define KERNEL_MAPPING_NAME PK_PERF_KERNEL_PATH "_text"
#define SMALLEST_PAGE 4096

static void put_mapping(pk_bytes *bytes, const pk_mapping_record *mapping, bool is_code)
{
    const pk_module_identity *identity = &mapping->identity;
    bool is_kernel = identity->kind == PK_MODULE_KERNEL;
    uint16_t misc = is_kernel || identity->kind == PK_MODULE_KERNEL_MODULE ? PERF_RECORD_MISC_KERNEL
                                                                           : PERF_RECORD_MISC_USER;
    misc |= identity->build_id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
    misc |= is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA;
    size_t start = begin_record(bytes, PERF_RECORD_MMAP2, misc);
    put_thread(bytes, &mapping->header);
    put_u64(bytes, mapping->start);
    put_u64(bytes, mapping->length);
    put_u64(bytes, is_kernel ? mapping->start - mapping->offset : mapping->offset);
    if (identity->build_id_size) {
        uint32_t size = PK_MIN(identity->build_id_size, PK_PERF_BUILD_ID_MAX);
        put_u32(bytes, size);
        pk_append(bytes, identity->build_id, size);
        put_zeros(bytes, PK_PERF_BUILD_ID_MAX - size);
    } else {
        put_u64(bytes, 0); /* the device */
        put_u64(bytes, identity->inode);
        put_u64(bytes, identity->inode_generation);
    }
    put_u32(bytes, is_code ? PROT_READ | PROT_EXEC : PROT_READ);
    put_u32(bytes, MAP_PRIVATE);
    put_name(bytes, is_kernel ? KERNEL_MAPPING_NAME : identity->path ? identity->path : "");
    end_sideband(bytes, start, &mapping->header);
}

static bool reads_back(writer *out, const pk_bytes *record, const pk_mapping_record *mapping)
{
    pk_perf_stream layout = {.attr = {.sample_type = STAMP_FIELDS, .sample_id_all = 1}};
    pk_batch *batch = &out->checker.batch;
    pk_batch_reset(batch);
    pk_error_destroy(
        pk_perf_decode(&out->checker, pk_cursor_over(record->rows, record->count, 0), &layout));
    if (batch->records.count != 1)
        return false;
    const pk_mapping_record *read = (const pk_mapping_record *)batch->records.rows[0];
    return read->header.pid == mapping->header.pid && read->start == mapping->start &&
           read->length == mapping->length && read->offset == mapping->offset &&
           read->identity.kind == mapping->identity.kind &&
           read->identity.build_id_size == mapping->identity.build_id_size &&
           pk_same_text(read->identity.path, mapping->identity.path);
}

static const pk_segment *code_segment_in(const pk_elf *binary, const pk_mapping_record *code)
{
    PK_EACH (segment, &binary->segments)
        if (segment->executable && segment->offset < code->offset + code->length &&
            code->offset < segment->offset + segment->size)
            return segment;
    return NULL;
}

/* perf unwinds a stack copy only if the unwind tables are mapped too, and collectors drop those. */
static void write_data_mappings(writer *out, const pk_mapping_record *code)
{
    pk_elf_search search = {.host = out->host,
                            .module = out->host->module(out->host, code->module)};
    PK_AUTO_ELF pk_elf *binary = search.module ? pk_elf_find_binary(&search) : NULL;
    const pk_segment *mapped = binary ? code_segment_in(binary, code) : NULL;
    if (!mapped)
        return;
    uint64_t bias = code->start - code->offset + mapped->offset - mapped->address;
    PK_EACH (segment, &binary->segments) {
        uint64_t into_page = segment->offset % SMALLEST_PAGE;
        pk_mapping_record data = *code;
        data.start = bias + segment->address - into_page;
        data.offset = segment->offset - into_page;
        data.length = segment->size + into_page;
        if (!segment->executable)
            put_mapping(&out->file.records, &data, false);
    }
}

void write_mapping(writer *out, const pk_mapping_record *mapping)
{
    PK_AUTO_VECTOR pk_bytes record = {0};
    put_mapping(&record, mapping, true);
    ensure_stream(out);
    if (!reads_back(out, &record, mapping))
        write_chunk(out, &mapping->header);
    pk_append(&out->file.records, record.rows, record.count);
    if (out->keeps_stacks && mapping->identity.kind == PK_MODULE_FILE)
        write_data_mappings(out, mapping);
}
