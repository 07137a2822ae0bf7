/* Which CPython a process runs, and where that version keeps what a stack needs. */
#ifndef PLUGINS_RUNTIMES_PYTHON_LAYOUT_H
#define PLUGINS_RUNTIMES_PYTHON_LAYOUT_H

#include <profkit/runtime.h>
#include <stdbool.h>

/* Offsets, each in the struct that its name begins with. */
struct layout {
    uint16_t interpreters; /* in _PyRuntime: the newest, and in the next word the main one */
    uint16_t gil_holder;   /* in _PyRuntime up to 3.11, and later in an interpreter */
    uint16_t threads;      /* in an interpreter */
    uint16_t thread_next, thread_id, thread_frame;
    /* In 3.11 and 3.12 a thread leads to a record on the stack of its innermost evaluator. */
    uint16_t call_frame, call_caller;
    uint16_t frame_caller, frame_code, frame_instruction, frame_kind;
    uint16_t object_type;
    uint16_t code_name, code_file, code_first_line, code_lines, code_instructions;
    uint16_t frame_copy, code_copies; /* without a GIL, each thread runs its own copy of the code */
    uint16_t text_length, text_state, text_ascii;
    uint16_t bytes_length, bytes_data;
};

struct cpython {
    const pk_process *process;
    uint32_t minor; /* version; 0 while the process cannot be read */
    bool is_free_threaded;
    struct layout at;
    uint64_t runtime; /* the addresses of _PyRuntime and of three types */
    uint64_t code_type, text_type, bytes_type;
};

/* An error says why this version or build is unknown. */
pk_error *cpython_identify(const pk_process *process, struct cpython *python);

#endif
