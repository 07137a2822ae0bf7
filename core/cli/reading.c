/* The commands that read files: report, annotate, script, diff, dump and archive. */
#include "cli/compose.h"
#include "cli/editing.h"
#include "cli/inputs.h"

static const pk_option WITH_FORMAT[] = {FORMAT_OPTION("text")};
static const pk_option SCRIPT_FORMAT[] = {FORMAT_OPTION("script")};

/* As with perf, a file may also be named without -i. */
static pk_error *take_inputs(struct invocation *invocation)
{
    PK_EACH (path, &invocation->arguments) {
        edit_append(&invocation->document, composed_entry(invocation, PK_COLLECTOR), "inputs",
                    *path, invocation->document.root->place);
        invocation->may_be_perfs |= strcmp(*path, "-") != 0 && access(*path, F_OK) != 0;
    }
    return inputs_distribute(invocation, composed_entry(invocation, PK_COLLECTOR));
}

static pk_error *compose_report_command(struct invocation *invocation)
{
    pk_error *error = compose_collector(invocation, DEFAULT_READER);
    compose_report(invocation);
    compose_alias(invocation, "call-stack", NULL, 'g', NULL);
    compose_alias(invocation, "branch", NULL, 'b', NULL);
    return error ? error : compose_exporter(invocation, NULL);
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .usage = "[-i FILE|DIR]... [--event NAME] [--sort KEYS] [--children] [-f FORMAT] [-o FILE]",
    .summary = "Report on recordings and other tools' profiles, in any format",
    .example = "profkit report -i perf.data --children",
    .most_arguments = UINT32_MAX,
    .options = PK_ARRAY(WITH_FORMAT),
    .compose = compose_report_command,
    .complete = take_inputs,
};

static const pk_option ANNOTATE_FORMAT[] = {
    {.name = "format",
     .type = PK_OPTION_TEXT,
     .letter = 'f',
     .default_value = "text",
     .choices = "text|json|html",
     .help = "The exporter, whose options are then flags too"}};

static pk_error *complete_annotate(struct invocation *invocation)
{
    struct node *report = edit_section(invocation, "report");
    const pk_texts *given = &invocation->arguments;
    if (given->count || !node_find(report, "annotate"))
        edit_set(&invocation->document, report, "annotate", given->count ? given->rows[0] : "*",
                 report->place);
    return inputs_distribute(invocation, composed_entry(invocation, PK_COLLECTOR));
}

const struct command ANNOTATE_COMMAND = {
    .name = "annotate",
    .usage = "[-i FILE|DIR]... [FUNCTION] [--event NAME] [-f text|json|html] [-o FILE]",
    .summary = "Show which instructions and source lines of a function have the samples",
    .example = "profkit annotate -i perf.data parse",
    .most_arguments = 1,
    .options = PK_ARRAY(ANNOTATE_FORMAT),
    .perfs_letters = "s",
    .compose = compose_report_command,
    .complete = complete_annotate,
};

const struct command SCRIPT_COMMAND = {
    .name = "script",
    .usage = "[-i FILE|DIR]... [-F FIELDS] [--time START,END] [-f script|jsonl] [-o FILE]",
    .summary = "Print every sample in order of time, with its stack",
    .example = "profkit script -i perf.data --time 1s,1.3s",
    .most_arguments = UINT32_MAX,
    .options = PK_ARRAY(SCRIPT_FORMAT),
    .perfs_letters = "gs",
    .compose = compose_report_command,
    .complete = take_inputs,
};

static pk_error *compose_diff(struct invocation *invocation)
{
    compose_report(invocation);
    return compose_exporter(invocation, NULL);
}

static pk_error *complete_diff(struct invocation *invocation)
{
    struct document *document = &invocation->document;
    pk_error *error = NULL;
    for (int i = 0; i < 2 && !error; i++) {
        const char *side = i ? "after" : "before";
        struct node *entry = edit_add_entry(invocation, PK_COLLECTOR, DEFAULT_READER, side);
        edit_append(document, entry, "inputs", invocation->arguments.rows[i], side);
        edit_set(document, entry, "side", side, side);
        edit_set(document, entry, "skip-replaced", "true", side);
        error = inputs_distribute(invocation, entry);
    }
    return error;
}

const struct command DIFF_COMMAND = {
    .name = "diff",
    .usage = "BEFORE AFTER [--event NAME] [--sort KEYS] [--shares] [--fail-above PERCENT] "
             "[-f FORMAT] [-o FILE]",
    .summary = "Compare two profiles, or two folders of them",
    .example = "profkit diff old.data new.data --fail-above 10",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = PK_ARRAY(WITH_FORMAT),
    .compose = compose_diff,
    .complete = complete_diff,
};

static pk_error *compose_dump(struct invocation *invocation)
{
    compose_no_symbolizers(invocation);
    pk_error *error = compose_collector(invocation, DEFAULT_READER);
    return error ? error : compose_exporter(invocation, "dump");
}

const struct command DUMP_COMMAND = {
    .name = "dump",
    .usage = "[-i FILE]",
    .summary = "Show a recording's header, attributes, features and records",
    .example = "profkit dump -i perf.data",
    .most_arguments = 1,
    .compose = compose_dump,
    .complete = take_inputs,
};

static pk_error *compose_archive(struct invocation *invocation)
{
    pk_error *error = compose_collector(invocation, DEFAULT_READER);
    compose_symbol_flags(invocation);
    return error ? error : compose_exporter(invocation, "archive");
}

const struct command ARCHIVE_COMMAND = {
    .name = "archive",
    .usage = "[-i FILE] -o DIR",
    .summary = "Copy a recording's binaries and debug files into a folder for --symbol-dir",
    .example = "profkit archive -i perf.data -o symbols",
    .most_arguments = UINT32_MAX,
    .compose = compose_archive,
    .complete = take_inputs,
};
