#include "wakers.h"

#include "tree.h"

typedef struct waker {
    struct {
        const char *name;
        int32_t tid;
        uint32_t path;
    } key;
} waker;

static uint32_t path_of(call_tree *paths, label_set *labels, uint32_t stack)
{
    size_t count = pk_stack_functions(labels->report, stack, NULL, 0);
    PK_AUTO_FREE uint32_t *functions = pk_allocate(count, sizeof *functions);
    pk_stack_functions(labels->report, stack, functions, count);
    uint32_t path = TREE_ROOT;
    for (size_t i = 0; i < count; i++)
        path = tree_child(paths, path, labels_find(labels, functions[i]));
    return path;
}

uint32_t *wakers_export(const pk_report *report, label_set *labels, payload *out)
{
    PK_AUTO(tree_deinit) call_tree paths = {0};
    tree_child(&paths, PK_NONE, label_make(FUNCTION_ROOT, false));
    PK_AUTO_TABLE PK_TABLE(waker) wakers = {0};
    PK_AUTO_TABLE PK_TABLE(struct { pk_waker key; }) shown = {0};
    PK_EACH_ROW (pk_weight, weight, report->weights)
        if (pk_report_thread(report, weight->thread)->waker.name)
            pk_table_put(&shown, &pk_report_thread(report, weight->thread)->waker, NULL);

    uint32_t *by_thread = pk_allocate(report->threads.count, sizeof *by_thread);
    for (uint32_t i = 0; i < report->threads.count; i++) {
        const pk_waker *found = &pk_report_thread(report, i)->waker;
        if (!pk_table_find(&shown, found))
            continue;
        waker wanted = {{found->name, found->tid,
                         found->tid ? path_of(&paths, labels, found->stack) : TREE_ROOT}};
        by_thread[i] = pk_table_intern(&wakers, &wanted.key, NULL) + 1;
    }

    cJSON *list = cJSON_AddArrayToObject(out->document, "wakers");
    PK_EACH (one, &wakers) {
        cJSON *row = json_add_row(list);
        json_add_text(row, "name", one->key.name);
        cJSON_AddNumberToObject(row, "tid", one->key.tid);
        cJSON_AddNumberToObject(row, "path", one->key.path);
    }
    tree_export_plain(&paths, "wakerPaths", out);
    return by_thread;
}
