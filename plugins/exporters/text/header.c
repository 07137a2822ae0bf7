#include "sections.h"

#define SPECIAL_IN_SHELL " \t\n!\"#$&'()*;<>?[\\]^`{|}~"

enum {
    LABEL_COLUMNS = 10,
    FACT_LINES = 3 /* so that a long command does not push the table off a terminal */
};

static void print_fact(struct page *page, const char *label, const char *text)
{
    if (text && *text)
        page_line(page, PLAIN, LABEL_COLUMNS, "%-*s%s", LABEL_COLUMNS, label, text);
}

static const char *command_text(const pk_source *source, pk_scratch *text)
{
    text->count = 0;
    PK_EACH_ROW (const char *, argument, source->command) {
        bool is_word = **argument && !strpbrk(*argument, SPECIAL_IN_SHELL);
        /* Some recorders give the whole command as one argument. */
        const char *quote = is_word || source->command.count == 1 ? "" : "'";
        pk_text_append(text, "%s%s", text->count ? " " : "", quote);
        for (const char *next = *argument; *next; next++) {
            if (*next == *quote)
                pk_text_append(text, "'\\'");
            pk_push(text, *next);
        }
        pk_text_append(text, "%s", quote);
    }
    return text->count ? text->rows : NULL;
}

static const char *machine_text(const pk_source *source, pk_scratch *text)
{
    static const struct {
        const char *key;
        const char *before;
        const char *after;
    } parts[] = {
        {"host", "", ""}, {"os", "Linux ", ""},  {"arch", "", ""},
        {"cpu", "", ""},  {"cpus", "", " CPUs"},
    };
    text->count = 0;
    for (size_t i = 0; i < PK_COUNT_OF(parts); i++) {
        const char *value = pk_source_property(source, parts[i].key);
        if (value && *value)
            pk_text_append(text, "%s%s%s%s", text->count ? ", " : "", parts[i].before, value,
                           parts[i].after);
    }
    return text->count ? text->rows : NULL;
}

static const char *labels_text(const pk_source *source, pk_scratch *text)
{
    text->count = 0;
    PK_EACH_ROW (pk_property, property, source->properties)
        if (property->flags & PK_PROPERTY_LABEL)
            pk_text_append(text, "%s%s=%s", text->count ? ", " : "", property->key,
                           property->value);
    return text->count ? text->rows : NULL;
}

static const char *sampler_text(const pk_source *source, pk_scratch *text)
{
    const char *name = pk_source_property(source, "sampler");
    const char *reason = pk_source_property(source, "sampler-reason");
    text->count = 0;
    if (name)
        pk_text_append(text, "%s%s%s", name, reason ? ": " : "", reason ? reason : "");
    return name ? text->rows : NULL;
}

/* Prints a fact of the first source of a side, and says if others differ. */
static void print_shared_fact(struct page *page, uint32_t side, const char *label,
                              const char *(*describe)(const pk_source *, pk_scratch *))
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_FREE char *first = NULL;
    bool differ = false;
    PK_EACH_ROW (pk_source, source, page->report->sources) {
        const char *text = source->side == side ? describe(source, &scratch) : NULL;
        if (text && !first)
            first = pk_strdup(text);
        differ |= text && strcmp(text, first) != 0;
    }
    if (!first)
        return;
    const char *shown = pk_text_printable(first, &scratch);
    size_t room = page->columns && page->row_limit ? FACT_LINES * page->columns : SIZE_MAX;
    size_t length = pk_text_fitting(shown, room);
    PK_AUTO_FREE char *text = pk_format("%.*s%s%s", (int)length, shown, shown[length] ? "..." : "",
                                        differ ? " (and others)" : "");
    print_fact(page, label, text);
}

static void print_side(struct page *page, uint32_t side)
{
    const pk_source *first = NULL;
    uint32_t count = 0, recordings = 0;
    uint64_t duration = 0;
    PK_EACH_ROW (pk_source, source, page->report->sources) {
        if (source->side != side)
            continue;
        first = first ? first : source;
        count += !count || source->name != first->name;
        recordings += source->runs;
        duration += source->duration;
    }
    if (!first)
        return;

    PK_AUTO_VECTOR pk_scratch text = {0};
    pk_text_append(&text, "%s", first->name ? first->name : side ? "a run" : "");
    if (count > 1 && first->name)
        pk_text_append(&text, " and %s more", pk_grouped(count - 1).text);
    if (recordings > count && first->name)
        pk_text_append(&text, " (%s recordings)", pk_grouped(recordings).text);
    print_fact(page,
               side == PK_SIDE_BEFORE  ? "Before"
               : side == PK_SIDE_AFTER ? "After"
                                       : "File",
               text.rows);
    print_shared_fact(page, side, "Command", command_text);
    print_shared_fact(page, side, "Machine", machine_text);
    print_shared_fact(page, side, "Sampler", sampler_text);
    print_shared_fact(page, side, "Labels", labels_text);
    if (pk_source_property(first, "filtered"))
        print_fact(page, "Filtered", "this file has only the samples that passed an earlier view");
    print_fact(page, "PMU", pk_source_property(first, "pmu"));
    print_fact(page, "Caches", pk_source_property(first, "caches"));

    uint32_t runs = page->report->runs;
    const char *started = pk_source_property(first, "started");
    text.count = 0;
    pk_text_append(&text, "%s", pk_duration((double)duration / runs).text);
    if (runs > 1)
        pk_text_append(&text, ", the mean of %u runs", runs);
    if (started)
        pk_text_append(&text, ", from %s", started);
    print_fact(page, "Duration", duration ? text.rows : NULL);
}

