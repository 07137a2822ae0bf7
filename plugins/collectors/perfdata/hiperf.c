#include "hiperf.h"

#include "files.h"
#include "sized_string.h"

#include <ctype.h>
#include <profkit/sample.h>

#define FILE_KERNEL_MODULE 1 /* one of the two types that every version numbers alike */

/* From bit 0, a node has an address, the index of its caller, and a bit for the kernel. */
#define ADDRESS_BITS 40
#define INDEX_BITS 23
#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)
#define INDEX_MASK ((UINT64_C(1) << INDEX_BITS) - 1)

static void read_build_id(recording *file, const char *path, const char *hex)
{
    uint8_t id[PK_BUILD_ID_MAX];
    uint32_t size = 0;
    for (; size < sizeof id && isxdigit((uint8_t)hex[0]) && isxdigit((uint8_t)hex[1]); hex += 2)
        id[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    files_set_build_id(file, path, id, size);
}

void hiperf_read_files(recording *file, pk_cursor *section)
{
    for (uint32_t files = pk_cursor_u32(section); files > 0 && !section->failed; files--) {
        const char *path = read_sized_string(section);
        uint32_t type = pk_cursor_u32(section);
        uint64_t address = pk_cursor_u64(section);
        uint64_t offset = pk_cursor_u64(section);
        read_build_id(file, path, read_sized_string(section));

        known_file *known = files_put(file, path);
        bool is_linked = address != UINT64_MAX && type != FILE_KERNEL_MODULE;
        known->text_address = is_linked ? address : 0;
        known->text_offset = is_linked ? offset : 0;
        known->has_text_offset = true;
        for (uint32_t left = pk_cursor_u32(section); left > 0 && !section->failed; left--) {
            uint64_t start = pk_cursor_u64(section);
            uint32_t length = pk_cursor_u32(section);
            const char *name = read_sized_string(section);
            files_add_symbol(file, known, start, length, name, strlen(name));
        }
    }
    /* Script frames point into files that are not executable. */
    file->decoder.data_mappings = true;
}

void hiperf_read_stacks(recording *file, pk_cursor *section)
{
    for (uint32_t tables = pk_cursor_u32(section); tables > 0 && !section->failed; tables--) {
        int32_t pid = (int32_t)pk_cursor_u32(section);
        pk_cursor_u32(section); /* the size of the writer's hash table */
        for (uint32_t left = pk_cursor_u32(section); left > 0 && !section->failed; left--) {
            hiperf_node_key key = {pid, pk_cursor_u32(section)};
            uint64_t node = pk_cursor_u64(section);
            if (!section->failed)
                pk_table_put(&file->stacks->nodes, &key, NULL)->node = node;
        }
    }
}

void hiperf_restore_stack(recording *file, pk_perf_sample *sample, pk_cursor rest)
{
    hiperf_stacks *stacks = file->stacks;
    if (stacks->nodes.count == 0 || sample->callchain.count)
        return;
    uint64_t id = pk_cursor_u64(&rest);
    uint64_t depth = PK_MIN(id >> INDEX_BITS, PK_STACK_DEPTH_LIMIT);
    hiperf_node_key key = {sample->stamp.pid, id & INDEX_MASK};
    stacks->chain.count = 0;
    while (key.index != 0 && stacks->chain.count < depth) {
        __auto_type row = pk_table_find(&stacks->nodes, &key);
        if (!row)
            break;
        bool in_kernel = row->node >> (ADDRESS_BITS + INDEX_BITS);
        pk_push(&stacks->chain, (row->node & ADDRESS_MASK) | (in_kernel ? ~ADDRESS_MASK : 0));
        key.index = row->node >> ADDRESS_BITS & INDEX_MASK;
    }
    sample->callchain = PK_ARRAY_OF(&stacks->chain);
}

void hiperf_clear(hiperf_stacks *stacks)
{
    pk_table_clear(&stacks->nodes);
    pk_vector_clear(&stacks->chain);
}
