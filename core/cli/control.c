/* The command control: steer a run that has a control socket. */
#include "cli/invocation.h"

#include <profkit/client.h>

static const pk_option ACTION = {
    .name = "the action",
    .type = PK_OPTION_TEXT,
    .choices = "start|pause|resume|stop|status|output",
};

static int execute(struct invocation *invocation)
{
    const char *socket = invocation->arguments.rows[0];
    const char *action = invocation->arguments.rows[1];
    struct document *document = &invocation->document;
    pk_value checked;
    pk_run_state state;
    pk_error *error = value_parse(&ACTION, node_create_text(document, action, "profkit control"),
                                  &document->arena, &checked);
    PK_AUTO_FREE char *path = NULL;
    if (error || (error = strcmp(action, "output") ? pk_control(socket, action, &state)
                                                   : pk_control_output(socket, &path)))
        return exit_status_of(error);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    puts(pk_text_printable(path ? path : state.text, &scratch));
    return EXIT_OK;
}

const struct command CONTROL_COMMAND = {
    .name = "control",
    .usage = "SOCKET start|pause|resume|stop|status|output",
    .summary = "Steer a run that has --control SOCKET, and print its state or the file it saved",
    .example = "profkit control run.sock pause",
    .least_arguments = 2,
    .most_arguments = 2,
    .execute = execute,
};
