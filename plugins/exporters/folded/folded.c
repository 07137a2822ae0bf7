/* Folded stacks, for flame graphs: "comm;outermost;...;leaf WEIGHT". A diff has two weights. */
#include "base/pool.h"
#include "base/text.h"

#include <inttypes.h>
#include <profkit/plugin.h>

/* A stack of names. Stacks that differ only in addresses or threads fold into one. */
struct path {
    struct {
        uint32_t parent;
        uint32_t name;
    } key;
};

struct folded_line {
    struct {
        uint32_t comm;
        uint32_t path;
    } key;
    uint64_t weights[2];
};

struct folding {
    const pk_report *report;
    pk_pool names;
    PK_TABLE(struct path) paths;
    PK_TABLE(struct folded_line) lines;
    /* Each is the result + 1, or 0 until it is known. */
    uint32_t *name_of_function;
    uint32_t *name_of_thread;
    uint32_t *path_of_node;
    pk_indexes pending;
    pk_scratch scratch;
};

static uint32_t name_number(struct folding *folding, const char *name, uint32_t *known)
{
    if (*known)
        return *known - 1;
    PK_AUTO_FREE char *safe = pk_strdup(pk_text_printable(name, &folding->scratch));
    for (char *separator = safe; (separator = strchr(separator, ';'));)
        *separator = ':';
    uint32_t number = pk_pool_number(&folding->names, safe, strlen(safe));
    *known = number + 1;
    return number;
}

static uint32_t path_of(struct folding *folding, uint32_t stack)
{
    const pk_report *report = folding->report;
    uint32_t node = stack;
    for (; node != PK_NONE && !folding->path_of_node[node];
         node = pk_report_node(report, node)->parent)
        pk_push(&folding->pending, node);

    uint32_t path = node == PK_NONE ? PK_NONE : folding->path_of_node[node] - 1;
    while (folding->pending.count) {
        node = folding->pending.rows[--folding->pending.count];
        const pk_frame *frame = pk_report_frame(report, pk_report_node(report, node)->frame);
        for (uint32_t depth = frame->line_count; depth-- > 0;) {
            uint32_t function = pk_frame_line(report, frame, depth)->function;
            struct path longer = {
                {path, name_number(folding, pk_report_function(report, function)->name,
                                   &folding->name_of_function[function])}};
            path = pk_table_intern(&folding->paths, &longer.key, NULL);
        }
        folding->path_of_node[node] = path + 1;
    }
    return path;
}

/* PK_NONE if an imported profile names no thread, so that its stacks come out as they went in. */
static uint32_t comm_of(struct folding *folding, const pk_weight *weight)
{
    const pk_thread *thread = pk_report_thread(folding->report, weight->thread);
    if (thread->flags & PK_THREAD_ABSENT)
        return PK_NONE;
    return name_number(folding, thread->comm, &folding->name_of_thread[weight->thread]);
}

static void add_name(const struct folding *folding, uint32_t name, pk_scratch *text)
{
    const char *safe = pk_pool_text(&folding->names, name);
    pk_append(text, safe, strlen(safe));
}

/* A count that is kept in tenths, hundredths and so on gets its decimals back. */
static void write_weight(const pk_event *event, uint64_t weight, FILE *stream)
{
    int decimals = pk_text_decimals(event->scale);
    for (; decimals && weight % 10 == 0; decimals--)
        weight /= 10;
    char digits[24];
    int whole = snprintf(digits, sizeof digits, "%0*" PRIu64, decimals + 1, weight) - decimals;
    fprintf(stream, " %.*s%s%s", whole, digits, decimals ? "." : "", digits + whole);
}

static void write_lines(struct folding *folding, const uint32_t *events, int columns, FILE *stream)
{
    pk_scratch *text = &folding->scratch;
    PK_EACH (line, &folding->lines) {
        for (uint32_t path = line->key.path; path != PK_NONE;
             path = folding->paths.rows[path].key.parent)
            pk_push(&folding->pending, folding->paths.rows[path].key.name);
        text->count = 0;
        if (line->key.comm != PK_NONE)
            pk_push(&folding->pending, line->key.comm);
        while (folding->pending.count) {
            add_name(folding, folding->pending.rows[--folding->pending.count], text);
            if (folding->pending.count)
                pk_push(text, ';');
        }
        fwrite(text->rows, 1, text->count, stream);
        for (int column = 0; column < columns; column++)
            write_weight(pk_report_event(folding->report, events[column]), line->weights[column],
                         stream);
        putc('\n', stream);
    }
}

/* Returns how many columns there are. */
static int choose_events(const pk_report *report, uint32_t events[2])
{
    events[0] = report->main_event;
    events[1] = PK_NONE;
    PK_EACH_ROW (pk_comparison, comparison, report->comparisons) {
        if (events[1] == PK_NONE || comparison->before == report->main_event) {
            events[0] = comparison->before;
            events[1] = comparison->after;
        }
    }
    return events[1] == PK_NONE ? 1 : 2;
}

static void say_what_is_missing(const pk_host *host, const pk_report *report, uint32_t lines)
{
    const pk_event *event =
        report->events.count ? pk_report_event(report, report->main_event) : NULL;
    if (!lines)
        pk_log(host, PK_LOG_WARNING, "there are no stacks to fold%s",
               report->counters.count     ? "; counts have none, so use -f text or -f json"
               : report->events.count > 1 ? "; --event chooses another event"
                                          : "");
    else if (event && event->flags & PK_EVENT_SIMULATED)
        pk_log(host, PK_LOG_HINT, "the folded weights are of %s, simulated", event->name);
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    struct folding folding = {
        .report = report,
        .name_of_function = pk_allocate(report->functions.count, sizeof(uint32_t)),
        .name_of_thread = pk_allocate(report->threads.count, sizeof(uint32_t)),
        .path_of_node = pk_allocate(report->nodes.count, sizeof(uint32_t)),
    };
    uint32_t events[2];
    int columns = choose_events(report, events);
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        if (weight->event != events[0] && weight->event != events[1])
            continue;
        struct folded_line line = {
            .key = {comm_of(&folding, weight), path_of(&folding, weight->stack)}};
        pk_table_put(&folding.lines, &line.key, NULL)->weights[weight->event == events[1]] +=
            weight->weight;
    }
    say_what_is_missing(host, report, folding.lines.count);
    write_lines(&folding, events, columns, host->output(host)->stream);

    pk_pool_clear(&folding.names);
    pk_table_clear(&folding.paths);
    pk_table_clear(&folding.lines);
    free(folding.name_of_function);
    free(folding.name_of_thread);
    free(folding.path_of_node);
    pk_vector_clear(&folding.pending);
    pk_vector_clear(&folding.scratch);
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY,
    .suffix = ".folded",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "folded",
    .summary = "Folded stacks of one event, for flame graph tools",
    .exporter = &EXPORTER,
};
