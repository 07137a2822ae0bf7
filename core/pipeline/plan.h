/* A pipeline whose plugins have been found and whose every value has been checked. */
#ifndef CORE_PIPELINE_PLAN_H
#define CORE_PIPELINE_PLAN_H

#include "pipeline/target.h"
#include "plugin/loader.h"
#include "report/view.h"

/* One entry of the collectors, symbolizers, processors or exporters. */
struct stage {
    const struct plugin *plugin;
    struct settings settings;
    bool is_default;    /* a symbolizer that the pipeline did not ask for */
    uint32_t side;      /* of a collector */
    uint32_t scope;     /* of a processor: the number of its view, or ALL_VIEWS */
    const char *output; /* of an exporter, as are the rest */
    const char *output_place;
    struct view view;
    enum stream_mode {
        STREAM_DEFINITIONS, /* it takes no timed records */
        STREAM_DIRECT,
        STREAM_DEFERRED /* it gets its records when the names are known */
    } stream;
};

/* An exporter's view has the exporter's number. */
#define ALL_VIEWS PK_NONE
#define PIPELINE_VIEW (PK_NONE - 1)

typedef PK_VECTOR(struct stage) stage_list;

struct plan {
    struct loader *loader;
    pk_arena arena;
    stage_list collectors;
    stage_list symbolizers;
    stage_list processors; /* in the order in which they run */
    stage_list exporters;
    struct target_plan target;
    struct view report;
    struct selection selection;
    bool is_live;
    bool has_live_view; /* see PK_EXPORTER_SCREEN */
    uint32_t views;
    uint32_t stack_readers; /* among its exporters */
    bool is_diff;
};

/* The plan borrows from the document and the loader. Deinit it after an error too. */
pk_error *plan_build(struct plan *plan, const struct document *document, struct loader *loader);
void plan_deinit(struct plan *plan);

/* The keys of a `report` section: the core's, then those of the processors of a view. */
pk_array plan_report_options(struct loader *loader, pk_arena *arena);

/* "collectors" */
const char *plan_section(uint32_t kind);

/* The plugin that an entry names: a bare name, or a map with the key `plugin`. */
pk_error *plan_entry_plugin(struct loader *loader, uint32_t kind, const struct node *entry,
                            const struct plugin **plugin);

#endif
