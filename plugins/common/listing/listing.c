#include "listing/making.h"

#include "base/short_name.h"

/* A loop is told apart if the function has more rows than this, and the loop under half of them. */
#define LONG_LISTING 60
#define LEAST_SHARE_OF_LOOP 0.2

static void assign_frames(struct making *making)
{
    const listing_set *set = making->set;
    const pk_report *report = set->report;
    PK_AUTO_TABLE PK_TABLE(struct {
        struct listing_key key;
        uint32_t listing;
    }) listings = {0};
    for (uint32_t i = set->listings.count; i-- > 0;) {
        struct listing_key key = listing_key_of(report, set->listings.rows[i].frame);
        pk_table_put(&listings, &key, NULL)->listing = i;
    }
    for (uint32_t i = 0; i < report->frames.count; i++) {
        struct listing_key key = listing_key_of(report, pk_report_frame(report, i));
        __auto_type found = pk_table_find(&listings, &key);
        making->listing_of_frame[i] = found ? found->listing : PK_NONE;
    }
}

static struct listing_row *row_of(const struct making *making, uint32_t frame)
{
    uint32_t listing = making->listing_of_frame[frame];
    return listing == PK_NONE
               ? NULL
               : &making->set->listings.rows[listing].rows.rows[making->row_of_frame[frame]];
}

/* A stack counts once in each inclusive figure, so each cell remembers the last that it took. */
struct stamped_cells {
    const pk_weight *last;
    pk_cell cells[];
};

static void add_weight(listing_set *set, pk_cell **cells, const pk_weight *weight, bool is_leaf)
{
    size_t size = sizeof(struct stamped_cells) + set->report->events.count * sizeof(pk_cell);
    if (!*cells)
        *cells = ((struct stamped_cells *)pk_arena_allocate(&set->arena, size))->cells;
    struct stamped_cells *stamped =
        (void *)((char *)*cells - offsetof(struct stamped_cells, cells));
    if (!weight || stamped->last == weight)
        return;
    stamped->last = weight;
    pk_cell *cell = &stamped->cells[weight->event];
    cell->samples += is_leaf ? weight->samples : 0;
    cell->self += is_leaf ? weight->weight : 0;
    cell->inclusive_samples += weight->samples;
    cell->inclusive += weight->weight;
}

struct call {
    struct {
        struct listing_row *row;
        const char *callee;
    } key;
    uint64_t samples;
};

static int by_samples(const void *left, const void *right)
{
    return PK_COMPARE(((const struct call *)left)->samples, ((const struct call *)right)->samples);
}

static void count_samples(const struct making *making)
{
    listing_set *set = making->set;
    const pk_report *report = set->report;
    PK_AUTO_TABLE PK_TABLE(struct call) calls = {0};
    PK_EACH (listing, &set->listings)
        add_weight(set, &listing->totals, NULL, false);
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_node *callee = NULL;
        for (uint32_t at = weight->stack; at != PK_NONE; at = callee->parent) {
            const pk_node *node = pk_report_node(report, at);
            struct listing_row *row = row_of(making, node->frame);
            if (row) {
                add_weight(set, &row->cells, weight, !callee);
                add_weight(set, &set->listings.rows[making->listing_of_frame[node->frame]].totals,
                           weight, !callee);
            }
            if (row && callee && row->is_callee_sampled &&
                pk_report_frame(report, node->frame)->flags & PK_FRAME_CALLER) {
                struct call call = {
                    .key = {
                        row,
                        pk_frame_function(report, pk_report_frame(report, callee->frame))->name}};
                pk_table_put(&calls, &call.key, NULL)->samples += weight->samples;
            }
            callee = node;
        }
    }
    pk_sort(&calls, by_samples);
    PK_EACH (call, &calls)
        call->key.row->callee = call->key.callee;
}

static void count_branches(const struct making *making)
{
    PK_EACH_ROW (pk_edge, edge, making->set->report->branches) {
        struct listing_row *row =
            edge->event == making->set->report->main_event ? row_of(making, edge->from) : NULL;
        if (row) {
            row->taken += edge->count;
            row->mispredicted += edge->mispredicted;
            making->set->listings.rows[making->listing_of_frame[edge->from]].has_branches = true;
        }
    }
}

/* A jump backwards closes a loop. The hottest has both much weight and much weight for its length.
 */
