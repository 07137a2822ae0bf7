#include "layout.h"

#define ENTRY_LIMIT 4096 /* in a table; the VM has about 800 */
#define NAME_SIZE 64
#define PAGE 4096
#define PAGE_SLOTS 64

enum versions {
    OLD = 1 << 0, /* 17 and 21 */
    NEW = 1 << 1, /* 25, whose compiled methods keep their tables outside the code cache */
    ALL = OLD | NEW
};

struct member {
    const char *type;
    const char *name;
    size_t place; /* in struct layout */
    uint32_t size;
    enum versions versions;
};

#define AT(name) offsetof(struct layout, name)

/* Where several rows have one place, any of them will do. */
static const struct member members[] = {
    {"Abstract_VM_Version", "_vm_major_version", AT(major_version), 4, ALL},
    {"Abstract_VM_Version", "_s_vm_release", AT(release), WORD, ALL},
    {"StubRoutines", "_call_stub_return_address", AT(call_stub_return), WORD, ALL},
    {"CodeCache", "_heaps", AT(heaps), WORD, ALL},
    {"CodeCache", "_low_bound", AT(code_low), WORD, ALL},
    {"CodeCache", "_high_bound", AT(code_high), WORD, ALL},
    {"AbstractInterpreter", "_code", AT(interpreter), WORD, ALL},
    {"GrowableArrayBase", "_len", AT(array_length), 4, ALL},
    {"GrowableArray<int>", "_data", AT(array_data), WORD, ALL},
    {"CodeHeap", "_memory", AT(heap_memory), WORD, ALL},
    {"CodeHeap", "_segmap", AT(heap_segment_map), WORD, ALL},
    {"CodeHeap", "_log2_segment_size", AT(heap_segment_shift), 4, ALL},
    {"VirtualSpace", "_low_boundary", AT(space_start), WORD, ALL},
    {"VirtualSpace", "_high_boundary", AT(space_end), WORD, ALL},
    {"HeapBlock::Header", "_used", AT(block_used), 1, ALL},
    {"StubQueue", "_stub_buffer", AT(queue_buffer), WORD, ALL},
    {"StubQueue", "_queue_end", AT(queue_end), 4, ALL},
    {"InterpreterCodelet", "_size", AT(codelet_size), 4, ALL},
    {"InterpreterCodelet", "_description", AT(codelet_name), WORD, ALL},

    {"CodeBlob", "_name", AT(blob_name), WORD, ALL},
    {"CodeBlob", "_size", AT(blob_size), 4, ALL},
    {"CodeBlob", "_frame_size", AT(frame_words), 4, ALL},
    {"nmethod", "_compile_id", AT(compile_id), 4, ALL},
    {"nmethod", "_osr_entry_point", AT(osr_entry), WORD, ALL},
    {"nmethod", "_stub_offset", AT(stub_offset), 4, ALL},
    {"nmethod", "_exception_offset", AT(exception_offset), 4, ALL},
    {"nmethod", "_orig_pc_offset", AT(original_pc), 4, ALL},
    {"nmethod", "_scopes_pcs_offset", AT(pcs_offset), 4, ALL},
    {"PcDesc", "_pc_offset", AT(pc_offset), 4, ALL},
    {"PcDesc", "_scope_decode_offset", AT(pc_scope), 4, ALL},

    {"CodeBlob", "_frame_complete_offset", AT(frame_complete), 4, OLD},
    {"CodeBlob", "_code_begin", AT(code_start), WORD, OLD},
    {"CodeBlob", "_code_end", AT(code_end), WORD, OLD},
    {"CompiledMethod", "_method", AT(method), WORD, OLD},
    {"CompiledMethod", "_deopt_handler_begin", AT(deopt_handler), WORD, OLD},
    {"CompiledMethod", "_deopt_mh_handler_begin", AT(deopt_mh_handler), WORD, OLD},
    {"CompiledMethod", "_scopes_data_begin", AT(scopes), WORD, OLD},
    {"nmethod", "_verified_entry_point", AT(verified_entry), WORD, OLD},
    {"nmethod", "_metadata_offset", AT(metadata_offset), 4, OLD},
    {"nmethod", "_dependencies_offset", AT(dependencies_offset), 4, OLD},

    {"CodeBlob", "_frame_complete_offset", AT(frame_complete), 2, NEW},
    {"CodeBlob", "_code_offset", AT(code_start), 4, NEW},
    {"CodeBlob", "_data_offset", AT(code_end), 4, NEW},
    {"CodeBlob", "_mutable_data", AT(mutable), WORD, NEW},
    {"CodeBlob", "_mutable_data_size", AT(mutable_size), 4, NEW},
    {"CodeBlob", "_relocation_size", AT(relocation_size), 4, NEW},
    {"nmethod", "_method", AT(method), WORD, NEW},
    {"nmethod", "_deopt_handler_offset", AT(deopt_handler), 4, NEW},
    {"nmethod", "_deopt_mh_handler_offset", AT(deopt_mh_handler), 4, NEW},
    {"nmethod", "_scopes_data_offset", AT(scopes), 4, NEW},
    {"nmethod", "_verified_entry_offset", AT(verified_entry), 2, NEW},
    {"nmethod", "_immutable_data", AT(immutable), WORD, NEW},
    {"nmethod", "_immutable_data_size", AT(immutable_size), 4, NEW},

    {"Method", "_constMethod", AT(const_method), WORD, ALL},
    {"ConstMethod", "_constants", AT(constants), WORD, ALL},
    {"ConstMethod", "_constMethod_size", AT(const_method_words), 4, ALL},
    {"ConstMethod", "_flags", AT(method_flags), 2, ALL},
    {"ConstMethod", "_flags._flags", AT(method_flags), 4, ALL},
    {"ConstMethod", "_code_size", AT(bytecode_size), 2, ALL},
    {"ConstMethod", "_name_index", AT(name_index), 2, ALL},
    {"ConstantPool", "_pool_holder", AT(pool_holder), WORD, ALL},
    {"ConstantPool", "_length", AT(pool_length), 4, ALL},
    {"ConstantPool", "_source_file_name_index", AT(file_index), 2, ALL},
    {"Klass", "_name", AT(class_name), WORD, ALL},
    {"Symbol", "_length", AT(symbol_length), 2, ALL},
    {"Symbol", "_body", AT(symbol_body), 1, ALL},
};

