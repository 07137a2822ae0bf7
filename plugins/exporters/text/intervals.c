#include "intervals.h"

#include "sections.h"

static const char *keep(struct intervals *intervals, const char *text)
{
    return pk_arena_text(&intervals->texts, text, strlen(text));
}

static void define(struct intervals *intervals, const pk_event_record *record)
{
    pk_fill(&intervals->events, record->event + 1);
    intervals->events.rows[record->event] = (pk_event){
        .name = keep(intervals, record->name),
        .unit = keep(intervals, record->unit && *record->unit ? record->unit : "count"),
        .scale = record->scale > 0 ? record->scale : 1,
        .flags = record->header.flags,
    };
}

static void show(struct intervals *intervals, struct page *page, const pk_count_record *count)
{
    const pk_record *header = &count->header;
    const pk_event *event = &intervals->events.rows[count->event];
    bool counted = count->running || !count->enabled;
    PK_AUTO_VECTOR pk_scratch line = {0};
    pk_text_append(&line, "%9.3f s %18s  %s", (double)count->end / 1e9,
                   counted ? amount_text(event, (double)count->value).text : "not counted",
                   event->name);
    pk_short_text scope = scope_text(count->comm, header->pid, header->tid, header->cpu);
    if (*scope.text)
        pk_text_append(&line, "  %s", scope.text);
    if (counted && count->value != count->raw)
        pk_text_append(&line, "  (scaled from %s of the time)",
                       share_text((double)count->running, (double)count->enabled).text);
    page_line(page, PLAIN, 0, "%s", line.rows);
    intervals->shown = true;
}

void intervals_take(struct intervals *intervals, struct page *page, pk_array batch)
{
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind == PK_RECORD_SOURCE)
            intervals->live = record->flags & PK_SOURCE_LIVE;
        else if (record->kind == PK_RECORD_EVENT && intervals->live)
            define(intervals, (const pk_event_record *)record);
        else if (record->kind == PK_RECORD_COUNT && record->flags & PK_COUNT_INTERVAL &&
                 intervals->live)
            show(intervals, page, (const pk_count_record *)record);
    }
    if (intervals->shown)
        fflush(page->stream);
}

void intervals_deinit(struct intervals *intervals)
{
    pk_vector_clear(&intervals->events);
    pk_arena_clear(&intervals->texts);
}
