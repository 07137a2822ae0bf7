#include "sections.h"

#include "export/events.h"

enum {
    INDENT = 4
};

static const char *name_of(const struct page *page, uint32_t function)
{
    return pk_short_name(&page->names, pk_report_function(page->report, function)->name);
}

static void shorten_names(struct page *page)
{
    const pk_report *report = page->report;
    PK_EACH_ROW (pk_cause, cause, report->causes) {
        pk_short_names_add(&page->names, pk_report_function(report, cause->function)->name);
        PK_EACH_ROW (pk_cause_part, part, cause->parts)
            if (part->function != PK_NONE)
                pk_short_names_add(&page->names, pk_report_function(report, part->function)->name);
        PK_EACH_ROW (uint32_t, caller, cause->callers)
            pk_short_names_add(&page->names, pk_report_function(report, *caller)->name);
    }
    pk_short_names_make(&page->names);
}

static bool grew(const pk_change *change)
{
    return change->after > change->before;
}

static void print_part(struct page *page, const pk_event *event, const pk_cause_part *part)
{
    const pk_change *change = &part->change;
    const char *words = part->function == PK_NONE               ? "in its own code"
                        : change->flags & PK_CHANGE_ONLY_AFTER  ? "newly calls "
                        : change->flags & PK_CHANGE_ONLY_BEFORE ? "no longer calls "
                                                                : "in calls of ";
    page_line(page, PLAIN, 2 * INDENT, "%*s%s%s: %s", INDENT, "", words,
              part->function == PK_NONE ? "" : name_of(page, part->function),
              difference_text(page, event, change).text);
}

static void print_cause(struct page *page, const pk_event *event, const pk_cause *cause)
{
    const pk_change *change = &cause->change;
    page_line(page, grew(change) ? RED : GREEN, INDENT, "  %s: %s (%s to %s), %.0f%% of the %s",
              name_of(page, cause->function), difference_text(page, event, change).text,
              diff_value_text(page, event, change->before).text,
              diff_value_text(page, event, change->after).text, 100 * cause->share,
              grew(change) ? "growth" : "saving");
    PK_EACH_ROW (pk_cause_part, part, cause->parts)
        print_part(page, event, part);
    if (cause->flags & PK_CAUSE_EVEN)
        page_line(page, PLAIN, 2 * INDENT,
                  "%*sall its parts changed alike, as when it gets %s calls or data", INDENT, "",
                  grew(change) ? "more" : "fewer");
    PK_AUTO_VECTOR pk_scratch path = {0};
    PK_EACH_ROW (uint32_t, caller, cause->callers)
        pk_text_append(&path, "%s%s", path.count ? " <- " : "", name_of(page, *caller));
    if (path.count)
        page_line(page, DIM, 2 * INDENT, "%*scalled by %s", INDENT, "", path.rows);
}

void print_causes(struct page *page)
{
    const pk_report *report = page->report;
    if (page_has_flag(page, PK_VIEW_BRANCH))
        return;
    if (!page->has_full_names)
        shorten_names(page);
    page_gap(page);
    if (!report->causes.count)
        page_line(page, BOLD, 0, "%s", export_verdict(report));
    for (int grows = 1; grows >= 0; grows--) {
        uint32_t last = PK_NONE;
        PK_EACH_ROW (pk_cause, cause, report->causes) {
            const pk_event *event = pk_report_event(
                report, PK_ROW(pk_comparison, report->comparisons, cause->comparison)->before);
            if (grew(&cause->change) != grows)
                continue;
            if (cause->comparison != last) {
                page_gap(page);
                page_line(page, BOLD, 0, "What %s, in %s:", grows ? "grew" : "shrank", event->name);
            }
            last = cause->comparison;
            print_cause(page, event, cause);
        }
    }
}