static const struct {
    const char *name;
    size_t place;
} types[] = {
    {"HeapBlock", AT(sizes.block)},
    {"CodeBlob", AT(sizes.blob)},
    {"InterpreterCodelet", AT(sizes.codelet)},
    {"PcDesc", AT(sizes.pc_desc)},
    {"ConstMethod", AT(sizes.const_method)},
    {"ConstantPool", AT(sizes.pool)},
};

/* ---- The tables ---- */

/* One of the VM's tables, with the pages that its names were last found in. */
struct table {
    const pk_process *process;
    uint64_t start, stride;
    struct page {
        uint64_t address;
        char bytes[PAGE + NAME_SIZE + 1];
    } pages[PAGE_SLOTS];
};

static uint64_t exported(const pk_process *process, const char *name)
{
    uint64_t address = process->symbol(process, name, NULL);
    return address ? read_word(process, address) : 0;
}

static struct table *table_create(const pk_process *process, const char *name, const char *stride)
{
    struct table *table = PK_NEW(struct table);
    table->process = process;
    table->start = exported(process, name);
    table->stride = exported(process, stride);
    return table;
}

static const char *page_at(struct table *table, uint64_t address)
{
    struct page *page = &table->pages[address / PAGE % PAGE_SLOTS];
    if (page->address != address - address % PAGE) {
        *page = (struct page){.address = address - address % PAGE};
        read_text(table->process, page->address, page->bytes, sizeof page->bytes);
    }
    return page->bytes + address % PAGE;
}

static uint64_t cell(struct table *table, uint32_t row, uint64_t column)
{
    uint64_t word;
    memcpy(&word, page_at(table, table->start + row * table->stride + column), sizeof word);
    return word;
}

