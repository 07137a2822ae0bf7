/* The command top: a screen on a live target, with a flight recorder behind it, or on a file. */
#include "cli/compose.h"
#include "cli/editing.h"
#include "cli/inputs.h"

static const pk_option OPTIONS[] = {{.name = "inputs",
                                     .type = PK_OPTION_TEXTS,
                                     .letter = 'i',
                                     .help = "Browse these recordings, in place of a target"}};

static pk_error *compose(struct invocation *invocation)
{
    struct document *document = &invocation->document;
    bool reads = invocation_known(invocation, "inputs");
    pk_error *error = compose_collector(invocation, reads ? DEFAULT_READER : "sample");
    (reads ? compose_report : compose_target)(invocation);
    compose_symbol_flags(invocation);
    if (!error && !reads && !(error = compose_exporter(invocation, "backtrack"))) {
        const char *place = document->root->place;
        edit_set(document, composed_entry(invocation, PK_EXPORTER), "remind", "false", place);
        edit_set(document, composed_entry(invocation, PK_COLLECTOR), "default-frequency", "99",
                 place);
    }
    return error ? error : compose_exporter(invocation, "top");
}

static pk_error *complete(struct invocation *invocation)
{
    struct node *collector = composed_entry(invocation, PK_COLLECTOR);
    PK_EACH_ROW (const char *, input, setting_list(&invocation->settings, "inputs"))
        edit_append(&invocation->document, collector, "inputs", *input, "-i");
    /* As with perf. Like a file's target, it gives way to one that a flag chooses. */
    struct node *target = edit_section(invocation, "target");
    if (!node_find(collector, "inputs") && !invocation->program.count &&
        !node_find(target, "system"))
        node_put(&invocation->document, target, "system",
                 node_create_text(&invocation->document, "true", target->place));
    return inputs_distribute(invocation, collector);
}

const struct command TOP_COMMAND = {
    .name = "top",
    .usage = "[-e EVENTS] [-F HZ] (TARGET | -i FILE)",
    .summary = "Watch a target's hottest functions as it runs, or browse a recording",
    .example = "profkit top -a",
    .launches = true,
    .options = PK_ARRAY(OPTIONS),
    .perfs_letters = "Drz",
    .compose = compose,
    .complete = complete,
};
