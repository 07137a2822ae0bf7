/* The fields that `perf script -F` can choose, as far as profkit has them. */
#ifndef PROFKIT_SCRIPT_FIELDS_H
#define PROFKIT_SCRIPT_FIELDS_H

#include <profkit/error.h>

enum field {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_TIME = 1 << 4,
    FIELD_PERIOD = 1 << 5,
    FIELD_EVENT = 1 << 6,
    FIELD_IP = 1 << 7,
    FIELD_SYM = 1 << 8,
    FIELD_SYMOFF = 1 << 9,
    FIELD_DSO = 1 << 10,
    FIELD_SRCLINE = 1 << 11,
    FIELD_TRACE = 1 << 12, /* the labels, such as the fields of a tracepoint */

    FIELDS_OF_FRAMES = FIELD_IP | FIELD_SYM | FIELD_DSO | FIELD_SRCLINE
};

/* Plain names replace the default fields. Those with + or - then add one, or take one away. */
pk_error *fields_parse(pk_array names, uint32_t *fields);

#endif
