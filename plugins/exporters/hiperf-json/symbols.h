/* The numbers by which hiperf's JSON names files and functions, in the order of their first use. */
#ifndef HIPERF_JSON_SYMBOLS_H
#define HIPERF_JSON_SYMBOLS_H

#include "base/table.h"

#include <profkit/report.h>

/* Set the report, and zero the rest. */
struct symbols {
    const pk_report *report;
    PK_TABLE(struct { const char *key; }) files;
    PK_TABLE(struct symbol {
        struct {
            const char *name;
            uintptr_t file;
        } key;
    })
    functions;
};

uint32_t symbol_of(struct symbols *symbols, const pk_function *function);

/* Writes the members symbolsFileList and SymbolMap. */
void symbols_write(const struct symbols *symbols, FILE *stream);

void symbols_clear(struct symbols *symbols);

#endif
