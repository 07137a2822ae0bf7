/*
 * A collector emits records. One that is not live is opened, then read until it has finished;
 * several of those run one after another. Live collectors share one target and one clock:
 *
 *     wrap, [the command is forked and held], open, start, [it execs],
 *     read ... (stop, start) ..., stop, [the host ends the command], finish
 *
 * With `target.repeat` that sequence runs again on the same instance. After an error, the only
 * calls that follow are finish, if open had succeeded, and destroy. Every call but read is
 * optional.
 */
#ifndef PROFKIT_COLLECTOR_H
#define PROFKIT_COLLECTOR_H

#include "error.h"

enum pk_target_flags {
    PK_TARGET_LAUNCHED = 1 << 0,    /* `pids` holds one process that has yet to exec */
    PK_TARGET_SYSTEM = 1 << 1,      /* everything that runs on `cpus` */
    PK_TARGET_PAUSED = 1 << 2,      /* the first start comes after the exec, or never */
    PK_TARGET_JUST_STARTED = 1 << 3 /* [2] `pids` is new, and is wanted from its start */
};

/*
 * Exactly one of pids, tids, cgroup and PK_TARGET_SYSTEM says what to observe. A command that runs
 * beside a cgroup or the whole system only sets the duration, and does not show here.
 */
typedef struct pk_target {
    uint32_t size;
    uint32_t flags;     /* enum pk_target_flags */
    pk_array pids;      /* int32_t: processes, with all their threads */
    pk_array tids;      /* int32_t: single threads */
    pk_array cpus;      /* int32_t: those that the user chose; empty for all */
    const char *cgroup; /* the path of its folder; or NULL */
    int32_t clock;      /* the clockid_t that records are timed by */
    uint32_t reserved;
} pk_target;

enum pk_collector_flags {
    PK_COLLECTOR_LIVE = 1 << 0 /* it observes the pipeline's target */
};

typedef struct pk_collector {
    uint32_t size;
    uint32_t flags; /* enum pk_collector_flags */

    /*
     * Has the command run under another program. Both are arrays of `const char *`, and `wrapped`
     * must live until the next call. Not called if there is no command. The flags are those that
     * the pk_target will have.
     */
    pk_error *(*wrap)(void *self, uint32_t target_flags, pk_array command, pk_array *wrapped);

    /* Gets ready, and emits definitions. `target` is NULL unless live; it lives until finish. */
    pk_error *(*open)(void *self, const pk_target *target);

    /* Begins or resumes. If the command is still held, begin at its exec. */
    pk_error *(*start)(void *self);

    /* A descriptor that is readable when read has work, or -1. Asked once, after open. */
    int32_t (*descriptor)(void *self);

    /*
     * Emits what there is. A live collector must not block: it is read when its descriptor is
     * ready, and at least ten times a second. Set `*finished` to 1 if no more will come; a live
     * run ends when every collector has.
     */
    pk_error *(*read)(void *self, uint32_t *finished);

    /* Pauses or ends. Nothing that happens after it returns may be measured. */
    pk_error *(*stop)(void *self);

    /* Emits all that is left, and releases what open took. */
    pk_error *(*finish)(void *self);
} pk_collector;

/*
 * ---- Extension: reading a kind of file ----
 *
 * A command that reads files gives each to the first collector that knows it by its content: those
 * that are not bundled are asked first. The collector takes its files in an option named `inputs`,
 * of the type PK_OPTION_TEXTS, where "-" is standard input. It opens each and reads it from its
 * first byte, since the host takes nothing out of a pipe. Such a command replaces a folder with its
 * files, and decompresses nothing.
 */

#define PK_FILE_READER "profkit.file-reader/1"

typedef struct pk_file_reader {
    uint32_t size;
    uint32_t reserved;
    /* 1 if it reads files that begin with these bytes, of which there are at most 64. */
    uint32_t (*accepts)(pk_array first_bytes);
    /*
     * [2] If it is set, it is asked in place of `accepts`, with up to 64 KiB. Of a pipe it may be
     * shown fewer at first, and be asked again, but only until there are 4 KiB.
     */
    uint32_t (*recognizes)(pk_array first_bytes);
    const char *format; /* [2] for a list of the known formats, such as "folded stacks"; or NULL */
    pk_array schemes;   /* [2] const char *: it takes the inputs that begin so, as "acme://" */
} pk_file_reader;

/* ---- [2] Extension: what other tools call an event in their recordings ---- */

#define PK_EVENT_ALIASES "profkit.event-aliases/1"

typedef struct pk_event_alias {
    const char *event;  /* profkit's name for it, such as "l1d-refill" */
    const char *others; /* with commas between them */
} pk_event_alias;

typedef struct pk_event_aliases {
    uint32_t size;
    uint32_t reserved;
    pk_array aliases; /* pk_event_alias */
} pk_event_aliases;

#endif
