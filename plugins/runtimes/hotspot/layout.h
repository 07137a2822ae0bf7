/* Where the VM keeps things. It publishes that for debuggers, in gHotSpotVMStructs. */
#ifndef HOTSPOT_LAYOUT_H
#define HOTSPOT_LAYOUT_H

#include "memory.h"

struct layout {
    uint32_t version; /* 17, 21 or 25 */

    /* Static members. */
    struct field major_version, release, call_stub_return;
    struct field heaps, code_low, code_high, interpreter;

    struct field array_length, array_data;
    struct field heap_memory, heap_segment_map, heap_segment_shift, space_start, space_end;
    struct field block_used;
    struct field queue_buffer, queue_end, codelet_size, codelet_name;

    struct field blob_name, blob_size, frame_complete, frame_words;
    struct field method, compile_id, osr_entry, stub_offset, exception_offset, original_pc;
    struct field pcs_offset;
    /* In 17 and 21 these are addresses. Later they are offsets. */
    struct field code_start, code_end, verified_entry, deopt_handler, deopt_mh_handler, scopes;
    struct field metadata_offset, dependencies_offset;                              /* 17 and 21 */
    struct field immutable, immutable_size, mutable, mutable_size, relocation_size; /* later */
    struct field pc_offset, pc_scope;

    struct field const_method;
    struct field constants, const_method_words, method_flags, bytecode_size, name_index;
    struct field pool_holder, pool_length, file_index, class_name, symbol_length, symbol_body;

    struct {
        uint64_t block, blob, codelet, pc_desc, const_method, pool;
    } sizes;
};

/* Whether the VM has got as far as making code. Before that, its tables may be unfinished. */
bool vm_has_started(const pk_process *process);

/* Fails for a version that is not known, or if a member is missing. */
pk_error *layout_read(const pk_process *process, struct layout *layout);

#endif
