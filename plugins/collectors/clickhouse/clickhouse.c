/* Collector `clickhouse`: the sum of a fleet's recordings, which `profkit push` has stored. */
#include "parts.h"

#include <profkit/plugin.h>

/*
 * A diff needs the spread between recordings, but not each of them: the spread between the sums of
 * this many parts tells it well enough.
 */
#define DIFF_PARTS 32
#define EACH_ITS_OWN_PART (UINT64_C(1) << 63)

struct collector {
    const pk_host *host;
    pk_array inputs;
    uint32_t next;
};

static void answer_clear(struct answer *answer)
{
    pk_fleet_choice_clear(&answer->choice);
    facts_clear(&answer->facts);
    pk_fleet_sums_clear(&answer->sums);
    pk_fleet_stacks_clear(&answer->stacks);
}

static pk_fleet_question question_for(const pk_host *host, const struct answer *answer)
{
    const pk_selection *selection = host->selection;
    bool are_few = answer->choice.recordings.count <= DIFF_PARTS;
    return (pk_fleet_question){
        .parts = !(selection->flags & PK_SELECTION_DIFF) ? 1
                 : are_few                               ? EACH_ITS_OWN_PART
                                                         : DIFF_PARTS,
        .event = answer->facts.metrics.count ? NULL : selection->event, /* a metric needs two */
        .with_edges = host->wants & PK_WANTS_BRANCHES,
    };
}

/* A sum cannot carry these marks of single samples. */
static void mention_flaws(const pk_host *host, const pk_fleet_sums *sums)
{
    uint64_t joined = 0, throttled = 0;
    PK_EACH (event, &sums->events) {
        joined += event->joined;
        throttled += event->throttled;
        if (event->record.header.flags & PK_EVENT_CALLS)
            pk_log(host, PK_LOG_NOTICE,
                   "%s has no table of latencies, because a fleet keeps only sums; -f json counts "
                   "the calls as samples, and --sort labels,func tells failed ones apart",
                   event->record.name);
    }
    if (joined)
        pk_log(host, PK_LOG_NOTICE, "%s stacks were joined by a guess", pk_grouped(joined).text);
    if (throttled)
        pk_log(host, PK_LOG_NOTICE, "sampling was throttled %s times", pk_grouped(throttled).text);
}

static pk_error *read_fleet(const pk_host *host, pk_fleet *fleet, const char *name)
{
    const pk_selection *selection = host->selection;
    PK_AUTO(answer_clear) struct answer answer = {.name = name};
    host->progress(host, "asking the server", 0, 0);
    pk_error *error;
    if ((error = pk_period_narrow(&fleet->url.period, selection->since, selection->until)) ||
        (error = pk_fleet_choose(fleet, selection->labels, NULL, &answer.choice)) ||
        (error = facts_read(fleet, host, &answer.choice, &answer.facts)))
        return error;
    answer.question = question_for(host, &answer);
    if ((error = pk_fleet_read_sums(fleet, host, &answer.choice, answer.question, &answer.sums)) ||
        (error = pk_fleet_read_stacks(fleet, host, &answer.sums, &answer.stacks)))
        return error;
    mention_flaws(host, &answer.sums);
    return parts_emit(host, &answer);
}

static pk_error *read_input(void *instance, uint32_t *finished)
{
    struct collector *self = instance;
    const char *url = pk_array_text(self->inputs, self->next++);
    *finished = self->next == self->inputs.count;
    PK_AUTO(pk_fleet_close) pk_fleet fleet;
    pk_error *error = pk_fleet_open(&fleet, url);
    return error ? error : pk_error_wrap(read_fleet(self->host, &fleet, url), "%s", url);
}

static pk_error *create(const pk_host *host, void **instance)
{
    pk_array inputs = pk_option_list(host, "inputs");
    if (!inputs.count)
        return pk_fail_usage("inputs", "name at least one URL");
    if (host->selection->flags & PK_SELECTION_IDS)
        return pk_fail_usage(NULL, "a fleet has only sums, without pids, tids or CPUs; go by the "
                                   "names of threads, or by labels");
    PK_EACH_ROW (const char *, url, inputs) {
        PK_AUTO(pk_fleet_close) pk_fleet fleet;
        pk_error *error = pk_fleet_open(&fleet, *url);
        if (error)
            return error;
    }
    struct collector *self = *instance = PK_NEW(struct collector);
    *self = (struct collector){host, inputs, 0};
    return NULL;
}

static const pk_option OPTIONS[] = {
    {.name = "inputs",
     .type = PK_OPTION_TEXTS,
     .help = "A URL such as " PK_FLEET_SCHEME "HOST:PORT/DATABASE?LABEL=VALUE; several are merged"},
};

static const char *const SCHEMES[] = {PK_FLEET_SCHEME, PK_FLEET_TLS_SCHEME};
static const pk_file_reader READER = {
    .size = sizeof READER, .format = PK_FLEET_SCHEME " URLs", .schemes = PK_ARRAY(SCHEMES)};
static const pk_extension EXTENSIONS[] = {{PK_FILE_READER, &READER}};
static const pk_collector COLLECTOR = {.size = sizeof COLLECTOR, .read = read_input};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "clickhouse",
    .summary = "A fleet's recordings, as ClickHouse sums them",
    .options = PK_ARRAY(OPTIONS),
    .extensions = PK_ARRAY(EXTENSIONS),
    .create = create,
    .destroy = free,
    .collector = &COLLECTOR,
};
