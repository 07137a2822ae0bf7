/* Which of the collected data goes into the profile, and in how much detail. */
#ifndef CORE_MODEL_SELECTION_H
#define CORE_MODEL_SELECTION_H

#include "model/profile.h"

struct selection {
    /* Sources: all of these must hold. */
    pk_array labels;   /* const char *: KEY=VALUE */
    const char *since; /* dates, as the start of a `started` property; or NULL */
    const char *until;

    /* Samples, by their time since their source began. */
    uint64_t from;
    uint64_t to;

    pk_array excluded_threads;   /* const char * */
    pk_array excluded_processes; /* const char * */
    pk_array excluded_tids;      /* int32_t */
    int32_t excluded_pid;        /* or -1 */

    bool keep_ids; /* tell threads of one name apart */
    bool keep_cpus;
    bool keep_edges;
    bool stream_timed; /* an exporter takes each timed record, a sample with its node */
    bool derive_off_cpu;
};

bool selection_takes_source(const struct selection *selection, const struct source *source);

/* `thread` has its true pid and tid. */
bool selection_takes_thread(const struct selection *selection, const pk_thread *thread);

#endif
