#include "cli/invocation.h"

#include "cli/editing.h"
#include "cli/flags.h"

/* clang-format off */
static const pk_option COMMON[] = {
    {.name = "set", .type = PK_OPTION_TEXTS,
     .help = "Set PLUGIN.OPTION=VALUE, target.KEY=VALUE or report.KEY=VALUE"},
    {.name = "print-pipeline", .type = PK_OPTION_BOOL,
     .help = "Print the pipeline that this command stands for, and run nothing"},
    {.name = "verbose", .type = PK_OPTION_BOOL, .letter = 'v', .help = "Say more; twice for all"},
    {.name = "quiet", .type = PK_OPTION_BOOL, .letter = 'q', .help = "Show only warnings and errors"},
    {.name = "log", .type = PK_OPTION_TEXT, .help = "Append messages to this file too"},
    {.name = "help", .type = PK_OPTION_BOOL, .letter = 'h', .help = "Show this help"},
};
/* clang-format on */

const char *invocation_known(const struct invocation *invocation, const char *name)
{
    const struct node *node = node_find(invocation->known, name);
    return !node ? NULL : node->first ? node->first->text : node->text;
}

bool invocation_wants_help(const struct invocation *invocation)
{
    return invocation_known(invocation, "help");
}

static pk_error *compose(struct invocation *invocation, struct node **common)
{
    struct document *document = &invocation->document;
    const struct command *command = invocation->command;
    PK_AUTO_FREE char *place = pk_format("profkit %s", command->name);
    document->root = node_create(document, NODE_MAP, place);
    invocation->own = node_create(document, NODE_MAP, place);
    *common = node_create(document, NODE_MAP, place);
    invocation->flags.count = 0;
    flags_offer(invocation, "Options", command->options, invocation->own);
    flags_offer(invocation, "Every command", (pk_array)PK_ARRAY(COMMON), *common);
    pk_error *error = command->compose ? command->compose(invocation) : NULL;
    /* Keys that came after the first release go last, so that a plugin's option keeps its flag. */
    if (invocation->report_options.count)
        flags_offer(invocation, REPORT_HEADING, invocation->report_options,
                    edit_section(invocation, "report"));
    if (invocation->late_target_options.count)
        flags_offer(invocation, "Target", invocation->late_target_options,
                    edit_section(invocation, "target"));
    return error;
}

static pk_error *check_arguments(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    uint32_t count = invocation->arguments.count;
    if (count < command->least_arguments)
        return pk_fail_usage(NULL, "an argument is missing; usage: profkit %s %s", command->name,
                             command->usage);
    if (count > command->most_arguments)
        return pk_fail_usage(NULL, "unexpected argument '%s'; usage: profkit %s %s",
                             invocation->arguments.rows[command->most_arguments], command->name,
                             command->usage);
    return NULL;
}

static pk_error *read_settings(struct invocation *invocation, struct settings *settings,
                               pk_array options, const struct node *section)
{
    pk_arena *arena = &invocation->document.arena;
    pk_error *error = settings_init(settings, options, section->place, arena);
    return error ? error : settings_read(settings, section, section->place, NULL, arena);
}

pk_error *invocation_parse(struct invocation *invocation, const struct command *command,
                           struct loader *loader, char **words)
{
    *invocation = (struct invocation){.command = command, .loader = loader, .words = words};
    /* Which flags there are depends on some of them, such as -f. So look twice. */
    struct node *common;
    pk_error_destroy(compose(invocation, &common));
    pk_error_destroy(flags_parse(invocation, words, true));
    if (node_find(common, "help"))
        node_put(&invocation->document, invocation->own, "help", node_find(common, "help"));
    invocation->known = invocation->own;

    pk_error *error = compose(invocation, &common);
    /* The -h may be a launched command's, behind a flag of perf's. */
    invocation->may_be_perfs = invocation_wants_help(invocation) && words[1];
    if (error || invocation_wants_help(invocation))
        return error;
    if ((error = flags_parse(invocation, words, false)) || (error = check_arguments(invocation)) ||
        (error =
             read_settings(invocation, &invocation->settings, command->options, invocation->own)) ||
        (error =
             read_settings(invocation, &invocation->common, (pk_array)PK_ARRAY(COMMON), common)) ||
        (command->complete && (error = command->complete(invocation))))
        return error;
    PK_EACH_ROW (const char *, assignment, setting_list(&invocation->common, "set"))
        if ((error = edit_assign(invocation, *assignment)))
            return error;
    edit_complete_target(invocation);
    return NULL;
}

void invocation_deinit(struct invocation *invocation)
{
    pk_vector_clear(&invocation->flags);
    pk_vector_clear(&invocation->arguments);
    pk_vector_clear(&invocation->program);
    document_deinit(&invocation->document);
}