static void name_in(struct table *table, uint32_t row, uint64_t column, char name[NAME_SIZE])
{
    memcpy(name, page_at(table, cell(table, row, column)), NAME_SIZE - 1);
    name[NAME_SIZE - 1] = '\0';
}

static struct field *field_at(struct layout *layout, const struct member *member)
{
    return (struct field *)((char *)layout + member->place);
}

static void read_members(const pk_process *process, enum versions versions, struct layout *layout)
{
    PK_AUTO_FREE struct table *table =
        table_create(process, "gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride");
    uint64_t type_column = exported(process, "gHotSpotVMStructEntryTypeNameOffset");
    uint64_t name_column = exported(process, "gHotSpotVMStructEntryFieldNameOffset");
    uint64_t offset_column = exported(process, "gHotSpotVMStructEntryOffsetOffset");
    uint64_t address_column = exported(process, "gHotSpotVMStructEntryAddressOffset");
    for (uint32_t row = 0; table->stride && row < ENTRY_LIMIT && cell(table, row, type_column);
         row++) {
        char type[NAME_SIZE];
        char name[NAME_SIZE];
        name_in(table, row, type_column, type);
        name_in(table, row, name_column, name);
        uint64_t offset = cell(table, row, address_column) ?: cell(table, row, offset_column);
        for (const struct member *member = members; member < members + PK_COUNT_OF(members);
             member++)
            if ((member->versions & versions) && !strcmp(member->name, name) &&
                !strcmp(member->type, type))
                *field_at(layout, member) = (struct field){offset, member->size};
    }
}

static uint64_t *size_at(struct layout *layout, size_t type)
{
    return (uint64_t *)((char *)layout + types[type].place);
}

static void read_sizes(const pk_process *process, struct layout *layout)
{
    PK_AUTO_FREE struct table *table =
        table_create(process, "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride");
    uint64_t name_column = exported(process, "gHotSpotVMTypeEntryTypeNameOffset");
    uint64_t size_column = exported(process, "gHotSpotVMTypeEntrySizeOffset");
    for (uint32_t row = 0; row < ENTRY_LIMIT && cell(table, row, name_column); row++) {
        char name[NAME_SIZE];
        name_in(table, row, name_column, name);
        for (size_t type = 0; type < PK_COUNT_OF(types); type++)
            if (!strcmp(types[type].name, name))
                *size_at(layout, type) = cell(table, row, size_column);
    }
}

/* ---- The layout ---- */

bool vm_has_started(const pk_process *process)
{
    struct layout layout = {0};
    read_members(process, ALL, &layout);
    return read_field(process, 0, layout.call_stub_return);
}

static pk_error *check(struct layout *layout, enum versions versions, const char *release)
{
    for (const struct member *member = members; member < members + PK_COUNT_OF(members); member++)
        if ((member->versions & versions) && !field_at(layout, member)->size)
            return pk_fail("this build of HotSpot %s does not describe %s::%s", release,
                           member->type, member->name);
    for (size_t type = 0; type < PK_COUNT_OF(types); type++)
        if (!*size_at(layout, type) || *size_at(layout, type) > sizeof(struct copy))
            return pk_fail("this build of HotSpot %s does not describe %s", release,
                           types[type].name);
    return NULL;
}

pk_error *layout_read(const pk_process *process, struct layout *layout)
{
    read_members(process, ALL, layout);
    uint32_t version = read_field(process, 0, layout->major_version);
    char release[NAME_SIZE];
    read_text(process, read_field(process, 0, layout->release), release, sizeof release);
    /* The tables say nothing of encodings and frames, and those change between versions too. */
    if (version != 17 && version != 21 && version != 25)
        return pk_fail("HotSpot %s is not one of the known versions 17, 21 and 25", release);
#ifndef __x86_64__
    return pk_fail("the frames of HotSpot %s are known only on x86-64", release);
#endif

    enum versions versions = version < 25 ? OLD : NEW;
    *layout = (struct layout){.version = version};
    read_members(process, versions, layout);
    read_sizes(process, layout);
    return check(layout, versions, release);
}
