/* Where the text goes, and how its figures are written. */
#ifndef TEXT_PAGE_H
#define TEXT_PAGE_H

#include "base/short_name.h"

#include <profkit/host.h>
#include <profkit/report.h>

enum style {
    PLAIN,
    BOLD,
    DIM,
    RED,
    YELLOW,
    GREEN,
    CYAN
};

struct text_pair {
    const char *key;
    const char *text;
};

struct page {
    const pk_report *report;
    FILE *stream;
    bool terminal;
    bool colour;
    size_t columns;     /* 0 if lines may be of any length */
    uint32_t row_limit; /* of each table; 0 for none */
    bool has_text;
    bool lacks_threads;                      /* as folded stacks do */
    PK_TABLE(struct text_pair) module_names; /* by path */
    bool has_full_names;
    pk_short_names names; /* empty with full names */
    pk_scratch scratch;
};

void page_style(const struct page *page, enum style style);

/* An empty line, unless the page is still empty. */
void page_gap(struct page *page);

/* One line, made printable and wrapped at spaces, with later lines under column `indent`. */
PK_PRINTF(4, 5)
void page_line(struct page *page, enum style style, size_t indent, const char *format, ...);

/* A weight in its event's unit: "1.23 s", "4,096", "2.50 Joules". */
pk_short_text amount_text(const pk_event *event, double weight);

/* "12.34%" */
pk_short_text share_text(double part, double whole);

/* A metric's value, with "~" before one from few samples; "n/a" or "-" if there is none. */
pk_short_text ratio_text(const pk_metric *metric, const pk_ratio *ratio);

/* Own code stands out from that of libraries. `function` may be PK_NONE. */
enum style style_of_function(const struct page *page, uint32_t function);

/* A figure of a diff, and its change. */
pk_short_text diff_value_text(const struct page *page, const pk_event *event, double value);
pk_short_text difference_text(const struct page *page, const pk_event *event,
                              const pk_change *change);

static inline bool page_has_flag(const struct page *page, enum pk_view_flags flag)
{
    return page->report->view->flags & flag;
}

#endif
