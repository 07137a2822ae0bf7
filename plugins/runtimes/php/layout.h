/* Where PHP keeps things. tools/php-layout derives or checks each number, from PHP's headers. */
#ifndef PROFKIT_PHP_LAYOUT_H
#define PROFKIT_PHP_LAYOUT_H

#include <profkit/runtime.h>

/* The same in every known version. */
enum {
    /* HashTable */
    TABLE_BUCKETS = 16,
    TABLE_USED = 24,
    /* zend_module_entry */
    MODULE_API = 4,
    MODULE_DEBUG = 8,
    MODULE_ZTS = 9,
    MODULE_VERSION = 88,
    /* zend_string */
    STRING_HASH = 8,
    STRING_LENGTH = 16,
    STRING_TEXT = 24,
    /* zend_execute_data */
    FRAME_OPLINE = 0,
    FRAME_FUNCTION = 24,
    FRAME_FLAGS = 40,
    FRAME_CALLER = 48,
    FRAME_IS_TOP = 1 << 17, /* a flag: C code has called it */
    /* zend_function */
    FUNCTION_TYPE = 0,
    FUNCTION_NAME = 8,
    FUNCTION_CLASS = 16,
    FUNCTION_IS_INTERNAL = 1, /* a type: it is written in C */
    /* zend_class_entry */
    CLASS_NAME = 8,
    /* zend_op, which is one instruction */
    OPLINE_LINE = 24,
    OPLINE_SIZE = 32
};

struct layout {
    uint32_t api;           /* ZEND_MODULE_API_NO, which changes with each minor version */
    uint16_t current_frame; /* in zend_executor_globals; the rest are in zend_op_array */
    uint16_t opline_count;
    uint16_t oplines;
    uint16_t file;
    uint16_t first_line;
    uint16_t last_line;
};

/* Leaves `*layout` NULL if PHP has not started yet. Fails for an unknown version or build. */
pk_error *find_layout(const pk_process *process, const struct layout **layout);

/* The number of `size` bytes that is in the process now, or 0. */
static inline uint64_t read_number(const pk_process *process, uint64_t address, uint32_t size)
{
    uint64_t number = 0;
    return process->read(process, address, &number, size) == size ? number : 0;
}

#endif
