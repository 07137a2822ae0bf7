#include "results.h"

#include "ranges.h"

#include <errno.h>
#include <inttypes.h>

/* An event's number is 1 + its role. */
enum {
    INSTRUCTIONS = 0,
    EVENTS = 1 + PK_CACHE_ROLES
};

#define NAMED_PROCESSES 5
#define BIT(cost) (1U << (cost))
#define L1_DATA_MISSES (BIT(COST_L1_READ_MISSES) | BIT(COST_L1_WRITE_MISSES))

/* callgrind has two levels, and whatever misses the first is an access to the second. */
static const struct {
    uint32_t costs;
    const char *source;
} events[EVENTS] = {
    [INSTRUCTIONS] = {BIT(COST_EXECUTED), "callgrind Ir"},
    [1 + PK_L1I_REFILL] = {BIT(COST_L1_FETCH_MISSES), "callgrind I1mr"},
    [1 + PK_L1I_ACCESS] = {BIT(COST_EXECUTED), "callgrind Ir"},
    [1 + PK_L2I_REFILL] = {BIT(COST_L2_FETCH_MISSES), "callgrind ILmr"},
    [1 + PK_L2I_ACCESS] = {BIT(COST_L1_FETCH_MISSES), "callgrind I1mr"},
    [1 + PK_L1D_REFILL] = {L1_DATA_MISSES, "callgrind D1mr+D1mw"},
    [1 + PK_L1D_ACCESS] = {BIT(COST_READS) | BIT(COST_WRITES), "callgrind Dr+Dw"},
    [1 + PK_L2D_REFILL] = {BIT(COST_L2_READ_MISSES) | BIT(COST_L2_WRITE_MISSES),
                           "callgrind DLmr+DLmw"},
    [1 + PK_L2D_ACCESS] = {L1_DATA_MISSES, "callgrind D1mr+D1mw"},
};

static bool is_sampled(uint32_t event, pk_cache_mode mode)
{
    return event == INSTRUCTIONS || pk_cache_role_mode(event - 1) == mode;
}

static uint64_t weight_of(const instruction *code, uint32_t event)
{
    uint64_t weight = 0;
    for (cost i = 0; i < COSTS; i++)
        weight += events[event].costs & BIT(i) ? code->costs[i] : 0;
    return weight;
}

static pk_error *define_event(const pk_host *host, uint32_t event, pk_cache_mode mode)
{
    pk_event_record record = {
        .header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
        .event = event,
        .name = event == INSTRUCTIONS ? "instructions" : pk_cache_role_name(event - 1),
        .source = events[event].source,
    };
    record.header.flags = PK_EVENT_SIMULATED | PK_EVENT_EXACT | PK_EVENT_USER_ONLY |
                          PK_EVENT_COUNTED | (is_sampled(event, mode) ? PK_EVENT_SAMPLED : 0);
    return pk_emit(host, &record.header);
}

pk_error *results_define(const pk_host *host, pk_cache_mode mode, const geometry caches[CACHES])
{
    PK_AUTO_VECTOR pk_scratch sizes = {0};
    for (cache_id i = 0; i < CACHES; i++)
        pk_text_append(&sizes, "%s%s %s, %" PRIu64 " ways, %" PRIu64 " B lines", i ? "; " : "",
                       cache_name(i), pk_byte_size(caches[i].size).text, caches[i].ways,
                       caches[i].line);
    pk_property_record property = {PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY),
                                   "caches", sizes.rows};
    pk_error *error = pk_emit(host, &property.header);
    /* The sampled ones first, since they are the table's columns. */
    for (int sampled = 1; sampled >= 0; sampled--)
        for (uint32_t event = 0; !error && event < EVENTS; event++)
            if (is_sampled(event, mode) == sampled)
                error = define_event(host, event, mode);
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_cache_metrics(mode, false, &metrics);
    return error ? error : pk_emit_metrics(host, &metrics);
}

/* One program on its way to the host. */
typedef struct result {
    const pk_host *host;
    pk_cache_mode mode;
    simulated_time time;
    int32_t pid;
    const char *name;
    const profile *counts;
} result;

static pk_record header_of(const result *out, uint32_t kind, size_t size)
{
    return (pk_record){.size = (uint32_t)size,
                       .kind = kind,
                       .time = out->time.moment,
                       .pid = out->pid,
                       .tid = out->pid,
                       .cpu = -1};
}

static pk_error *emit_event(const result *out, uint32_t event)
{
    pk_raw_sample_record sample = {.header = header_of(out, PK_RECORD_RAW_SAMPLE, sizeof sample),
                                   .event = event};
    sample.header.flags = PK_SAMPLE_EXACT_IP;
    uint64_t total = 0;
    PK_EACH (code, &out->counts->instructions) {
        sample.weight = weight_of(code, event);
        sample.user_stack = (pk_array){&code->key, 1, sizeof code->key};
        total += sample.weight;
        bool wanted = sample.weight && is_sampled(event, out->mode);
        pk_error *error = wanted ? pk_emit(out->host, &sample.header) : NULL;
        if (error)
            return error;
    }
    pk_count_record count = {
        .header = PK_RECORD_HEADER(pk_count_record, PK_RECORD_COUNT),
        .event = event,
        .value = total,
        .raw = total,
        .enabled = out->time.elapsed,
        .running = out->time.elapsed,
        .end = out->time.elapsed,
        .comm = out->name,
    };
    count.header.pid = out->pid;
    return pk_emit(out->host, &count.header);
}

