/* Source files: their names, and if the user asks, the text around the lines that have samples. */
#ifndef HTML_SOURCES_H
#define HTML_SOURCES_H

#include "base/table.h"
#include "payload.h"

#include <profkit/host.h>
#include <profkit/report.h>

typedef struct source_file {
    const char *key; /* its path, interned by the report */
    pk_indexes lines;
    const pk_module *module; /* one that was built from it */
} source_file;

/* A zeroed set is empty. */
typedef struct source_set {
    PK_TABLE(source_file) files;
} source_set;

void sources_clear(source_set *set);

/* Yields the file's number. */
uint32_t sources_add_file(source_set *set, const char *path);
void sources_want_line(source_set *set, uint32_t file, uint32_t line, const pk_module *module);

/* Adds "files", as the options `source` and `source-dir` say. */
void sources_export(source_set *set, const pk_host *host, const pk_report *report, payload *out);

#endif
