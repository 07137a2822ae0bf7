/* The tables of one thread, which hold only what its samples use. Rows refer to others by index. */
#ifndef PROFKIT_FIREFOX_TABLES_H
#define PROFKIT_FIREFOX_TABLES_H

#include "base/table.h"

#include <profkit/report.h>

struct func {
    struct {
        uint32_t name; /* a string */
        uint32_t resource;
    } key;
    uint32_t file; /* a string; these two are PK_NONE if unknown */
    uint32_t line;
};

struct resource {
    uint32_t key; /* its module, and so its lib */
    uint32_t name;
};

/* An inlined function has a frame of its own. */
struct frame {
    uint32_t key; /* its index in pk_report.lines */
    uint32_t func;
    uint32_t line;
    uint32_t inline_depth;
    uint32_t category;
};

struct stack {
    struct {
        uint32_t prefix;
        uint32_t frame;
    } key;
    uint32_t category;
};

/* Set the report, and zero the rest. */
struct tables {
    const pk_report *report;
    PK_TABLE(struct string { const char *key; }) strings;
    PK_TABLE(struct resource) resources;
    PK_TABLE(struct func) funcs;
    PK_TABLE(struct frame) frames;
    PK_TABLE(struct stack) stacks;
    PK_TABLE(struct {
        uint32_t key;
        uint32_t stack;
    }) nodes;
};

/* These return the index of a row, which they add if it is new. Equal texts have equal pointers. */
uint32_t tables_string(struct tables *tables, const char *text);
uint32_t tables_stack(struct tables *tables, uint32_t node);

void tables_deinit(struct tables *tables);

#endif
