/*
 * Exporter `autofdo`: a sample profile of one binary, for clang -fprofile-sample-use.
 *
 * Debian 12 has no converter from it to gcc's -fauto-profile. llvm-profdata cannot write that
 * format, and create_gcov 0.19 writes only its version 1, which gcc 12 refuses.
 */
#include "source.h"

#include "export/events.h"

#include <profkit/plugin.h>

enum {
    /* Below this, most lines of even a small program's hot functions have no count. */
    FEW_SAMPLES = 10000,
    NOTABLE_LOSS_PERCENT = 5
};

static void advise(const pk_host *host, const program *target, const counts *counted,
                   const attribution *result)
{
    const pk_report *report = target->file.report;
    const pk_event *event = pk_report_event(report, report->main_event);
    const char *path = target->file.elf->path;
    const char *things = counted->from_edges ? "taken branches" : "samples";
    if (!(event->flags & PK_EVENT_EXACT) && counted->taken < FEW_SAMPLES)
        pk_log(host, PK_LOG_WARNING,
               "too few %s in %s (%s): the compiler will take hot code for cold; record for "
               "longer, raise -F, or merge several recordings",
               things, path, pk_grouped(counted->taken).text);
    uint64_t all = result->placed + result->left_out;
    if (result->left_out)
        pk_log(host,
               result->left_out > all / 100 * NOTABLE_LOSS_PERCENT ? PK_LOG_WARNING : PK_LOG_HINT,
               "%s of %s %s in %s are left out: they are in stubs, or in code that was not built "
               "with " BUILD_FLAGS,
               pk_grouped(result->left_out).text, pk_grouped(all).text,
               counted->from_edges ? "executed instructions" : "samples", path);
    if (result->homonym)
        pk_log(host, PK_LOG_WARNING,
               "several functions of %s are called %s, and so share one profile; clang tells them "
               "apart with -funique-internal-linkage-names",
               path, result->homonym);
    export_mention_other_events(host, report);
    PK_AUTO_VECTOR pk_scratch name = {0};
    pk_log(host, PK_LOG_HINT,
           "%s %s of %s in %s; build it again with clang -fprofile-sample-use=PROFILE",
           pk_grouped(counted->taken).text, things, export_event_name(event, &name), path);
}

static pk_error *write_profile(const pk_host *host, const program *target)
{
    const pk_report *report = target->file.report;
    PK_AUTO(counts_clear) counts counted = {0};
    if (pk_option_integer(host, "edges"))
        counts_add_edges(&counted, target);
    if (!counted.from_edges)
        counts_add_samples(&counted, target);
    if (!counted.instructions.count)
        return pk_fail("%s has no samples of %s, so its profile would be empty; record while it is "
                       "busy, or choose another binary with --binary",
                       target->file.elf->path, pk_report_event(report, report->main_event)->name);

    PK_AUTO(profile_clear) profile tree = {0};
    attribution result = {0};
    pk_error *error = source_attribute(target, &counted, &tree, &result);
    if (error)
        return error;
    if (!result.placed)
        return pk_fail("the DWARF of %s does not say at which line any sampled function starts; "
                       "build it with " BUILD_FLAGS ", and record again",
                       target->file.elf->path);
    uint32_t changed = profile_write(&tree, host->output(host)->stream);
    if (changed)
        pk_log(host, PK_LOG_WARNING,
               "the profile cannot hold %u of the names in %s as they are; they are escaped, so "
               "the compiler will not find those functions",
               changed, target->file.elf->path);
    advise(host, target, &counted, &result);
    return NULL;
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->comparisons.count)
        return pk_fail("a diff is no profile for a compiler; use `profkit report`");
    if (report->main_event >= report->events.count)
        return pk_fail("there are no samples, so there is no profile; sample a longer run");
    PK_AUTO(program_close) program target = {0};
    pk_error *error = program_open(host, report, pk_option_text(host, "binary"), &target);
    return error ? error : write_profile(host, &target);
}

static const pk_option options[] = {
    {.name = "binary",
     .type = PK_OPTION_TEXT,
     .help = "The program or library to write the profile for, or its unstripped copy; by default "
             "the hottest that is not a system library"},
    {.name = "edges",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Count by the branches of an event that has them, in place of its samples"},
};

static const pk_exporter exporter = {
    .size = sizeof exporter,
    .flags = PK_EXPORTER_NATIVE | PK_EXPORTER_EDGES | PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY |
             PK_EXPORTER_NO_LINES,
    .suffix = ".prof",
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "autofdo",
    .summary = "A sample profile of one binary for clang -fprofile-sample-use",
    .options = PK_ARRAY(options),
    .exporter = &exporter,
};
