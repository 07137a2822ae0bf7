/* The rows of each screen, as text. */
#ifndef PROFKIT_TOP_ROWS_H
#define PROFKIT_TOP_ROWS_H

#include "tally.h"
#include "terminal.h"

/* What Enter acts on, and what the cursor stays on when rows move. It has no padding. */
struct subject {
    struct function_key function;
    int32_t pid;
    int32_t tid;
    uint64_t address; /* of an instruction; among calls, 1 for a callee */
};

struct row {
    struct subject subject;
    uint64_t target; /* of a jump */
    const char *figures;
    const char *text;
    enum style style;
};

/* A zeroed list is empty. */
struct rows {
    const char *heading;
    PK_VECTOR(struct row) list;
    uint32_t hottest;
    pk_arena arena;
};

enum order {
    BY_SELF,
    BY_TOTAL,
    BY_NAME,
    BY_MODULE,
    ORDER_COUNT
};

/* The row's texts are copied, and made printable. */
void rows_add(struct rows *rows, struct row row);
void rows_clear(struct rows *rows);

/* "12.34%" */
pk_short_text rows_share(uint64_t part, uint64_t whole);

/* Those whose name or module has the text `search`, in any case. */
void rows_of_functions(struct rows *rows, const struct tally *tally, enum order order,
                       const char *search);
void rows_of_calls(struct rows *rows, const struct tally *tally, struct function_key function);

/* The processes, or the threads of the chosen process. The first row stands for all. */
void rows_of_tasks(struct rows *rows, const pk_report *report, const struct choice *choice,
                   bool threads, const char *search);

void rows_of_help(struct rows *rows, const pk_report *report);

#endif
