#include "rows.h"

enum {
    MODULE_COLUMNS = 20,
    /* Nobody scrolls further, and a search finds the rest. */
    MOST_ROWS = 2000
};

static const char *keep(struct rows *rows, const char *text)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    text = pk_text_printable(text ? text : "", &scratch);
    return pk_arena_text(&rows->arena, text, strlen(text));
}

void rows_add(struct rows *rows, struct row row)
{
    row.figures = keep(rows, row.figures);
    row.text = keep(rows, row.text);
    pk_push(&rows->list, row);
}

void rows_clear(struct rows *rows)
{
    pk_vector_clear(&rows->list);
    pk_arena_clear(&rows->arena);
    *rows = (struct rows){0};
}

pk_short_text rows_share(uint64_t part, uint64_t whole)
{
    pk_short_text result = {""};
    if (part && whole)
        snprintf(result.text, sizeof result.text, "%.2f%%", 100 * (double)part / (double)whole);
    return result;
}

static const pk_module *module_of(const struct tally *tally, const struct function_sums *sums)
{
    return pk_report_module(&tally->report, (uint32_t)sums->key.module);
}

static void add_function(struct rows *rows, const struct tally *tally,
                         const struct function_sums *sums, const char *shares, uint64_t section)
{
    const pk_module *module = module_of(tally, sums);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *name = pk_text_printable(module->name, &scratch);
    PK_AUTO_FREE char *cut = pk_format("%.*s", (int)pk_text_fitting(name, MODULE_COLUMNS), name);
    PK_AUTO_FREE char *figures =
        pk_format("%s  %s%*s  ", shares, cut, (int)(MODULE_COLUMNS - pk_text_width(cut)), "");
    bool is_kernel = module->identity.kind == PK_MODULE_KERNEL ||
                     module->identity.kind == PK_MODULE_KERNEL_MODULE;
    rows_add(rows, (struct row){{sums->key, .address = section},
                                .figures = figures,
                                .text = pk_short_name(&tally->names, sums->key.name),
                                .style = sums->flags & PK_FUNCTION_OWN ? STYLE_OWN
                                         : is_kernel                   ? STYLE_KERNEL
                                                                       : STYLE_PLAIN});
}

struct ranked {
    const char *text;
    uint64_t weights[2];
    const struct function_sums *sums;
};

typedef PK_VECTOR(struct ranked) ranking;

static int by_rank(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = strcasecmp(a->text, b->text);
    for (int i = 0; i < 2 && !order; i++)
        order = PK_COMPARE(b->weights[i], a->weights[i]);
    return order ? order : strcmp(a->sums->key.name, b->sums->key.name);
}

static void add_rest(struct rows *rows, uint32_t count)
{
    PK_AUTO_FREE char *text =
        pk_format("%s more rows; / searches them all", pk_grouped(count - MOST_ROWS).text);
    if (count > MOST_ROWS)
        rows_add(rows, (struct row){{.pid = -1, .tid = -1}, .text = text, .style = STYLE_HEADING});
}

void rows_of_functions(struct rows *rows, const struct tally *tally, enum order order,
                       const char *search)
{
    rows->heading = "   Self    Total  Module                Function";
    PK_AUTO_VECTOR ranking found = {0};
    PK_EACH (sums, &tally->functions) {
        const char *name = pk_short_name(&tally->names, sums->key.name),
                   *module = module_of(tally, sums)->name;
        if (sums->total && (strcasestr(name, search) || strcasestr(module, search)))
            pk_push(&found, (struct ranked){order == BY_NAME     ? name
                                            : order == BY_MODULE ? module
                                                                 : "",
                                            {order == BY_TOTAL ? sums->total : sums->self,
                                             order == BY_TOTAL ? sums->self : sums->total},
                                            sums});
    }
    pk_sort(&found, by_rank);
    for (uint32_t i = 0; i < PK_MIN(found.count, MOST_ROWS); i++) {
        const struct function_sums *sums = found.rows[i].sums;
        PK_AUTO_FREE char *shares = pk_format("%7s  %7s", rows_share(sums->self, tally->total).text,
                                              rows_share(sums->total, tally->total).text);
        add_function(rows, tally, sums, shares, 0);
    }
    add_rest(rows, found.count);
}

