#include "labels.h"

#include "base/short_name.h"

#define RUNTIME_FLAGS (PK_FRAME_RUNTIME | PK_FRAME_INTERPRETED | PK_FRAME_JIT)

static uint32_t add_function(label_set *labels, const char *name, const char *path, uint32_t kind)
{
    path = pk_intern(&labels->library_names, path);
    uint32_t library = pk_table_intern(&labels->libraries, &path, NULL);
    labels->libraries.rows[library].kind = kind;

    struct function_key key = {name, labels->ignores_libraries ? NULL : path};
    uint32_t function = pk_table_intern(&labels->functions, &key, NULL);
    labels->functions.rows[function].library = library;
    return function;
}

static bool has_key(const pk_view *view, uint32_t wanted)
{
    PK_EACH_ROW (pk_sort_key, key, view->keys) {
        if (key->key == wanted)
            return true;
    }
    return false;
}

void labels_init(label_set *labels, const pk_report *report)
{
    *labels = (label_set){
        .report = report,
        .ignores_libraries = report->comparisons.count && !has_key(report->view, PK_KEY_DSO),
        .by_report_function = pk_allocate(report->functions.count, sizeof(uint32_t)),
        .is_runtime_module = pk_allocate(report->modules.count, sizeof(bool)),
    };
    for (uint32_t i = 0; i < report->functions.count; i++)
        labels->by_report_function[i] = PK_NONE;
    PK_EACH_ROW (pk_frame, frame, report->frames)
        labels->is_runtime_module[frame->module] |= frame->flags & RUNTIME_FLAGS;
    add_function(labels, "all", "", PK_MODULE_MARKER);
    add_function(labels, "[folded]", "", PK_MODULE_MARKER);
}

void labels_deinit(label_set *labels)
{
    pk_table_clear(&labels->libraries);
    pk_table_clear(&labels->functions);
    pk_pool_clear(&labels->library_names);
    free(labels->by_report_function);
    free(labels->is_runtime_module);
}

uint32_t labels_find(label_set *labels, uint32_t report_function)
{
    uint32_t *label = &labels->by_report_function[report_function];
    if (*label != PK_NONE)
        return *label;

    const pk_report *report = labels->report;
    const pk_function *found = pk_report_function(report, report_function);
    const pk_module *module = pk_report_module(report, found->module);
    /* The two builds of a diff may lie in different folders. */
    const char *path = report->comparisons.count ? module->name : module->identity.path;
    uint32_t kind = module->identity.kind;
    if (kind == PK_MODULE_SYMBOLIC && labels->is_runtime_module[found->module])
        kind = PK_MODULE_ANONYMOUS; /* it is coloured as JIT code is */
    uint32_t function = add_function(labels, found->name, path, kind);
    bool inlined = found->flags & PK_FUNCTION_INLINED;
    labels->functions.rows[function].compiled |= !inlined;
    labels->functions.rows[function].is_own |= (found->flags & PK_FUNCTION_OWN) != 0;
    return *label = label_make(function, inlined);
}

static const char *kind_name(uint32_t module_kind)
{
    switch (module_kind) {
    case PK_MODULE_KERNEL:
    case PK_MODULE_KERNEL_MODULE:
        return "kernel";
    case PK_MODULE_ANONYMOUS:
        return "jit";
    case PK_MODULE_UNMAPPED:
    case PK_MODULE_MARKER:
        return "other";
    default:
        return "user";
    }
}

void labels_export(const label_set *labels, payload *out)
{
    cJSON *libraries = cJSON_AddArrayToObject(out->document, "libraries");
    PK_EACH (library, &labels->libraries) {
        cJSON *row = json_add_row(libraries);
        json_add_text(row, "path", library->key);
        json_add_text(row, "kind", kind_name(library->kind));
    }
    PK_AUTO(pk_short_names_clear) pk_short_names names = {0};
    PK_EACH (function, &labels->functions)
        pk_short_names_add(&names, function->key.name);
    pk_short_names_make(&names);
    cJSON *functions = cJSON_AddArrayToObject(out->document, "functions");
    PK_EACH (function, &labels->functions) {
        cJSON *row = json_add_row(functions);
        json_add_text(row, "name", function->key.name);
        cJSON_AddNumberToObject(row, "library", function->library);
        const char *short_name = pk_short_name(&names, function->key.name);
        if (strcmp(short_name, function->key.name) != 0)
            json_add_text(row, "short", short_name);
        if (function->is_own)
            cJSON_AddTrueToObject(row, "own");
        bool marker = labels->libraries.rows[function->library].kind == PK_MODULE_MARKER;
        if (!function->compiled && !marker)
            cJSON_AddTrueToObject(row, "inlined");
    }
}
