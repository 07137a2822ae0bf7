/* The text of a source file, line by line. */
#ifndef PROFKIT_SOURCE_TEXT_H
#define PROFKIT_SOURCE_TEXT_H

#include "base/text.h"

#include <profkit/report.h>

/* A zeroed one has no lines. */
typedef struct source_text {
    char *content;
    pk_indexes starts;
    time_t modified;
} source_text;

/* Looks in each folder for ever shorter ends of the path, and then at the path itself. */
bool source_text_read(source_text *text, const char *path, pk_array folders);
void source_text_clear(source_text *text);

/* With spaces for tabs, and cut if it is very long. It lives in `scratch`; NULL past the end. */
const char *source_text_line(const source_text *text, uint64_t number, pk_scratch *scratch);

/* Whether it was saved after the module's file was built, or after the recording began. */
bool source_text_is_newer(const source_text *text, const pk_report *report,
                          const pk_module *module);

/* When the recording of a module began, or 0. */
time_t module_recorded_at(const pk_report *report, const pk_module *module);

#endif
