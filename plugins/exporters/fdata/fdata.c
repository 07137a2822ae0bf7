/* Exporter `fdata`: profiles for llvm-bolt, one file for each binary and event. */
#include "advice.h"
#include "events.h"
#include "paths.h"

#include "base/pool.h"
#include "base/system.h"

#include <errno.h>
#include <profkit/plugin.h>

typedef struct job {
    const pk_host *host;
    const pk_report *report;
    chosen_events events;
    bool several_binaries;
    bool several_events; /* as asked for, so that names do not depend on what a run yields */
    int32_t pid;         /* of the profiles being written, if they have cache_collect's names */
    time_t began;
    pk_pool paths; /* those that are written */
} job;

static bool asks_for_several_events(const pk_host *host)
{
    pk_array names = pk_option_list(host, "events");
    return names.count > 1 || (names.count == 1 && strcmp(pk_array_text(names, 0), "all") == 0);
}

static pk_error *write_profile(job *run, const binary *target, const chosen_event *event,
                               const profile *made)
{
    const char *given = run->host->output(run->host)->path;
    PK_AUTO_FREE char *path =
        run->pid ? cache_collect_path(given, run->pid, run->began, event->label)
                 : profile_path(given, pk_base_name(target->file.elf->path), run->several_binaries,
                                run->several_events ? event->label : NULL,
                                made->form == FORM_PRE_AGGREGATED ? PRE_AGGREGATED_SUFFIX
                                                                  : FDATA_SUFFIX);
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
                       target->file.elf->path, empty.rows);
    if (empty.count)
        pk_log(run->host, PK_LOG_WARNING,
               "no function of %s has samples of %s, so there is no such profile",
               target->file.elf->path, empty.rows);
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

static pk_error *write_binaries(job *run)
{
    pk_array binaries = pk_option_list(run->host, "binary");
    pk_error *error = binaries.count ? NULL : write_binary(run, NULL);
    for (uint32_t i = 0; i < binaries.count && !error; i++)
        error = write_binary(run, pk_array_text(binaries, i));
    return error;
}

static pk_error *write_process(job *run)
{
    const pk_report *whole = run->report;
    PK_AUTO_VECTOR PK_VECTOR(pk_weight) weights = {0};
    PK_EACH_ROW (pk_weight, weight, whole->weights)
        if (pk_report_thread(whole, weight->thread)->pid == run->pid)
            pk_push(&weights, *weight);
    pk_report part = *whole;
    part.weights = PK_ARRAY_OF(&weights);
    part.branches.count = part.ranges.count = 0;
    run->report = &part;
    pk_error *error = pk_error_wrap(write_binaries(run), "process %d", run->pid);
    run->report = whole;
    return error;
}

/* A process that was idle costs only its own files, unless all were. */
static pk_error *write_each_process(job *run)
{
    PK_AUTO_VECTOR pk_ids pids = {0};
    PK_EACH_ROW (pk_weight, weight, run->report->weights) {
        int32_t pid = pk_report_thread(run->report, weight->thread)->pid;
        if (pid > 0 && !pk_ids_contain(&pids, pid))
            pk_push(&pids, pid);
    }
    if (!pids.count)
        return pk_fail("no sample has a process to name a file after; add pid to --sort");
    PK_EACH (pid, &pids) {
        run->pid = *pid;
        pk_error *error = write_process(run);
        if (error && pid == &pids.rows[pids.count - 1] && !run->paths.texts.count)
            return error;
        if (error)
            pk_log(run->host, PK_LOG_WARNING, "%s", error->message);
        pk_error_destroy(error);
    }
    return NULL;
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->comparisons.count)
        return pk_fail("a diff is no profile for BOLT; use `profkit report`");
    pk_array binaries = pk_option_list(host, "binary");
    job run = {.host = host,
               .report = report,
               .began = time(NULL),
               .several_binaries = binaries.count > 1,
               .several_events = asks_for_several_events(host)};
    pk_error *error = choose_events(host, report, pk_option_list(host, "events"), &run.events);
    if (!error)
        error = pk_option_integer(host, "cache-collect-names") ? write_each_process(&run)
                                                               : write_binaries(&run);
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
    {.name = "cache-collect-names",
     .type = PK_OPTION_BOOL,
     .help = "Write the samples of each process to PID_DATE_TIME_EVENT.txt in the output folder"},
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
