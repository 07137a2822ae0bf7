#include "fleet/stacks.h"

#include "base/sort.h"

enum {
    IDS_AT_ONCE = 20000 /* it bounds the size of a reply */
};

struct lookup {
    const char *activity;
    const char *types;
    const char *query;
    void (*take)(pk_fleet_stacks *stacks, const pk_column *row);
};

typedef PK_VECTOR(struct wanted { uint64_t id; }) id_list;

static void take_stack(pk_fleet_stacks *stacks, const pk_column *row)
{
    pk_fleet_stack *stack = pk_table_find(&stacks->stacks, &row[0].number);
    if (!stack || stack->frames)
        return;
    pk_array ids = row[2].list;
    uint32_t *frames = pk_arena_allocate(&stacks->arena, (ids.count + 1) * sizeof *frames);
    for (uint32_t i = 0; i < ids.count; i++)
        frames[i] = pk_table_intern(&stacks->frames, PK_ROW(uint64_t, ids, i), NULL);
    *stack = (pk_fleet_stack){stack->key, frames, ids.count, (uint32_t)row[1].number};
}

static const char *keep_text(pk_fleet_stacks *stacks, pk_array texts, uint32_t index)
{
    const char *text = index < texts.count ? pk_array_text(texts, index) : "";
    return *text ? pk_intern(&stacks->texts, text) : NULL;
}

static uint32_t number_at(pk_array numbers, uint32_t index)
{
    return index < numbers.count ? (uint32_t)*PK_ROW(uint64_t, numbers, index) : 0;
}

static pk_array read_symbols(pk_fleet_stacks *stacks, const pk_column *columns)
{
    uint32_t count = PK_MAX(columns[4].list.count, 1);
    pk_symbol *chain = pk_arena_allocate(&stacks->arena, count * sizeof *chain);
    for (uint32_t i = 0; i < count; i++)
        chain[i] = (pk_symbol){.name = keep_text(stacks, columns[4].list, i) ?: "",
                               .linkage_name = keep_text(stacks, columns[5].list, i),
                               .file = keep_text(stacks, columns[6].list, i),
                               .line = number_at(columns[7].list, i),
                               .start_line = number_at(columns[8].list, i)};
    pk_symbol *outermost = &chain[count - 1];
    outermost->start = columns[0].number;
    outermost->length = columns[1].number;
    outermost->binding = (uint32_t)columns[2].number;
    outermost->local_rank = (uint32_t)columns[3].number;
    return (pk_array){chain, count, sizeof *chain};
}

static void take_frame(pk_fleet_stacks *stacks, const pk_column *row)
{
    pk_fleet_frame *frame = pk_table_find(&stacks->frames, &row[0].number);
    if (!frame || frame->record.symbols.count || row[1].number == PK_MODULE_MARKER)
        return;
    frame->record = (pk_frame_record){
        .header.flags = (uint32_t)row[8].number,
        .identity = {pk_intern(&stacks->texts, row[2].text),
                     row[4].number,
                     row[5].number,
                     (uint32_t)row[1].number,
                     0,
                     {0}},
        .offset = row[6].number,
        .address = row[7].number,
        .symbols = read_symbols(stacks, row + 9),
    };
    pk_module_identity *identity = &frame->record.identity;
    for (const char *hex = row[3].text;
         hex[0] && hex[1] && identity->build_id_size < PK_BUILD_ID_MAX; hex += 2)
        identity->build_id[identity->build_id_size++] =
            (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
}

static const struct lookup STACKS = {"fetching stacks", "nnN", "id, truncation, frames FROM stacks",
                                     take_stack};

static const struct lookup FRAMES = {
    "fetching frames", "nnssnnnnnnnnnSSSNN",
    "id, module_kind, module, build_id, inode, generation, module_offset, address, flags, "
    "function_start, function_length, binding, local_rank, symbols.name, symbols.linkage_name, "
    "symbols.file, symbols.line, symbols.start_line FROM frames",
    take_frame};

static pk_error *look_up(pk_fleet *fleet, const pk_host *host, const struct lookup *lookup,
                         id_list *ids, pk_fleet_stacks *stacks)
{
    pk_sort_by_number(ids, id, NULL); /* so each query reads another part of the table */
    for (uint32_t done = 0; done < ids->count; done += IDS_AT_ONCE) {
        if (host->progress)
            host->progress(host, lookup->activity, done, ids->count);
        pk_array some = {ids->rows + done, PK_MIN(ids->count - done, IDS_AT_ONCE),
                         sizeof *ids->rows};
        PK_AUTO_REPLY pk_reply reply = {0};
        pk_error *error =
            pk_fleet_select(fleet, &reply, (pk_fleet_set[]){{"wanted", "id UInt64", some}, {0}},
                            lookup->types, "%s WHERE id IN wanted", lookup->query);
        if (error)
            return error;
        PK_EACH_REPLY (row, &reply)
            lookup->take(stacks, row);
    }
    return NULL;
}

static void stand_in_for_losses(const pk_fleet *fleet, const pk_host *host, pk_fleet_stacks *stacks)
{
    static const pk_symbol missing = {.name = "[missing in the server]"};
    uint64_t lost_stacks = 0, lost_frames = 0;
    PK_EACH (stack, &stacks->stacks)
        lost_stacks += !stack->frames;
    PK_EACH (frame, &stacks->frames) {
        if (!frame->record.symbols.count) {
            lost_frames++;
            frame->record = (pk_frame_record){.identity = {"[none]", .kind = PK_MODULE_SYMBOLIC},
                                              .symbols = {&missing, 1, sizeof missing}};
        }
    }
    if (lost_stacks || lost_frames)
        pk_log(host, PK_LOG_WARNING,
               "%s: the server lacks %s of %s stacks and %s frames, which show as [no stack] and "
               "%s; if no replica is catching up, send the recordings again with `profkit push "
               "--force`",
               fleet->url.base, pk_grouped(lost_stacks).text, pk_grouped(stacks->stacks.count).text,
               pk_grouped(lost_frames).text, missing.name);
}

pk_error *pk_fleet_read_stacks(pk_fleet *fleet, const pk_host *host, const pk_fleet_sums *sums,
                               pk_fleet_stacks *stacks)
{
    PK_AUTO_VECTOR id_list ids = {0};
    PK_EACH (sum, &sums->sums)
        pk_table_put(&stacks->stacks, &sum->stack, NULL);
    PK_EACH (stack, &stacks->stacks)
        pk_push(&ids, (struct wanted){stack->key});
    pk_error *error = look_up(fleet, host, &STACKS, &ids, stacks);
    ids.count = 0;
    PK_EACH (frame, &stacks->frames)
        pk_push(&ids, (struct wanted){frame->key});
    if (!error && !(error = look_up(fleet, host, &FRAMES, &ids, stacks)))
        stand_in_for_losses(fleet, host, stacks);
    return error;
}

void pk_fleet_stacks_clear(pk_fleet_stacks *stacks)
{
    pk_table_clear(&stacks->stacks);
    pk_table_clear(&stacks->frames);
    pk_pool_clear(&stacks->texts);
    pk_arena_clear(&stacks->arena);
}
