/* The command cachemiss: one table of hotspots, from a PMU, a simulation or a recording. */
#include "cli/compose.h"
#include "cli/editing.h"
#include "cli/inputs.h"

enum {
    SORT_CYCLES,
    SORT_L1,
    SORT_L2
};
enum {
    MODE_ICACHE,
    MODE_DCACHE
};

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "mode", .type = PK_OPTION_TEXT, .default_value = "icache", .choices = "icache|dcache",
     .help = "Instruction or data caches"},
    {.name = "level", .type = PK_OPTION_TEXT, .default_value = "function",
     .choices = "function|inst", .help = "A row for each function, or each instruction"},
    {.name = "sort", .type = PK_OPTION_TEXT, .default_value = "cycles", .choices = "cycles|l1|l2",
     .help = "Rank by cycles, or by the refills of a level"},
    {.name = "bolt", .type = PK_OPTION_LIST,
     .help = "Also write BOLT profiles for these events, or for all: cycles, l2i-access, l2i-refill"},
    {.name = "binary", .type = PK_OPTION_TEXTS, .help = "The binary that the BOLT profiles are for"},
    {.name = "simulate", .type = PK_OPTION_BOOL,
     .help = "Simulate the caches under Valgrind: slow, but it needs no PMU"},
    {.name = "inputs", .type = PK_OPTION_TEXTS, .letter = 'i',
     .help = "Make the table from these recordings"},
    FORMAT_OPTION("text"),
};
/* clang-format on */

static const char *const RANKING_EVENTS[][2] = {
    [SORT_CYCLES] = {"cycles", "cycles"},
    [SORT_L1] = {"l1i-refill", "l1d-refill"},
    [SORT_L2] = {"l2i-refill", "l2d-refill"},
};

/* A recording from another tool has that tool's name for the event. */
static void rank_by(struct invocation *invocation, const char *event)
{
    PK_AUTO_VECTOR pk_scratch names = {0};
    PK_AUTO_VECTOR plugin_list plugins = {0};
    pk_text_append(&names, "%s", event);
    loader_offers(invocation->loader, PK_EVENT_ALIASES, true, &plugins);
    PK_EACH (plugin, &plugins) {
        const pk_event_aliases *table = plugin_extension(*plugin, PK_EVENT_ALIASES);
        PK_EACH_ROW (pk_event_alias, alias, table->aliases)
            if (strcmp(alias->event, event) == 0)
                pk_text_append(&names, ",%s", alias->others);
    }
    if (strcmp(event, "cycles") == 0)
        pk_text_append(&names, ",instructions,cpu-clock,task-clock");
    edit_set(&invocation->document, edit_section(invocation, "report"), "order-by", names.rows,
             "--sort");
}

static const char *collector_name(const struct invocation *invocation)
{
    if (invocation_known(invocation, "inputs"))
        return DEFAULT_READER;
    return pk_same_text(invocation_known(invocation, "simulate"), "true") ? "cachesim"
                                                                          : "cachemiss";
}

static pk_error *compose(struct invocation *invocation)
{
    struct node *report = edit_section(invocation, "report");
    const char *place = report->place;
    edit_set(&invocation->document, report, "combined", "true", place);
    edit_set(&invocation->document, report, "per-process", "true", place);
    /* Rows are compiled functions, whose bounds a linker or BOLT can move. */
    edit_set(&invocation->document, report, "inline", "false", place);

    pk_error *error = compose_collector(invocation, collector_name(invocation));
    if (!invocation_known(invocation, "inputs"))
        compose_target(invocation);
    compose_report(invocation);
    return error ? error : compose_exporter(invocation, NULL);
}

static pk_error *add_bolt(struct invocation *invocation)
{
    const struct settings *own = &invocation->settings;
    struct document *document = &invocation->document;
    struct node *fdata = composed_entry(invocation, PK_EXPORTER);
    if (setting_given(own, "bolt"))
        fdata = edit_add_entry(invocation, PK_EXPORTER, "fdata", "--bolt");
    PK_EACH_ROW (const char *, binary, setting_list(own, "binary"))
        edit_append(document, fdata, "binary", *binary, "--binary");
    PK_EACH_ROW (const char *, event, setting_list(own, "bolt")) {
        bool all = strcmp(*event, "all") == 0;
        if (setting_integer(own, "mode") == MODE_DCACHE && (all || pk_starts_with(*event, "l2i")))
            return fail_at("--bolt", "%s needs the instruction caches; drop --mode dcache", *event);
        edit_append(document, fdata, "events", all ? "cycles,l2i-access,l2i-refill" : *event,
                    "--bolt");
    }
    return NULL;
}

static pk_error *complete(struct invocation *invocation)
{
    const struct settings *own = &invocation->settings;
    struct document *document = &invocation->document;
    struct node *collector = composed_entry(invocation, PK_COLLECTOR);
    struct node *report = edit_section(invocation, "report");
    bool simulate = setting_integer(own, "simulate");
    if (simulate && setting_given(own, "inputs"))
        return fail_at("--simulate",
                       "a recording cannot be simulated; give a command instead of -i");

    PK_EACH_ROW (const char *, input, setting_list(own, "inputs"))
        edit_append(document, collector, "inputs", *input, "-i");
    if (!setting_given(own, "inputs")) {
        edit_set(document, collector, "mode", setting_text(own, "mode"), "--mode");
        if (!simulate && node_find(report, "charge-named") && !node_find(collector, "stacks"))
            edit_set(document, collector, "stacks", "dwarf", "--charge-named");
    }

    bool by_function = strcmp(setting_text(own, "level"), "function") == 0;
    edit_set(document, report, "sort", by_function ? "pid,dso,func" : "pid,addr,dso,func",
             "--level");
    if (by_function && !node_find(report, "bounds"))
        edit_set(document, report, "bounds", "true", "--level");
    if (setting_given(own, "sort"))
        rank_by(invocation,
                RANKING_EVENTS[setting_integer(own, "sort")][setting_integer(own, "mode")]);
    pk_error *error = inputs_distribute(invocation, collector);
    return error ? error : add_bolt(invocation);
}

const struct command CACHEMISS_COMMAND = {
    .name = "cachemiss",
    .usage = "[--mode icache|dcache] [--level function|inst] [--sort cycles|l1|l2] [-F HZ] "
             "[--bolt EVENTS|all] [--simulate] [-f FORMAT] [-o FILE] (TARGET | -i FILE)",
    .summary = "Find the code that misses in the caches",
    .example = "profkit cachemiss --mode dcache --sort l1 --simulate -- ./matrix",
    .launches = true,
    .options = PK_ARRAY(OPTIONS),
    .compose = compose,
    .complete = complete,
};
