/*
 * [2] A command plugin is run as `profkit NAME PIPELINE`, and decides when and how often that
 * pipeline runs: see `execute`. Its options are its flags, beside --set and those of a target. A
 * command that takes no pipeline has `translate`, which reads the command line itself and may run
 * other commands.
 *
 * Unlike other plugins it has the process to itself, and may print, fork and handle signals. Of its
 * host it may call `log` and `option`; the other functions are NULL.
 */
#ifndef PROFKIT_COMMAND_H
#define PROFKIT_COMMAND_H

#include "error.h"
#include "exporter.h"
#include "host.h"

typedef struct pk_pipeline_output {
    const char *exporter; /* its name */
    const char *path;     /* "-" for standard output */
    const char *suffix;   /* see pk_exporter, as for `flags` */
    uint32_t flags;
    uint32_t is_default; /* 1 if the user did not choose the path */
} pk_pipeline_output;

enum pk_run_flags {
    PK_RUN_CHECK = 1 << 0, /* as `profkit check` does: collect nothing */
    PK_RUN_QUIET = 1 << 1  /* log only warnings and errors, unless the user asked for more */
};

/*
 * A pipeline that has been read and checked. A later change of its file does not affect it. It and
 * all that it gives live until the command calls `destroy`.
 */
typedef struct pk_pipeline pk_pipeline;
struct pk_pipeline {
    uint32_t size;
    uint32_t reserved;
    pk_array outputs; /* pk_pipeline_output, one for each exporter */

    /* A key of its `target` section, and unless `place` is NULL, where that was set. */
    const pk_value *(*target)(const pk_pipeline *pipeline, const char *key, const char **place);

    /*
     * Runs it, once. Call it in a child that you have forked for this, and then call _exit.
     * `settings` are texts as --set takes them. `paths` has a text for each output, or is empty to
     * keep their paths. `flags` are pk_run_flags. It logs its own errors, and returns 0, 1 for a
     * failure or 2 for a mistake, whatever became of a launched command.
     *
     * It gives back the signal mask of the start. SIGINT and SIGTERM then end it in good order, if
     * they still have the host's handlers. They end the parent at once, unless it blocks or handles
     * them.
     */
    int32_t (*run)(pk_pipeline *pipeline, pk_array settings, pk_array paths, uint32_t flags);

    void (*destroy)(pk_pipeline *pipeline);
};

enum pk_flag_kind {
    PK_FLAG_UNKNOWN = 0,
    PK_FLAG_SWITCH = 1,
    PK_FLAG_WITH_VALUE = 2
};

typedef struct pk_invocation pk_invocation;
struct pk_invocation {
    uint32_t size;
    uint32_t reserved;
    const char *path; /* of the pipeline's file */

    /* Reads that file as it is now, and applies the command line to it. */
    pk_error *(*load)(const pk_invocation *invocation, pk_pipeline **pipeline);

    /* In a child that is about to exec: gives back the start's signal actions, mask and limits. */
    void (*restore)(void);

    pk_array words; /* const char *: all that follows the command's name */

    /*
     * Does what `profkit WORDS` does, in this process or a forked child, and returns the exit
     * status. It first gives back the signal mask of the start.
     */
    int32_t (*run)(pk_array words);

    /*
     * Only for the command `perf`, when the host offers it a line that it could not read itself.
     * `words` then begin with that line's command, and this says what "-x" or "--name" is to it.
     * Returns an enum pk_flag_kind. If `translate` declines, the host goes on with the line.
     */
    uint32_t (*flag_kind)(const pk_invocation *invocation, const char *spelling);
};

#define PK_COMMAND_DECLINED (-1)

typedef struct pk_command {
    uint32_t size;
    uint32_t reserved;
    const char *usage;            /* what follows its name */
    const char *example;          /* a whole command line */
    const char *default_exporter; /* for a pipeline that lists none; NULL for text */

    /*
     * Is called once the command line has been read. An error makes the exit status 1, or 2 if it
     * is of usage. One with an empty message, for what was already logged, does only that.
     */
    pk_error *(*execute)(void *self, const pk_invocation *invocation);

    /*
     * Gets the command line before the host has read it, so there is no `path`, `load` or option,
     * and the instance is the host. Returns the exit status, or PK_COMMAND_DECLINED to leave the
     * words to `execute`. It prints its own --help. Without a `usage` the command is not listed.
     * A command needs only one of the two calls.
     */
    int32_t (*translate)(const pk_host *host, const pk_invocation *invocation);
} pk_command;

#endif