void print_header(struct page *page)
{
    for (uint32_t side = PK_SIDE_NONE; side <= PK_SIDE_AFTER; side++)
        print_side(page, side);
    /* On a terminal they have just been shown; a file must keep them. */
    if (!page->terminal)
        PK_EACH_ROW (pk_note, note, page->report->notes)
            print_fact(page, note->level <= PK_LOG_WARNING ? "Warning" : "Note", note->text);
}

const char *event_caveats(const pk_event *event, pk_scratch *scratch)
{
    static const struct {
        uint32_t flag;
        const char *words;
    } caveats[] = {
        {PK_EVENT_SIMULATED, "simulated"},
        {PK_EVENT_APPROXIMATE, "approximate"},
        {PK_EVENT_DERIVED, "derived"},
        {PK_EVENT_USER_ONLY, "user code only"},
    };
    scratch->count = 0;
    if (event->source && strcmp(event->source, event->name) != 0)
        pk_text_append(scratch, " (%s", event->source);
    for (size_t i = 0; i < PK_COUNT_OF(caveats); i++)
        if (event->flags & caveats[i].flag)
            pk_text_append(scratch, "%s%s", scratch->count ? ", " : " (", caveats[i].words);
    if (event->flags & (PK_EVENT_APPROXIMATE | PK_EVENT_UNSUPPORTED) && event->description)
        pk_text_append(scratch, "%s%s", scratch->count ? ": " : " (", event->description);
    return pk_text_append(scratch, "%s", scratch->count ? ")" : "");
}

static void add_flaw(pk_scratch *text, const char *separator, uint64_t count, uint64_t of,
                     const char *flaw)
{
    if (count)
        pk_text_append(text, "%s%s %s (%s)", separator, pk_grouped(count).text, flaw,
                       share_text((double)count, (double)of).text);
    else
        pk_text_append(text, "%s0 %s", separator, flaw);
}

static void print_shown(struct page *page, const pk_event *event)
{
    const pk_shown *shown = &event->shown;
    PK_AUTO_VECTOR pk_scratch text = {0};
    pk_text_append(&text, "Passing the filters: %s (%s)",
                   amount_text(event, (double)shown->total).text,
                   share_text((double)shown->total, (double)event->total).text);
    if (!(event->flags & (PK_EVENT_EXACT | PK_EVENT_DERIVED))) {
        pk_text_append(&text, " in %s samples", pk_grouped(shown->samples).text);
        add_flaw(&text, "; ", shown->truncated, shown->samples, "truncated");
        add_flaw(&text, ", ", shown->unnamed, shown->samples, "unnamed");
    }
    page_line(page, BOLD, 2, "%s", text.rows);
}

static void print_parts(struct page *page, const pk_event *whole)
{
    PK_AUTO_VECTOR pk_scratch caveats = {0};
    PK_EACH_ROW (pk_event, part, page->report->events)
        if (part->flags & PK_EVENT_PART && part->side == whole->side && part->shown.total)
            page_line(page, PLAIN, 2, "Of that, %s%s: %s; --event %s shows where", part->name,
                      part->flags & PK_EVENT_APPROXIMATE ? event_caveats(part, &caveats) : "",
                      amount_text(part, (double)part->shown.total).text, part->name);
}

void print_event_summary(struct page *page, const pk_event *event)
{
    PK_AUTO_VECTOR pk_scratch caveats = {0};
    PK_AUTO_VECTOR pk_scratch text = {0};
    const char *side = event->side == PK_SIDE_BEFORE ? ", before" : event->side ? ", after" : "";
    pk_text_append(&text, "%s%s%s: ", event->name, event_caveats(event, &caveats), side);
    if (event->status == PK_NOT_SUPPORTED) {
        pk_text_append(&text, "not supported");
    } else if (!event->samples && !event->lost) {
        pk_text_append(&text, "no samples");
    } else if (event->flags & (PK_EVENT_EXACT | PK_EVENT_DERIVED)) {
        pk_text_append(&text, "%s", amount_text(event, (double)event->total).text);
    } else {
        pk_text_append(&text, "%s in %s samples", amount_text(event, (double)event->total).text,
                       pk_grouped(event->samples).text);
        add_flaw(&text, "; ", event->lost, event->samples + event->lost, "lost");
        add_flaw(&text, ", ", event->truncated, event->samples, "truncated");
        add_flaw(&text, ", ", event->unnamed, event->samples, "unnamed");
        if (event->joined)
            add_flaw(&text, ", ", event->joined, event->samples, "joined by a guess");
        if (event->throttled)
            pk_text_append(&text, ", throttled %s times", pk_grouped(event->throttled).text);
    }
    page_line(page, BOLD, 2, "%s", text.rows);
    if (!page_has_flag(page, PK_VIEW_BRANCH) &&
        (event->shown.samples < event->samples || event->shown.total < event->total))
        print_shown(page, event);
    if (strcmp(event->name, "off-cpu") == 0)
        print_parts(page, event);
}
