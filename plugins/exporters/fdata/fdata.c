/* Exporter `fdata`: profiles for llvm-bolt, one file for each binary and event. */
#include "advice.h"
#include "events.h"
#include "paths.h"

#include "base/pool.h"

#include <errno.h>
#include <profkit/plugin.h>

typedef struct job {
    const pk_host *host;
    const pk_report *report;
    chosen_events events;
    bool several_binaries;
    bool several_events; /* as asked for, so that names do not depend on what a run yields */
    pk_pool paths;       /* those that are written */
} job;

static bool asks_for_several_events(const pk_host *host)
{
    pk_array names = pk_option_list(host, "events");
    return names.count > 1 || (names.count == 1 && strcmp(pk_array_text(names, 0), "all") == 0);
}

static pk_error *write_profile(job *run, const binary *target, const chosen_event *event,
                               const profile *made)
{
    PK_AUTO_FREE char *path =
        profile_path(run->host->output(run->host)->path, pk_base_name(target->elf->path),
                     run->several_binaries, run->several_events ? event->label : NULL,
                     made->form == FORM_PRE_AGGREGATED ? PRE_AGGREGATED_SUFFIX : FDATA_SUFFIX);
    uint32_t written = run->paths.texts.count;
    if (pk_pool_number(&run->paths, path, strlen(path)) != written)
        return pk_fail("two profiles would both be %s; write them one at a time", path);
    const pk_output *output;
    pk_error *error = run->host->open_output(run->host, path, &output);
    if (error)
        return error;
    /* The host would notice a failure only after the advice to use the file. */
    if (fwrite(made->text.rows, 1, made->text.count, output->stream) != made->text.count ||
        fflush(output->stream) != 0)
        return strcmp(path, "-") == 0 ? pk_fail_errno(errno, "cannot write to standard output")
                                      : pk_fail_errno(errno, "cannot write '%s'", path);
    advise_on_profile(run->host, target, pk_report_event(run->report, event->index), made, path);
    return NULL;
}

static profile make_profile(const job *run, const binary *target, uint32_t event)
{
    if (pk_option_integer(run->host, "edges")) {
        profile edges = profile_of_edges(target, event);
        if (edges.count)
            return edges;
        pk_vector_clear(&edges.text);
    }
    return profile_of_samples(target, event);
}

/* An event with nothing in the binary costs only its own file, unless all are like that. */
static pk_error *write_profiles(job *run, const binary *target)
{
    uint32_t written_before = run->paths.texts.count;
    PK_AUTO_VECTOR pk_scratch empty = {0};
    PK_EACH (event, &run->events) {
        profile made = make_profile(run, target, event->index);
        pk_error *error = made.count ? write_profile(run, target, event, &made) : NULL;
        if (!made.count)
            pk_text_append(&empty, "%s%s", empty.count ? " or " : "", event->label);
        pk_vector_clear(&made.text);
        if (error)
            return error;
    }
    if (run->paths.texts.count == written_before)
        return pk_fail("no function of %s has samples of %s, so its profile would be empty; record "
                       "while it is busy, or choose another binary with --binary",
                       target->elf->path, empty.rows);
    if (empty.count)
        pk_log(run->host, PK_LOG_WARNING,
               "no function of %s has samples of %s, so there is no such profile",
               target->elf->path, empty.rows);
    return NULL;
}

static pk_error *write_binary(job *run, const char *wanted)
{
    binary target;
    pk_error *error =
        binary_open(run->host, run->report, wanted, run->events.rows[0].index, &target);
    if (!error) {
        advise_on_binary(run->host, &target);
        error = write_profiles(run, &target);
    }
    binary_close(&target);
    return error;
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->comparisons.count)
        return pk_fail("a diff is no profile for BOLT; use `profkit report`");
    pk_array binaries = pk_option_list(host, "binary");
    job run = {.host = host,
               .report = report,
               .several_binaries = binaries.count > 1,
               .several_events = asks_for_several_events(host)};
    pk_error *error = choose_events(host, report, pk_option_list(host, "events"), &run.events);
    if (!error && !binaries.count)
        error = write_binary(&run, NULL);
    for (uint32_t i = 0; i < binaries.count && !error; i++)
        error = write_binary(&run, pk_array_text(binaries, i));
    pk_vector_clear(&run.events);
    pk_pool_clear(&run.paths);
    return error;
}

/* Finds what mistakes it can before a long run. */
static pk_error *begin(void *self)
{
    const pk_host *host = self;
    pk_array binaries = pk_option_list(host, "binary");
    if (strcmp(host->output(host)->path, "-") == 0 &&
        (binaries.count > 1 || asks_for_several_events(host)))
        return pk_fail_usage(NULL, "standard output holds one profile; for several binaries or "
                                   "events, make the output a folder");
    return NULL;
}

static const pk_option options[] = {
    {.name = "binary",
     .type = PK_OPTION_TEXTS,
     .help = "The program or library to write a profile for, or its unstripped copy; by default "
             "the hottest that is not a system library"},
    {.name = "events",
     .type = PK_OPTION_LIST,
     .help = "The events to write a profile each for, or all; by default the report's event"},
    {.name = "edges",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Write the branches of an event that has them, in place of its samples"},
};

static const pk_exporter exporter = {
    .size = sizeof exporter,
    .flags = PK_EXPORTER_NATIVE | PK_EXPORTER_OWN_FILES | PK_EXPORTER_EDGES | PK_EXPORTER_NO_ITEMS |
             PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_NO_LINES,
    .default_output = ".",
    .suffix = FDATA_SUFFIX,
    .begin = begin,
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "fdata",
    .summary = "A profile of one binary for llvm-bolt",
    .options = PK_ARRAY(options),
    .exporter = &exporter,
};
