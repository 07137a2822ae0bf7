/*
 * An exporter's file. It is written under a hidden name and renamed when it is whole, so a failed
 * run leaves an earlier file as it was. Pipes and devices are written directly.
 */
#ifndef CORE_PIPELINE_OUTPUT_H
#define CORE_PIPELINE_OUTPUT_H

#include <profkit/host.h>
#include <stdbool.h>

struct output {
    pk_output shared;
    uint32_t exporter_flags;
    char *destination; /* the file that it becomes, past any symbolic link; NULL if direct */
    char *temporary;   /* NULL once it has its name */
    int write_error;   /* an errno value, or 0 */
};

pk_error *output_open(const char *path, uint32_t exporter_flags, struct output **result);

/* Makes the folders above a path. */
pk_error *output_make_folders(const char *path);

/* Call it right after the exporter has written, while errno still tells why a write failed. */
pk_error *output_check(struct output *output);

/* Gives a recording its name while it is still being written. */
pk_error *output_publish(struct output *output);

/* Closes it and gives it its name. */
pk_error *output_commit(struct output *output);

/* Removes the file unless it has its name. */
void output_destroy(struct output *output);

/* Whether two paths lead to one file, which need not exist. */
bool output_same_file(const char *a, const char *b);

#endif
