/*
 * A CPU vendor's own collector, on the SDK's perf_event engine. The made-up Acme 9 core can sample
 * loads that take longer than a threshold, which goes in config1. The engine does the rest: it
 * follows processes and their mappings, copies stacks and reports losses.
 *
 *     target: {command: [./server]}
 *     collectors:
 *       - {plugin: acme-loads, slower-than: 200}
 *
 * On any other CPU, try it with `event: page-faults, all-loads: minor-faults`.
 */
#include "perf_event/engine.h"

#include <profkit/plugin.h>

static const pk_option options[] = {
    {.name = "event",
     .type = PK_OPTION_TEXT,
     .default_value = "r22",
     .help = "The event that takes a threshold"},
    {.name = "all-loads",
     .type = PK_OPTION_TEXT,
     .default_value = "r20",
     .help = "The event that counts every load"},
    {.name = "slower-than",
     .type = PK_OPTION_INTEGER,
     .default_value = "50",
     .help = "The least latency of a sampled load, in cycles",
     .minimum = 4,
     .maximum = 4095},
    {.name = "period",
     .type = PK_OPTION_INTEGER,
     .default_value = "101",
     .help = "Sample one in this many",
     .minimum = 1,
     .maximum = INT32_MAX},
};

static pk_error *create(const pk_host *host, void **self)
{
    pk_engine *engine = pk_engine_create(host, NULL);
    engine->sampling = (pk_sampling){
        .period = (uint64_t)pk_option_integer(host, "period"),
        .stacks = PK_STACKS_FP,
        .user_only = true,
        .data_addresses = true,
    };
    const char *event = pk_option_text(host, "event");
    PK_AUTO_FREE char *text = pk_format("%s/config1=%d,name=slow-loads/", event,
                                        (int)pk_option_integer(host, "slower-than"));
    pk_error *error = pk_events_add(&engine->sampled, text);
    /* A count of all loads, over the same run, tells how common the slow ones are. */
    if (!error)
        error = pk_events_add(&engine->counted, pk_option_text(host, "all-loads"));
    return pk_engine_hand_over(engine, error, self);
}

static const pk_collector collector = PK_ENGINE_COLLECTOR(pk_engine_open);

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "acme-loads",
    .summary = "Samples slow loads on the Acme 9 core",
    .version = "1.0",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = pk_engine_destroy,
    .collector = &collector,
};