static pk_error *emit_edges(const result *out, pk_array edges, uint32_t flags)
{
    pk_edge_record record = {.header = header_of(out, PK_RECORD_EDGE, sizeof record),
                             .event = INSTRUCTIONS};
    record.header.flags = flags;
    PK_EACH_ROW (branch, edge, edges) {
        record.from = edge->key.from;
        record.to = edge->key.to;
        record.count = edge->count;
        pk_error *error = pk_emit(out->host, &record.header);
        if (error)
            return error;
    }
    return NULL;
}

static bool generates_code(const profile *counts, const layout *space)
{
    PK_EACH (code, &counts->instructions)
        if (code->fileless && !layout_holds(space, code->key))
            return true;
    return false;
}

static pk_error *emit_result(const result *out, const layout *space)
{
    pk_thread_name_record name = {header_of(out, PK_RECORD_THREAD_NAME, sizeof name), out->name};
    name.header.flags = PK_THREAD_EXEC;
    pk_error *error = pk_emit(out->host, &name.header);
    if (!error)
        error = layout_emit(space, header_of(out, 0, 0), generates_code(out->counts, space));
    for (uint32_t event = 0; !error && event < EVENTS; event++)
        error = emit_event(out, event);
    if (error || !(out->host->wants & PK_WANTS_BRANCHES))
        return error;
    PK_AUTO_VECTOR ranges straight = {0};
    ranges_derive(out->counts, &straight);
    error = emit_edges(out, PK_ARRAY_OF(&out->counts->branches), 0);
    return error ? error : emit_edges(out, PK_ARRAY_OF(&straight), PK_EDGE_RANGE);
}

/* A forked process has the command line of the one that ran its program; or NULL. */
static const program *exec_ancestor_of(const simulation *run, const program *code)
{
    for (uint32_t i = (uint32_t)(code - run->programs.rows) + 1; i--;)
        if (run->programs.rows[i].name && run->programs.rows[i].command == code->command)
            return &run->programs.rows[i];
    return NULL;
}

static pk_error *read_dumps(const simulation *run, const program *code, layout *space,
                            profile *counts)
{
    PK_EACH (number, &code->dumps) {
        PK_AUTO_FREE char *path = simulation_dump_path(run, *number);
        PK_AUTO_FCLOSE FILE *dump = fopen(path, "re");
        if (!dump)
            return pk_fail_errno(errno, "%s", path);
        pk_error *error = dump_read(dump, (biases){layout_bias, space}, counts);
        if (error) {
            pk_log(run->host, PK_LOG_WARNING, "process %d: some counts were lost: its dump: %s",
                   code->pid, error->message);
            pk_error_destroy(error);
        }
    }
    return PK_TAKE(space->error);
}

static pk_error *emit_program(simulation *run, const program *code, result out)
{
    const program *origin = exec_ancestor_of(run, code);
    PK_AUTO(layout_clear) layout space = {.objects = &run->objects, .pid = code->pid};
    PK_AUTO(profile_clear) profile counts = {0};
    layout_add(&space, &code->loads);
    if (origin)
        layout_add(&space, &origin->loads);
    pk_error *error = read_dumps(run, code, &space, &counts);
    if (error || !counts.instructions.count)
        return error;
    out.pid = code->pid;
    out.name = origin ? origin->name : "[unknown]";
    out.counts = &counts;
    return emit_result(&out, &space);
}

static void warn_of_missing_counts(const simulation *run)
{
    PK_AUTO_VECTOR pk_scratch pids = {0};
    uint32_t missing = 0;
    PK_EACH (code, &run->programs)
        if (code->has_undumped_counts && missing++ < NAMED_PROCESSES)
            pk_text_append(&pids, "%s%d", pids.count ? ", " : "", code->pid);
    if (missing > NAMED_PROCESSES)
        pk_text_append(&pids, " and %u more", missing - NAMED_PROCESSES);
    if (missing)
        pk_log(run->host, PK_LOG_WARNING,
               "process %s ended or ran another program without writing its counts, as after "
               "SIGKILL; they are missing",
               pids.rows);
}

static void warn_of_native_programs(const simulation *run)
{
    uint32_t native = 0;
    PK_EACH (code, &run->programs)
        native += code->in_exec && !code->ended;
    if (native)
        pk_log(run->host, PK_LOG_WARNING,
               "programs that gain privileges (%u) cannot run under Valgrind, so they and their "
               "children ran without it and are not counted",
               native);
}

pk_error *results_emit(simulation *run, pk_cache_mode mode, simulated_time time)
{
    result out = {.host = run->host, .mode = mode, .time = time};
    warn_of_missing_counts(run);
    warn_of_native_programs(run);
    PK_EACH (code, &run->programs) {
        run->host->progress(run->host, "reading callgrind's counts",
                            (uint64_t)(code - run->programs.rows), run->programs.count);
        pk_error *error = emit_program(run, code, out);
        if (error)
            return error;
    }
    return NULL;
}
