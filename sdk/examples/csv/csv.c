/* An example exporter. It writes the report's items as comma-separated values. */
#include <inttypes.h>
#include <profkit/plugin.h>

static const pk_option OPTIONS[] = {
    {.name = "header",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Begin with titles"},
};

/* Names are arbitrary bytes from the profiled program. */
static void write_text(FILE *stream, const char *text, const char *suffix)
{
    /* A spreadsheet would run a cell that begins with one of these as a formula. */
    fputs(*text && strchr("=+-@", *text) ? "\"'" : "\"", stream);
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next < ' ' || *next > '~')
            fprintf(stream, "\\x%02x", *next);
        else
            fprintf(stream, *next == '"' ? "\"%c" : "%c", *next);
    }
    fprintf(stream, "%s\"", suffix);
}

static void write_key(FILE *stream, const pk_item *item, uint32_t key)
{
    char line[16];
    switch (key) {
    case PK_KEY_COMM:
        write_text(stream, item->comm, "");
        break;
    case PK_KEY_DSO:
    case PK_KEY_FROM_DSO:
        write_text(stream, key == PK_KEY_DSO ? item->dso : item->from_dso, "");
        break;
    case PK_KEY_FUNC:
    case PK_KEY_FROM_FUNC:
        write_text(stream, key == PK_KEY_FUNC ? item->func : item->from_func, "");
        break;
    case PK_KEY_PID:
    case PK_KEY_TID:
    case PK_KEY_CPU:
        fprintf(stream, "%d",
                key == PK_KEY_PID   ? item->pid
                : key == PK_KEY_TID ? item->tid
                                    : item->cpu);
        break;
    case PK_KEY_ADDR:
        fprintf(stream, "0x%" PRIx64, item->addr);
        break;
#if PK_ABI >= 2
    case PK_KEY_TIME:
        fprintf(stream, "%" PRIu64, item->time);
        break;
#endif
    case PK_KEY_SRCLINE:
        snprintf(line, sizeof line, ":%u", item->line);
        if (item->file)
            write_text(stream, item->file, line);
        break;
    default: /* a key of a later release */
        break;
    }
}

static void write_titles(FILE *stream, const pk_report *report)
{
    for (uint32_t i = 0; i < report->view->keys.count; i++)
        fprintf(stream, "%s,", PK_ROW(pk_sort_key, report->view->keys, i)->name);
    fputs("event,samples,self,inclusive\n", stream);
}

/* One line for each event that the item has a part in: events are never added together. */
static void write_item(FILE *stream, const pk_report *report, const pk_item *item)
{
    for (uint32_t i = 0; i < report->shown_events.count; i++) {
        uint32_t index = *PK_ROW(uint32_t, report->shown_events, i);
        const pk_event *event = pk_report_event(report, index);
        const pk_cell *cell = pk_item_cell(item, index);
        if (!cell->inclusive_samples)
            continue;
        for (uint32_t key = 0; key < report->view->keys.count; key++) {
            write_key(stream, item, PK_ROW(pk_sort_key, report->view->keys, key)->key);
            putc(',', stream);
        }
        write_text(stream, event->name, event->flags & PK_EVENT_SIMULATED ? " (simulated)" : "");
        fprintf(stream, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", cell->samples, cell->self,
                cell->inclusive);
    }
}

/* The plugin has no `create`, so `self` is the host. The host checks the stream for errors. */
static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    FILE *stream = host->output(host)->stream;
    if (pk_option_integer(host, "header"))
        write_titles(stream, report);
    for (uint32_t i = 0; i < report->items.count; i++)
        write_item(stream, report, PK_ROW(pk_item, report->items, i));
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_KEYS_ONLY,
    .suffix = ".csv",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "csv",
    .summary = "Report items as comma-separated values",
    .options = PK_ARRAY(OPTIONS),
    .exporter = &EXPORTER,
};
