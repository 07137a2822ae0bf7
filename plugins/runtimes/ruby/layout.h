/* Where Ruby keeps things. tools/ruby-layout derives the rows, and reads this file to check it. */
#ifndef PROFKIT_RUBY_LAYOUT_H
#define PROFKIT_RUBY_LAYOUT_H

#include <profkit/runtime.h>

/* The same in every known version. */
enum {
    /* The first word of an object */
    TYPE_MASK = 0x1f,
    TYPE_CLASS = 0x02,
    TYPE_MODULE = 0x03,
    TYPE_STRING = 0x05,
    TYPE_ARRAY = 0x07,
    TYPE_MEMO = 0x1a, /* an object of the VM's own, with a further type */
    MEMO_SHIFT = 12,
    MEMO_MASK = 0x0f,
    MEMO_SPECIALS = 2,
    MEMO_METHOD = 6,
    MEMO_ISEQ = 7,
    /* RString */
    STRING_IS_ON_HEAP = 1 << 13,
    STRING_LENGTH = 16,
    STRING_POINTER = 24,
    /* RArray */
    ARRAY_IS_EMBEDDED = 1 << 13,
    ARRAY_ELEMENTS = 16,
    ARRAY_POINTER = 32,
    /* RClass and st_table, where `class_variables` is used */
    CLASS_EXTENSION = 24,
    TABLE_END = 40,
    TABLE_ENTRIES = 48,
    ENTRY_KEY = 8,
    ENTRY_VALUE = 16,
    ENTRY_SIZE = 24,
    /* rb_execution_context_t, of which each fiber has one */
    CONTEXT_STACK = 0,
    CONTEXT_STACK_SIZE = 8,
    CONTEXT_FRAME = 16,
    /* rb_control_frame_t */
    FRAME_PC = 0,
    FRAME_ISEQ = 16,
    FRAME_ENV = 32,
    /* An environment, whose address is that of its last word */
    ENV_ENTRY = -16,
    ENV_PARENT = -8,
    ENV_PARENT_TAG = 3,
    ENV_FLAGS = 0,
    KIND_MASK = 0x7fff0001,
    KIND_METHOD = 0x11110001,
    KIND_C_FUNCTION = 0x55550001,
    KIND_DUMMY = 0x79990001,
    IS_LOCAL = 0x02,          /* it has no parent */
    IS_FINISH = 0x20,         /* C code has called it */
    IS_DEFINED_METHOD = 0x40, /* a block that define_method has made a method */
    IS_C_FRAME = 0x80,
    /* vm_svar, which takes the place of a method entry once $~ or $_ is set */
    SPECIALS_ENTRY = 8,
    /* rb_method_entry_t */
    METHOD_ID = 24,
    METHOD_OWNER = 32,
    /* rb_iseq_t, its body, and the body's location */
    ISEQ_BODY = 16,
    BODY_SIZE = 4,
    BODY_CODE = 8,
    LOCATION_PATH = 0,
    LOCATION_BASE_LABEL = 8,
    LOCATION_LABEL = 16,
    LOCATION_FIRST_LINE = 24,
    /* The body's iseq_insn_info, and its succ_index_table */
    LINES_COUNT = 16,
    LINES_INDEX = 24,
    LINE_SIZE = 12,
    DIRECT_RANKS = 54,
    FIRST_BLOCK = 48,
    BLOCK_SIZE = 80,
    BLOCK_WORDS = 16,
    BLOCK_BITS = 512
};

struct layout {
    uint8_t major;
    uint8_t minor;
    uint8_t embedded_text;   /* in a short string */
    uint8_t singleton_bit;   /* in the first word of a class */
    uint8_t class_variables; /* in a class's extension; used if `class_path` is 0 */
    uint8_t class_path;      /* in a class, as is the next */
    uint8_t class_attached;
    uint8_t location;   /* in the body of an instruction sequence */
    uint8_t line_shift; /* 1 if the first line is a Ruby integer */
    uint8_t lines;      /* in the body */
    uint8_t frame_size;
};

/* Leaves `*layout` NULL if the process cannot be read yet. Fails for an unknown version or build.
 */
pk_error *find_layout(const pk_process *process, const struct layout **layout);

#endif
