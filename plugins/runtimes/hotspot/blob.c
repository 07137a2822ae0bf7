#include "blob.h"

#include "base/text.h"

#define CHECK_INTERVAL_NS 50000000
#define HEAP_LIMIT 8
#define BLOB_SIZE_LIMIT (16 << 20)
#define TABLE_SIZE_LIMIT (4 << 20)
#define FRAME_SIZE_LIMIT (1 << 20)
#define SEGMENT_SHIFT_LIMIT 16
#define FREE_SEGMENT 0xff
#define SEGMENT_WINDOW 1024
#define WINDOW_LIMIT 256

struct heap {
    uint64_t start, end;
    uint64_t segment_map;
    uint32_t segment_shift;
};

struct blobs {
    struct heap heaps[HEAP_LIMIT];
    PK_VECTOR(struct blob *) all; /* the freed ones too, since sites point to them */
    PK_TABLE(struct {
        uint64_t key;
        struct blob *blob;
    }) by_address;
};

struct blobs *blobs_create(const struct vm *vm)
{
    const pk_process *process = vm->process;
    const struct layout *layout = &vm->layout;
    uint64_t array = read_field(process, 0, layout->heaps);
    uint64_t count = read_field(process, array, layout->array_length);
    if (!count || count > HEAP_LIMIT)
        return NULL;
    struct blobs *blobs = PK_NEW(struct blobs);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t heap =
            read_word(process, read_field(process, array, layout->array_data) + i * WORD);
        uint64_t memory = heap + layout->heap_memory.offset;
        uint64_t shift = read_field(process, heap, layout->heap_segment_shift);
        blobs->heaps[i] = (struct heap){
            read_field(process, memory, layout->space_start),
            read_field(process, memory, layout->space_end),
            read_field(process, heap + layout->heap_segment_map.offset, layout->space_start),
            PK_MIN(shift, SEGMENT_SHIFT_LIMIT)};
    }
    return blobs;
}

void blobs_forget(struct blobs *blobs)
{
    PK_EACH (row, &blobs->all) {
        struct blob *blob = *row;
        PK_EACH (routine, &blob->routines)
            rule_map_clear(&routine->map);
        pk_vector_clear(&blob->routines);
        pk_vector_clear(&blob->pcs);
        pk_vector_clear(&blob->scopes);
        pk_vector_clear(&blob->metadata);
        free(blob);
    }
    pk_vector_clear(&blobs->all);
    pk_table_clear(&blobs->by_address);
}

void blobs_destroy(struct blobs *blobs)
{
    blobs_forget(blobs);
    free(blobs);
}

/* ---- Finding a blob ---- */

/* The map has a byte for each segment: 0 for the first of a block, or else how far to hop back. */
static uint64_t block_in_heap(const struct vm *vm, const struct heap *heap, uint64_t pc)
{
    uint64_t segment = (pc - heap->start) >> heap->segment_shift;
    for (int i = 0; i < WINDOW_LIMIT; i++) {
        uint8_t hops[SEGMENT_WINDOW];
        uint64_t first = segment - PK_MIN(segment, sizeof hops - 1);
        if (!read_bytes(vm->process, heap->segment_map + first, hops, segment - first + 1))
            return 0;
        for (uint8_t hop; segment >= first; segment -= hop) {
            hop = hops[segment - first];
            if (!hop)
                return heap->start + (segment << heap->segment_shift);
            if (hop == FREE_SEGMENT || hop > segment)
                return 0;
        }
    }
    return 0;
}

static uint64_t blob_address(const struct vm *vm, uint64_t pc)
{
    for (const struct heap *heap = vm->blobs->heaps; heap < vm->blobs->heaps + HEAP_LIMIT; heap++) {
        uint64_t block = pc >= heap->start && pc < heap->end ? block_in_heap(vm, heap, pc) : 0;
        if (block)
            return block + vm->layout.sizes.block;
    }
    return 0;
}

/* ---- Reading it ---- */

/* A blob's header, after that of its block. */
struct header {
    struct copy block, blob;
};

static bool read_header(const struct vm *vm, uint64_t address, struct header *header)
{
    uint64_t skipped = vm->layout.sizes.block;
    if (!read_copy(vm->process, address - skipped, skipped + vm->layout.sizes.blob, &header->block))
        return false;
    header->blob = (struct copy){0};
    memcpy(header->blob.bytes, header->block.bytes + skipped, sizeof header->blob - skipped);
    return true;
}

static bool is_method(enum code_kind kind)
{
    return kind == CODE_COMPILED || kind == CODE_NATIVE_WRAPPER;
}

/* 0 for a free block. No two compilations have the same id. */
static uint64_t identity_of(const struct vm *vm, const struct header *header, enum code_kind kind)
{
    const struct layout *layout = &vm->layout;
    uint64_t parts[] = {field_of(&header->blob, layout->blob_name),
                        field_of(&header->blob, layout->blob_size),
                        is_method(kind) ? field_of(&header->blob, layout->compile_id) : 0};
    return field_of(&header->block, layout->block_used) ? pk_hash(parts, sizeof parts) | 1 : 0;
}

static enum code_kind kind_named(const char *name)
{
    static const struct {
        const char *prefix;
        enum code_kind kind;
    } kinds[] = {
        {"nmethod", CODE_COMPILED},
        {"native nmethod", CODE_NATIVE_WRAPPER},
        {"Interpreter", CODE_INTERPRETER},
        {"I2C/C2I adapters", CODE_ADAPTER},
        {"MethodHandles adapters", CODE_ROUTINES},
        {"StubRoutines", CODE_ROUTINES},
        {"vtable chunks", CODE_FRAMELESS},
        {"InlineCacheBuffer", CODE_FRAMELESS},
        {"native signature handlers", CODE_FRAMELESS},
        {"ExceptionBlob", CODE_EXCEPTION},
        {"SafepointBlob", CODE_SAFEPOINT},
    };
    for (size_t i = 0; i < PK_COUNT_OF(kinds); i++)
        if (pk_starts_with(name, kinds[i].prefix))
            return kinds[i].kind;
    return CODE_STUB;
}

