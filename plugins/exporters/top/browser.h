/* Where the user is and what they have chosen, and how keys change that. */
#ifndef PROFKIT_TOP_BROWSER_H
#define PROFKIT_TOP_BROWSER_H

#include "rows.h"

enum screen_kind {
    FUNCTIONS,
    CALLS,
    ANNOTATION,
    PROCESSES,
    THREADS,
    HELP
};

/* A screen that was opened. Going back shows it as it was left. */
struct place {
    enum screen_kind screen;
    struct function_key function;
    uint32_t cursor;
    uint32_t first_shown;
    struct subject selected;
    char search[64];
};

/* Set the host and `is_live`, and zero the rest. */
struct browser {
    const pk_host *host;
    bool is_live;
    const pk_report *report; /* NULL until there is one */
    double seconds;          /* if it is live, what its weights are a rate of */
    struct choice choice;
    enum order order;
    struct tally tally;
    struct place place;
    PK_VECTOR(struct place) earlier_places;
    struct rows rows;
    uint32_t page_size; /* the rows that the screen has room for */
    bool is_typing;
    bool is_paused;
    bool has_quit;
    pk_scratch message;
};

/* The report must last until the next call. */
void browser_show(struct browser *browser, const pk_report *report, double seconds);

void browser_press(struct browser *browser, int key);

void browser_deinit(struct browser *browser);

#endif
