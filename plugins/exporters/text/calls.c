#include "sections.h"
#include "shorten.h"

#define FORK "+ "

enum {
    TREE_INDENT = 10,
    LEAST_NAME_COLUMNS = 20
};

struct tree {
    struct page *page;
    uint32_t event;
    const char *arrow;
};

static uint64_t weight_of(const struct tree *tree, uint32_t call)
{
    return *PK_ROW(uint64_t, PK_ROW(pk_call, tree->page->report->calls, call)->weights,
                   tree->event);
}

static bool is_shown(const struct tree *tree, uint32_t call)
{
    const pk_report *report = tree->page->report;
    double least =
        report->view->call_limit_percent / 100 * (double)pk_report_event(report, tree->event)->base;
    return weight_of(tree, call) && (double)weight_of(tree, call) >= least;
}

static void print_call(const struct tree *tree, const pk_call *call, uint64_t weight, int depth,
                       bool forks)
{
    struct page *page = tree->page;
    const pk_event *event = pk_report_event(page->report, tree->event);
    const pk_function *function = pk_report_function(page->report, call->function);
    page_style(page, DIM);
    int used = fprintf(page->stream, "%*s%7s %*s%s%s ", TREE_INDENT, "",
                       share_text((double)weight, (double)event->base).text,
                       (int)strlen(FORK) * depth, "", forks ? FORK : "", tree->arrow);
    page_style(page, PLAIN);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *name =
        pk_text_printable(pk_short_name(&page->names, function->name), &page->scratch);
    if (page->columns) {
        size_t room = page->columns > (size_t)used ? page->columns - (size_t)used : 0;
        name = shorten(name, PK_MAX(room, LEAST_NAME_COLUMNS), &scratch);
    }
    fprintf(page->stream, "%s\n", name);
}

/* Only a fork indents, so that a long plain chain stays readable. */
static void print_siblings(const struct tree *tree, uint32_t first, int depth)
{
    pk_array calls = tree->page->report->calls;
    int shown = 0;
    for (uint32_t call = first; call != PK_NONE; call = PK_ROW(pk_call, calls, call)->next_sibling)
        shown += is_shown(tree, call);
    for (uint32_t index = first; index != PK_NONE;) {
        const pk_call *call = PK_ROW(pk_call, calls, index);
        if (is_shown(tree, index)) {
            print_call(tree, call, weight_of(tree, index), depth, shown > 1);
            print_siblings(tree, call->first_child, depth + (shown > 1));
        }
        index = call->next_sibling;
    }
}

void print_calls(struct page *page, const pk_item *item, uint32_t event)
{
    print_siblings(&(struct tree){page, event, "<-"}, item->callers, 0);
    print_siblings(&(struct tree){page, event, "->"}, item->callees, 0);
}
