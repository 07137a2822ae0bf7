/* Runs a plan: collect, name, report, export. */
#ifndef CORE_RUN_RUN_H
#define CORE_RUN_RUN_H

#include "pipeline/plan.h"

enum exit_status {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_FAILED_WITH_COMMAND = 125, /* so that it is not taken for the command's own status */
};

/* Logs its errors, and returns the status to exit with. */
int run_plan(const struct plan *plan, bool ignore_command_status);

/* Starts the plugins and tries the outputs, but collects nothing and leaves no file. */
pk_error *run_check(const struct plan *plan);

/* Checks that it has a target if, and only if, a collector observes one. */
pk_error *run_check_target(const struct plan *plan);

/* Makes and destroys an instance of a plugin, with its default options. */
pk_error *run_try_plugin(struct loader *loader, const struct plugin *plugin);

/* Logs and destroys an error, and returns the status that goes with it. */
int exit_status_of(pk_error *error);

#endif
