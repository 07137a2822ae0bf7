/* A pipeline's `report` section: its options, and the view that they describe. */
#ifndef CORE_REPORT_VIEW_H
#define CORE_REPORT_VIEW_H

#include "config/settings.h"
#include "model/selection.h"

enum {
    KEY_COUNT = PK_KEY_FROM_FUNC + 1
};

/* Each is empty, or lists what may pass. */
struct filters {
    pk_array comms; /* const char * */
    pk_array pids;  /* int32_t, as are the next two */
    pk_array tids;
    pk_array cpus;
    pk_array dsos; /* const char *, as are the rest but `addresses` */
    pk_array funcs;
    pk_array srclines;
    pk_array from_dsos;
    pk_array from_funcs;
    pk_array addresses; /* uint64_t */
};

struct view {
    struct settings settings;
    pk_view shared;
    uint32_t key_bits;
    struct filters filters;
    bool show_inlined;
    bool charge_named;
};

extern const pk_array REPORT_OPTIONS;

/* `own` is an exporter's section, laid over the pipeline's `common` one. Both may be NULL. */
pk_error *view_read(struct view *view, const struct node *common, const struct node *own,
                    bool is_diff, const char *place, pk_arena *arena);

static inline bool view_has_key(const struct view *view, enum pk_key key)
{
    return view->key_bits & (1U << key);
}

/* Sets what the pipeline's own section says of which data to take. */
pk_error *view_select(const struct view *view, struct selection *selection);

/* Adds the detail that a view needs. */
void view_require(const struct view *view, struct selection *selection);

/* Whether it shows or filters by anything that only debug information gives. */
bool view_needs_lines(const struct view *view);

#endif
