/* A perf map: lines of "START SIZE name" in hexadecimal, with no times. The newest line wins. */
#ifndef PROFKIT_SYMBOLIZERS_JIT_PERFMAP_H
#define PROFKIT_SYMBOLIZERS_JIT_PERFMAP_H

#include "naming.h"

typedef struct perfmap_faults {
    uint32_t ambiguous; /* answered questions whose address has had another name too */
    uint64_t bad_lines;
    uint64_t first_bad_line;
} perfmap_faults;

/* Answers the open questions. After an error, it has answered from the lines before it. */
pk_error *perfmap_answer(int fd, naming *questions, perfmap_faults *faults);

#endif
