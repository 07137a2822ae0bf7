#include "programs.h"

#include "base/table.h"

/* A longer range comes from a damaged branch record. */
#define LONGEST_RANGE (UINT64_C(1) << 20)

typedef PK_TABLE(entry) entry_table;

static const char *program_of(const pk_report *report, uint32_t thread)
{
    const char *name = pk_report_thread(report, thread)->process;
    return name && *name ? name : "unknown_program";
}

static void add_stacks(const pk_report *report, uint32_t event, entry_table *table)
{
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        if (weight->event != event)
            continue;
        const pk_frame *leaf =
            pk_report_frame(report, pk_report_node(report, weight->stack)->frame);
        entry_key key = {.program = program_of(report, weight->thread),
                         .module = leaf->module,
                         .stack = weight->stack};
        entry *sum = pk_table_put(table, &key, NULL);
        sum->count += weight->samples;
        sum->weight += weight->weight;
    }
}

static void add_ranges(const pk_report *report, uint32_t event, entry_table *table)
{
    PK_EACH_ROW (pk_edge, range, report->ranges) {
        const pk_frame *start = pk_report_frame(report, range->from);
        const pk_frame *end = pk_report_frame(report, range->to);
        if (range->event != event || start->module != end->module || start->offset > end->offset ||
            end->offset - start->offset > LONGEST_RANGE)
            continue;
        const pk_frame *target =
            range->after == PK_NONE ? NULL : pk_report_frame(report, range->after);
        entry_key key = {
            .program = program_of(report, range->thread),
            .module = start->module,
            .stack = PK_NONE,
            .start = start->offset,
            .end = end->offset,
            .to = target && target->module == start->module ? target->offset : NO_TARGET,
        };
        pk_table_put(table, &key, NULL)->count += range->count;
    }
}

static int compare_modules(const void *left, const void *right)
{
    const pk_module *a = *(const pk_module *const *)left, *b = *(const pk_module *const *)right;
    int order = strcmp(a->identity.path, b->identity.path);
    return order ? order : PK_COMPARE(a->id, b->id);
}

/* Callers count too: a module that holds no leaf still needs an id. */
static void number_modules(const pk_report *report, program_sums *sums)
{
    PK_AUTO_FREE bool *used = pk_allocate(report->modules.count, sizeof *used);
    PK_AUTO_FREE bool *visited = pk_allocate(report->nodes.count, sizeof *visited);
    PK_EACH (sum, &sums->entries) {
        used[sum->key.module] = true;
        for (uint32_t at = sum->key.stack; at != PK_NONE && !visited[at];) {
            const pk_node *node = pk_report_node(report, at);
            visited[at] = used[pk_report_frame(report, node->frame)->module] = true;
            at = node->parent;
        }
    }
    for (uint32_t id = 0; id < report->modules.count; id++)
        if (used[id])
            pk_push(&sums->modules, pk_report_module(report, id));
    pk_sort(&sums->modules, compare_modules);

    sums->module_ids = pk_allocate(report->modules.count, sizeof *sums->module_ids);
    for (uint32_t i = 0; i < sums->modules.count; i++)
        sums->module_ids[sums->modules.rows[i]->id] = i;
}

static int compare_entries(const void *left, const void *right)
{
    const entry_key *a = left, *b = right;
    int order = a->program == b->program ? 0 : strcmp(a->program, b->program);
    order = order ? order : PK_COMPARE(a->module, b->module);
    order = order ? order : PK_COMPARE(a->stack, b->stack);
    order = order ? order : PK_COMPARE(a->start, b->start);
    order = order ? order : PK_COMPARE(a->end, b->end);
    return order ? order : PK_COMPARE(a->to, b->to);
}

program_sums program_sums_create(const pk_report *report, uint32_t event)
{
    PK_AUTO_TABLE entry_table table = {0};
    add_stacks(report, event, &table);
    add_ranges(report, event, &table);

    program_sums sums = {0};
    pk_append(&sums.entries, table.rows, table.count);
    number_modules(report, &sums);
    PK_EACH (sum, &sums.entries) {
        sum->key.module = sums.module_ids[sum->key.module];
        if (sum->key.stack == PK_NONE)
            sums.has_ranges = true;
        else
            sums.samples += sum->count;
    }
    pk_sort(&sums.entries, compare_entries);
    return sums;
}

void program_sums_destroy(program_sums *sums)
{
    pk_vector_clear(&sums->modules);
    pk_vector_clear(&sums->entries);
    free(sums->module_ids);
}