static void find_hottest_loop(struct listing *listing, uint32_t event)
{
    const struct listing_row *rows = listing->rows.rows;
    uint32_t count = listing->rows.count;
    PK_AUTO_FREE uint64_t *sums = pk_allocate(count + 1, sizeof *sums);
    PK_AUTO_TABLE PK_TABLE(struct {
        uint64_t key;
        uint32_t row;
    }) starts = {0};
    double best = 0, least = LEAST_SHARE_OF_LOOP * (double)listing->totals[event].self;
    for (uint32_t i = 0, first_heading = 0; i < count && count > LONG_LISTING; i++) {
        sums[i + 1] = sums[i] + (rows[i].cells ? rows[i].cells[event].self : 0);
        if (rows[i].begins_loop)
            pk_table_put(&starts, &rows[i].address, NULL)->row = first_heading;
        first_heading = rows[i].kind == ROW_INSTRUCTION ? i + 1 : first_heading;
        __auto_type start = rows[i].target ? pk_table_find(&starts, &rows[i].target) : NULL;
        if (!start)
            continue;
        uint32_t length = i + 1 - start->row;
        double weight = (double)(sums[i + 1] - sums[start->row]), heat = weight * weight / length;
        if (weight >= least && 2 * length < count && heat > best) {
            best = heat;
            listing->loop_first = start->row;
            listing->loop_past = i + 1;
        }
    }
}

void listings_make(listing_set *set)
{
    const pk_report *report = set->report;
    if (!set->listings.count)
        return;
    PK_AUTO_FREE uint32_t *listing_of_frame = pk_allocate(report->frames.count, sizeof(uint32_t));
    PK_AUTO_FREE uint32_t *row_of_frame = pk_allocate(report->frames.count, sizeof(uint32_t));
    struct making making = {set, listing_of_frame, row_of_frame, .sources.count = 0};
    assign_frames(&making);
    PK_AUTO_FREE bool *is_done = pk_allocate(report->modules.count, sizeof *is_done);
    for (uint32_t i = 0; i < set->listings.count; i++) {
        uint32_t module = set->listings.rows[i].frame->module;
        if (!is_done[module])
            instructions_add(&making, module);
        is_done[module] = true;
        if (!set->listings.rows[i].has_instructions)
            sources_add(&making, i);
    }
    count_samples(&making);
    count_branches(&making);
    PK_EACH (listing, &set->listings)
        find_hottest_loop(listing, report->main_event);
    PK_EACH (source, &making.sources)
        source_text_clear(&source->text);
    pk_table_clear(&making.sources);
}

static void warn(const listing_set *set)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_EACH (listing, &set->listings) {
        if (listing->problem)
            pk_log(set->host, PK_LOG_WARNING, "%s is not disassembled: %s",
                   pk_bare_name(listing->function->name, &scratch), listing->problem);
        PK_EACH (file, &listing->newer_files)
            pk_log(set->host, PK_LOG_WARNING,
                   "%s is newer than the code that ran, so its lines may not match", *file);
        if (listing->missing_files.count)
            pk_log(set->host, PK_LOG_NOTICE,
                   "cannot read the source file %s; --source-dir says where else to look",
                   listing->missing_files.rows[0]);
    }
}

pk_error *listings_of_view(listing_set *set, const pk_host *host, const pk_report *report)
{
    *set = (listing_set){host, report, .source_folders = pk_option_list(host, "source-dir")};
    pk_error *error = listings_choose(set, report->view->annotate);
    if (!error) {
        listings_make(set);
        warn(set);
    }
    return error;
}

void listings_clear(listing_set *set)
{
    PK_EACH (listing, &set->listings) {
        pk_vector_clear(&listing->rows);
        pk_vector_clear(&listing->newer_files);
        pk_vector_clear(&listing->missing_files);
    }
    pk_vector_clear(&set->listings);
    pk_arena_clear(&set->arena);
    pk_pool_clear(&set->texts);
}

const char *listing_row_text(const struct listing_row *row, pk_scratch *scratch)
{
    PK_AUTO_VECTOR pk_scratch name = {0};
    const char *text = row->text ? row->text : "";
    scratch->count = 0;
    if (row->kind == ROW_INSTRUCTION) {
        pk_text_append(scratch, "%s %s", row->is_target ? ">" : " ", text);
        if (row->target)
            pk_text_append(scratch, "  %s", row->target <= row->address ? "(back)" : "");
        if (row->callee)
            pk_text_append(scratch, "  <%s%s>", row->is_callee_sampled ? "mostly " : "",
                           pk_bare_name(row->callee, &name));
        while (scratch->count && scratch->rows[scratch->count - 1] == ' ')
            scratch->count--;
        return pk_text_append(scratch, "%s", "");
    }
    if (row->kind == ROW_INLINED) {
        pk_text_append(scratch, "inlined ");
        if (row->through)
            pk_text_append(scratch, "%s > ", pk_bare_name(row->through, &name));
        pk_text_append(scratch, "%s%s", pk_bare_name(row->function, &name), row->file ? ", " : "");
        text += strspn(text, " ");
    }
    if (row->file)
        pk_text_append(scratch, "%s:%u%s", pk_base_name(row->file), row->line, *text ? "  " : "");
    return pk_text_append(scratch, "%s", text);
}
