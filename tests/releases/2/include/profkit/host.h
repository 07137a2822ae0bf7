/* What profkit does for a plugin. Each instance has a host of its own, valid all its life. */
#ifndef PROFKIT_HOST_H
#define PROFKIT_HOST_H

#include "error.h"
#include "option.h"
#include "report.h"
#include "sample.h"
#include "symbolizer.h"

enum pk_log_level {
    PK_LOG_ERROR = 0,
    PK_LOG_WARNING = 1, /* the result is affected. Kept in the report, as notices are */
    PK_LOG_NOTICE = 2,  /* the run differs from what was asked for; hidden by -q */
    PK_LOG_HINT = 3,    /* what was written, or what to do next; hidden by -q, and not kept */
    PK_LOG_INFO = 4,    /* shown by -v */
    PK_LOG_DEBUG = 5    /* shown by -vv */
};

/* What this run has a use for. A collector may leave out the rest. */
enum pk_wants {
    PK_WANTS_ORIGINS = 1 << 0,  /* pk_record.origin, and opaque records */
    PK_WANTS_BRANCHES = 1 << 1, /* the branches of samples, and edge records */
    PK_WANTS_LABELS = 1 << 2    /* [2] even labels that differ from sample to sample */
};

/* [2] What a processor does with samples. */
enum pk_sample_use {
    PK_SAMPLES_IGNORED = 0,
    PK_SAMPLES_SEEN = 1,
    PK_SAMPLES_REPLAYED = 2 /* it sees them, and the host keeps those that follow for a replay */
};

enum pk_output_flags {
    PK_OUTPUT_TERMINAL = 1 << 0,
    PK_OUTPUT_COLOUR = 1 << 1,  /* a terminal, and NO_COLOR is not set */
    PK_OUTPUT_SEEKABLE = 1 << 2 /* a regular file, written from its start */
};

/*
 * A file that the host owns. Write to it and leave it open: the host checks for write errors, and
 * gives the file its name once the exporter has succeeded.
 */
typedef struct pk_output {
    uint32_t size;
    uint32_t flags; /* enum pk_output_flags */
    FILE *stream;
    const char *path; /* "-" for standard output */
    uint32_t columns; /* the terminal's width, or 0 */
    uint32_t reserved;
} pk_output;

/* An extension that an installed plugin offers. */
typedef struct pk_offer {
    const char *plugin;
    const void *extension;
    int32_t priority;
    uint32_t bundled; /* 1 if it came with profkit */
} pk_offer;

/* [2] */
enum pk_selection_flags {
    PK_SELECTION_DIFF = 1 << 0, /* the spread between sources is used to tell changes from noise */
    PK_SELECTION_IDS = 1 << 1   /* a view sorts or filters by pid, tid or CPU */
};

/*
 * [2] What the run keeps of its inputs. A collector that reads a store can leave the rest there.
 * The host judges each source again, by its properties.
 */
typedef struct pk_selection {
    uint32_t size;
    uint32_t flags;    /* enum pk_selection_flags */
    pk_array labels;   /* const char *: KEY=VALUE. A source has each as a label or property */
    const char *since; /* each is the start of a `started` property, or NULL */
    const char *until; /* all dates that begin with it are included */
    const char *event; /* the name given for the only event that is shown; or NULL */
} pk_selection;

typedef struct pk_host pk_host;
struct pk_host {
    uint32_t size;
    uint32_t abi;
    const char *version; /* of profkit */
    uint32_t wants;      /* enum pk_wants; set before a collector is opened */
    uint32_t reserved;
    pk_array symbol_dirs; /* const char *: where the user keeps binaries and debug files */

    /* The host escapes control characters, and shows a warning or notice once per run. */
    void (*log)(const pk_host *host, uint32_t level, const char *message);

    /* For slow work; cheap to call. `total` is 0 if unknown. */
    void (*progress)(const pk_host *host, const char *activity, uint64_t done, uint64_t total);

    /* An option from the plugin's own table. The value lives as long as the instance. */
    const pk_value *(*option)(const pk_host *host, const char *name);

    /* A module by its id, or NULL. */
    const pk_module *(*module)(const pk_host *host, uint32_t id);

    /* Adds a line to what `--explain-symbols` says of a module: a path, and why it was refused. */
    void (*explain)(const pk_host *host, uint32_t module, const char *text);

    /*
     * The collector plugins that offer the extension `name`, as pk_offer rows that live as long as
     * the instance: those that are not bundled first, then by falling priority. It loads every
     * collector, so ask only when needed.
     */
    pk_array (*offers)(const pk_host *host, const char *name);

