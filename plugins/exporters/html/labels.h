/*
 * The page's functions and libraries. To the page a function is a name in a library, wherever it
 * was compiled or inlined. A frame's label is its function, and whether it was inlined there.
 */
#ifndef HTML_LABELS_H
#define HTML_LABELS_H

#include "base/pool.h"
#include "payload.h"

#include <profkit/report.h>

/* The functions that the exporter makes up. */
enum {
    FUNCTION_ROOT,
    FUNCTION_FOLDED
};

typedef struct label_set {
    const pk_report *report;
    bool ignores_libraries; /* in a diff that joins by name alone */
    PK_TABLE(struct {
        const char *key;
        uint32_t kind; /* enum pk_module_kind */
    }) libraries;
    PK_TABLE(struct {
        struct function_key {
            const char *name;
            const char *library;
        } key;
        uint32_t library;
        bool is_own;
        bool compiled; /* it was also seen other than inlined */
    }) functions;
    pk_pool library_names;
    uint32_t *by_report_function; /* PK_NONE until it is asked for */
    bool *is_runtime_module;      /* by the report's module: it has a language's functions */
} label_set;

void labels_init(label_set *labels, const pk_report *report);
void labels_deinit(label_set *labels);

/* The label of one of the report's functions. Only those that were asked for are exported. */
uint32_t labels_find(label_set *labels, uint32_t report_function);

void labels_export(const label_set *labels, payload *out);

static inline uint32_t label_make(uint32_t function, bool inlined)
{
    return function << 1 | inlined;
}

static inline uint32_t label_function(uint32_t label)
{
    return label >> 1;
}

#endif