static bool has_tables_inside(const struct vm *vm)
{
    return !vm->layout.immutable.size;
}

static void read_tables(struct vm *vm, const struct copy *header, struct blob *blob)
{
    const struct layout *layout = &vm->layout;
    struct {
        uint64_t start, end;
    } pcs, scopes, metadata;
    if (has_tables_inside(vm)) {
        metadata.start = blob->address + field_of(header, layout->metadata_offset);
        metadata.end = scopes.start = field_of(header, layout->scopes);
        scopes.end = pcs.start = blob->address + field_of(header, layout->pcs_offset);
        pcs.end = blob->address + field_of(header, layout->dependencies_offset);
    } else {
        uint64_t immutable = field_of(header, layout->immutable);
        uint64_t mutable = field_of(header, layout->mutable);
        pcs.start = immutable + field_of(header, layout->pcs_offset);
        pcs.end = scopes.start = immutable + field_of(header, layout->scopes);
        scopes.end = immutable + field_of(header, layout->immutable_size);
        metadata.start = mutable + field_of(header, layout->relocation_size);
        metadata.end = mutable + field_of(header, layout->mutable_size);
    }
    read_range(vm->process, pcs.start, pcs.end, TABLE_SIZE_LIMIT, &blob->pcs);
    read_range(vm->process, scopes.start, scopes.end, TABLE_SIZE_LIMIT, &blob->scopes);
    read_range(vm->process, metadata.start, metadata.end, TABLE_SIZE_LIMIT, &blob->metadata);
    vm->cached_bytes += blob->pcs.capacity + blob->scopes.capacity + blob->metadata.capacity;
}

/* `base` is what the members that were once addresses count from. */
static void read_compiled(struct vm *vm, const struct copy *header, uint64_t base,
                          struct blob *blob)
{
    const struct layout *layout = &vm->layout;
    blob->method = field_of(header, layout->method);
    blob->verified_entry = (base ? blob->start : 0) + field_of(header, layout->verified_entry);
    blob->stubs = blob->handlers = blob->end;
    if (blob->kind == CODE_NATIVE_WRAPPER)
        return;
    blob->osr_entry = field_of(header, layout->osr_entry);
    blob->frame_complete = blob->start + field_of(header, layout->frame_complete);
    uint64_t stubs = blob->address + field_of(header, layout->stub_offset);
    blob->stubs = PK_MAX(blob->start, PK_MIN(stubs, blob->end));
    blob->handlers = blob->address + (int32_t)field_of(header, layout->exception_offset);
    blob->deopt_handlers[0] = base + field_of(header, layout->deopt_handler);
    blob->deopt_handlers[1] = base + field_of(header, layout->deopt_mh_handler);
    blob->original_pc = (int32_t)field_of(header, layout->original_pc);
    read_tables(vm, header, blob);
}

static struct blob *read_blob(struct vm *vm, uint64_t address, const struct header *header)
{
    const struct layout *layout = &vm->layout;
    const struct copy *fields = &header->blob;
    uint64_t base = has_tables_inside(vm) ? 0 : address;
    uint64_t size = field_of(fields, layout->blob_size);
    uint64_t frame_size = field_of(fields, layout->frame_words) * WORD;
    struct blob blob = {.address = address,
                        .check_time = vm->now,
                        .start = base + field_of(fields, layout->code_start),
                        .end = base + field_of(fields, layout->code_end),
                        .frame_size = frame_size < FRAME_SIZE_LIMIT ? frame_size : 0};
    read_text(vm->process, field_of(fields, layout->blob_name), blob.name, sizeof blob.name);
    blob.kind = kind_named(blob.name);
    blob.identity = identity_of(vm, header, blob.kind);
    if (!blob.identity || !*blob.name || size > BLOB_SIZE_LIMIT || blob.start <= address ||
        blob.end < blob.start || blob.end - address > size)
        return NULL;
    if (is_method(blob.kind))
        read_compiled(vm, fields, base, &blob);
    vm->cached_bytes += sizeof blob;
    return *pk_push(&vm->blobs->all, memcpy(PK_NEW(struct blob), &blob, sizeof blob));
}

struct blob *blob_at(struct vm *vm, uint64_t pc)
{
    uint64_t address = blob_address(vm, pc);
    struct header header;
    if (!address || !read_header(vm, address, &header))
        return NULL;
    struct blob **blob = &pk_table_put(&vm->blobs->by_address, &address, NULL)->blob;
    if (*blob && (*blob)->identity != identity_of(vm, &header, (*blob)->kind))
        (*blob)->is_freed = true;
    if (!*blob || (*blob)->is_freed)
        *blob = read_blob(vm, address, &header);
    return *blob && pc >= (*blob)->start && pc < (*blob)->end ? *blob : NULL;
}

bool blob_is_current(const struct vm *vm, struct blob *blob)
{
    struct header header;
    /* Once the process is gone, what was last read is the best that there is. */
    if (!blob->is_freed && is_due(vm, &blob->check_time, CHECK_INTERVAL_NS) &&
        read_header(vm, blob->address, &header))
        blob->is_freed = identity_of(vm, &header, blob->kind) != blob->identity;
    return !blob->is_freed;
}
