/* An exporter's output: a staged file, or a pipe or device that is written directly. */
#ifndef CORE_PIPELINE_OUTPUT_H
#define CORE_PIPELINE_OUTPUT_H

#include "pipeline/staged_file.h"

#include <profkit/host.h>

struct output {
    pk_output shared;
    uint32_t exporter_flags;
    struct staged_file file; /* its destination lies past any symbolic link */
    bool is_committed;
    int write_error; /* an errno value, or 0 */
};

pk_error *output_open(const char *path, uint32_t exporter_flags, struct output **result);

/* Call it right after the exporter has written, while errno still tells why a write failed. */
pk_error *output_check(struct output *output);

/* Gives a recording its name while it is still being written. */
pk_error *output_publish(struct output *output);

/* Closes it and gives it its name. */
pk_error *output_commit(struct output *output);

/* Unless it was committed, what it was to replace stays. */
void output_destroy(struct output *output);

#endif
