/* A pipeline's `report` section: its options, and the view that they describe. */
#ifndef CORE_REPORT_VIEW_H
#define CORE_REPORT_VIEW_H

#include "config/settings.h"
#include "model/selection.h"

enum {
    KEY_COUNT = PK_KEY_TIME + 1
};

/* The filters on threads come first, then those on code, then those on where a branch came from. */
enum filter {
    FILTER_COMMS,
    FILTER_PIDS, /* int32_t, as are the next two */
    FILTER_TIDS,
    FILTER_CPUS,
    FILTER_LABELS,
    FILTER_DSOS,
    FILTER_FUNCS,
    FILTER_ADDRESSES, /* uint64_t */
    FILTER_SRCLINES,
    FILTER_FROM_DSOS,
    FILTER_FROM_FUNCS,
    FILTER_COUNT
};

extern const char *const FILTER_OPTIONS[FILTER_COUNT];

struct view {
    struct settings settings;
    pk_view shared;
    uint32_t key_bits;
    pk_array filters[FILTER_COUNT]; /* each is empty, or lists what may pass, mostly as texts */
    bool show_inlined;
    bool has_processors; /* some rewrite its stacks */
    uint32_t exporter_flags;
    struct detail detail;
};

extern const pk_array REPORT_OPTIONS;

/*
 * `options` are REPORT_OPTIONS and those of processors. `own` is an exporter's section, laid over
 * the pipeline's `common` one. Both may be NULL.
 */
pk_error *view_read(struct view *view, pk_array options, const struct node *common,
                    const struct node *own, bool is_diff, const char *place, pk_arena *arena);

/* Refuses a key that holds for every exporter, if it is in one exporter's section. */
pk_error *view_check_common(const struct node *own, const char *key);

static inline bool view_has_key(const struct view *view, enum pk_key key)
{
    return view->key_bits & (1U << key);
}

/* Sets what the pipeline's own section says of which data to take. */
pk_error *view_select(const struct view *view, struct selection *selection);

/* Works out the detail that it needs, for an exporter with these flags. */
void view_set_detail(struct view *view, uint32_t exporter_flags);

/* Whether it has any of the filters from `first` up to `past`. */
bool view_has_filter(const struct view *view, enum filter first, enum filter past);
bool view_goes_by_ids(const struct view *view);

#endif
