/* Which of the collected data goes into the profile, and in how much detail. */
#ifndef CORE_MODEL_SELECTION_H
#define CORE_MODEL_SELECTION_H

#include "model/profile.h"

/* What costs time or memory, and so is kept only if a view has a use for it. */
struct detail {
    bool ids; /* tell threads of one name apart */
    bool cpus;
    bool times; /* tell steps of time apart */
    bool wakers;
    bool edges;
    bool lines; /* inline chains, files and lines */
};

struct selection {
    pk_selection sources;

    /* Samples, by their time since their source began. */
    uint64_t from;
    uint64_t to;
    uint64_t time_step;

    pk_array excluded_threads;   /* const char * */
    pk_array excluded_processes; /* const char * */
    pk_array excluded_tids;      /* int32_t */
    int32_t excluded_pid;        /* or -1 */

    struct detail detail; /* all that any view needs */
    bool edge_stacks;     /* note for each edge the stack that it came with */
    bool stacks;          /* otherwise the tree has only their leaves */
};

static inline bool selection_has_window(const struct selection *selection)
{
    return selection->from || selection->to != UINT64_MAX;
}

bool selection_takes_source(const pk_selection *selection, const struct source *source);

/* `thread` has its true pid and tid. */
bool selection_takes_thread(const struct selection *selection, const pk_thread *thread);

#endif