    /*
     * [collectors, processors] Takes a batch of `const pk_record *`. Pass an error on, and emit no
     * more. processor.h says what a processor may emit.
     */
    pk_error *(*emit)(const pk_host *host, pk_array batch);

    /*
     * [collectors] Promises that no later record of this source is older than `time`, so that the
     * host can pass on what it holds. Without it, the host orders within a bounded window.
     */
    pk_error *(*advance)(const pk_host *host, uint64_t time);

    /* [exporters] The pipeline's output. With PK_EXPORTER_OWN_FILES only its `path` is set. */
    const pk_output *(*output)(const pk_host *host);

    /* [exporters] One more file, in folders that are made as needed. */
    pk_error *(*open_output)(const pk_host *host, const char *path, const pk_output **output);

    /* Ends a live run in good order, as when its time is up. [2] A NULL reason makes no note. */
    void (*request_stop)(const pk_host *host, const char *reason);

    /* [2] The rest came with ABI 2. */

    /*
     * [in `report`, but not for a snapshot] Calls `take` with batches of pk_replayed_sample: the
     * samples behind the report's weights, source by source and in order of time. An exporter needs
     * PK_EXPORTER_REPLAY, and a processor PK_SAMPLES_REPLAYED.
     */
    pk_error *(*replay)(const pk_host *host, pk_error *(*take)(void *context, pk_array samples),
                        void *context);

    /*
     * [exporters, in `records`] The report of the run so far, on loan until that call returns or
     * asks again. Its indexes hold for itself alone.
     */
    pk_error *(*snapshot)(const pk_host *host, const pk_report **report);

    /* [processors] An event of the ordered stream, on loan; or NULL. */
    const pk_event *(*event)(const pk_host *host, uint32_t number);

    /*
     * [processors, in `record`] Defines a derived event for the current source, and returns its
     * number; or PK_NONE if it has no name. In a report, find the event by its name.
     */
    uint32_t (*define_event)(const pk_host *host, const pk_event_record *event);

    /*
     * [processors, in `record`] Adds a label to the sample that is being processed, or changes its
     * value. The host copies both texts.
     */
    pk_error *(*add_label)(const pk_host *host, pk_sample *sample, const char *key,
                           const char *value);

    /* [processors] Takes an enum pk_sample_use; see PK_PROCESSOR_ASKS_FOR_SAMPLES. */
    void (*want_samples)(const pk_host *host, uint32_t wanted);

    /*
     * The extension `name` of the collector `plugin`. Unlike `offers`, it loads no other plugin.
     * The table lives as long as the instance.
     */
    pk_error *(*extension)(const pk_host *host, const char *plugin, const char *name,
                           const void **table);

    /*
     * [live collectors] The installed runtime plugins, as pk_offer rows that lead to a pk_runtime
     * and live as long as the instance.
     */
    pk_array (*runtimes)(const pk_host *host);

    /* [live collectors] The id of the module that has this identity in process `pid`. */
    uint32_t (*module_id)(const pk_host *host, const pk_module_identity *identity, int32_t pid);

    /*
     * [live collectors] Calls the pipeline's unwinder at once, with the collector's own mappings
     * and with versions of them from 1 up. The host sets `arch`.
     */
    void (*unwind)(const pk_host *host, const pk_unwind_request *request, pk_unwind_result *result);

    /*
     * [processors and exporters, while they have a report] The run's symbolizers by index, for
     * questions about code that has no samples. Past the last one, `calls` is NULL.
     */
    pk_symbolizer_instance (*symbolizer)(const pk_host *host, uint32_t index);

    /* Asks a live run for output, as `profkit control SOCKET output` does. */
    void (*request_output)(const pk_host *host);

    const pk_selection *selection; /* NULL for a command */

    void *owner; /* the host's own. With it, a copy of a host works as the host does */
};

PK_PRINTF(3, 4)
static inline void pk_log(const pk_host *host, uint32_t level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *text = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    host->log(host, level, text->message);
    pk_error_destroy(text);
}

/* A bool, an integer, a duration, a size, or the index of a choice. */
static inline int64_t pk_option_integer(const pk_host *host, const char *name)
{
    return host->option(host, name)->integer;
}

static inline const char *pk_option_text(const pk_host *host, const char *name)
{
    return host->option(host, name)->text;
}

static inline pk_array pk_option_list(const pk_host *host, const char *name)
{
    return host->option(host, name)->list;
}

static inline pk_error *pk_emit(const pk_host *host, const pk_record *record)
{
    pk_array batch = {&record, 1, sizeof(const pk_record *)};
    return host->emit(host, batch);
}

#endif