static void add_calls(struct rows *rows, const struct tally *tally, const char *title,
                      const uint64_t *weights, uint64_t section)
{
    PK_AUTO_VECTOR ranking found = {0};
    for (uint32_t i = 0; i < tally->functions.count; i++)
        if (weights[i])
            pk_push(&found, (struct ranked){"", {weights[i], 0}, &tally->functions.rows[i]});
    pk_sort(&found, by_rank);
    rows_add(rows, (struct row){{.address = section},
                                .figures = title,
                                .text = found.count ? "" : " none seen",
                                .style = STYLE_HEADING});
    PK_EACH (call, &found) {
        PK_AUTO_FREE char *shares =
            pk_format("%16s", rows_share(call->weights[0], tally->total).text);
        add_function(rows, tally, call->sums, shares, section);
    }
}

void rows_of_calls(struct rows *rows, const struct tally *tally, struct function_key function)
{
    rows->heading = "   Self    Total  Module                Function";
    const struct function_sums *sums = pk_table_find(&tally->functions, &function);
    sums = sums ? sums : &(struct function_sums){.key = function};
    PK_AUTO_FREE char *shares = pk_format("%7s  %7s", rows_share(sums->self, tally->total).text,
                                          rows_share(sums->total, tally->total).text);
    add_function(rows, tally, sums, shares, 2);
    PK_AUTO_FREE uint64_t *callers = pk_allocate(tally->functions.count, sizeof *callers);
    PK_AUTO_FREE uint64_t *callees = pk_allocate(tally->functions.count, sizeof *callees);
    tally_calls(tally, function, callers, callees);
    add_calls(rows, tally, "Called by:", callers, 0);
    add_calls(rows, tally, "Calls:", callees, 1);
}

struct task {
    int32_t key[2];
    const char *name;
    uint64_t weight;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct task *a = left, *b = right;
    return a->weight != b->weight ? PK_COMPARE(b->weight, a->weight)
                                  : memcmp(a->key, b->key, sizeof a->key);
}

void rows_of_tasks(struct rows *rows, const pk_report *report, const struct choice *choice,
                   bool threads, const char *search)
{
    rows->heading = threads ? "  Share       Tid  Thread" : "  Share       Pid  Process";
    PK_AUTO_TABLE PK_TABLE(struct task) tasks = {0};
    uint64_t total = 0;
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_thread *thread = pk_report_thread(report, weight->thread);
        if (weight->event != choice->event ||
            (threads && choice->pid >= 0 && thread->pid != choice->pid))
            continue;
        int32_t key[2] = {thread->pid, threads ? thread->tid : -1};
        struct task *task = pk_table_put(&tasks, &key, NULL);
        task->name = threads || !thread->process ? thread->comm : thread->process;
        task->weight += weight->weight;
        total += weight->weight;
    }
    pk_sort(&tasks, heaviest_first);
    if (!*search)
        rows_add(rows, (struct row){{.pid = threads ? choice->pid : -1, .tid = -1},
                                    .figures = "100.00%            ",
                                    .text = "All"});
    uint32_t count = 0;
    PK_EACH (task, &tasks) {
        PK_AUTO_FREE char *figures =
            pk_format("%7s  %8d  ", rows_share(task->weight, total).text, task->key[threads]);
        if (strcasestr(task->name, search) && count++ < MOST_ROWS)
            rows_add(rows, (struct row){{.pid = task->key[0], .tid = task->key[1]},
                                        .figures = figures,
                                        .text = task->name});
    }
    add_rest(rows, count);
}

void rows_of_help(struct rows *rows, const pk_report *report)
{
    static const char *const keys[][2] = {
        {"Arrows", "Move; so do j, k, Page Up, Page Down, Home and End"},
        {"Enter", "Show callers and callees, choose a process or thread, or follow a jump"},
        {"Esc", "Go back, or clear the search"},
        {"a", "Annotate the function: its instructions and source lines"},
        {"/", "Search"},
        {"s", "Sort by self, total, name or module"},
        {"p, t", "Choose one process, or one thread"},
        {"e", "Next event"},
        {"o", "Charge library time to the nearest function of your own"},
        {"n", "Full or short names"},
        {"Space", "Pause the screen; sampling goes on"},
        {"w", "Save the last seconds as a recording"},
        {"q", "Quit"},
    };
    rows->heading = "Keys";
    for (size_t i = 0; i < PK_COUNT_OF(keys); i++) {
        PK_AUTO_FREE char *key = pk_format("%-8s", keys[i][0]);
        rows_add(rows, (struct row){{.address = i}, .figures = key, .text = keys[i][1]});
    }
    PK_EACH_ROW (pk_note, note, report->notes)
        rows_add(rows,
                 (struct row){{.address = rows->list.count},
                              .figures = note->level <= PK_LOG_WARNING ? "Warning " : "Note    ",
                              .text = note->text});
}
