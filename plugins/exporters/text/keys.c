#include "sections.h"

#include "base/system.h"

#include <inttypes.h>

static bool shows_key(const struct page *page, uint32_t key)
{
    if (key == PK_KEY_COMM && page->lacks_threads)
        return false;
    /* There, the process is in the table's heading. */
    return key <= PK_KEY_TIME && !(key == PK_KEY_PID && page_has_flag(page, PK_VIEW_PER_PROCESS));
}

static bool shows_bounds(const struct page *page)
{
    PK_EACH_ROW (pk_sort_key, key, page->report->view->keys)
        if (key->key == PK_KEY_FUNC)
            return page_has_flag(page, PK_VIEW_BOUNDS);
    return false;
}

void add_key_columns(struct table *table)
{
    static const struct {
        const char *title;
        enum column_kind kind;
    } columns[] = {
        [PK_KEY_COMM] = {"Thread", NAMES},
        [PK_KEY_PID] = {"Pid", FIGURES},
        [PK_KEY_TID] = {"Tid", FIGURES},
        [PK_KEY_CPU] = {"CPU", FIGURES},
        [PK_KEY_DSO] = {"Module", NAMES},
        [PK_KEY_FUNC] = {"Function", NAMES},
        [PK_KEY_ADDR] = {"Address", FIGURES},
        [PK_KEY_SRCLINE] = {"Source line", NAMES},
        [PK_KEY_FROM_DSO] = {"From module", NAMES},
        [PK_KEY_FROM_FUNC] = {"From function", NAMES},
        [PK_KEY_LABELS] = {"Labels", NAMES},
        [PK_KEY_TIME] = {"From", FIGURES},
    };
    if (shows_bounds(table->page)) {
        table_column(table, FIGURES, "Start");
        table_column(table, FIGURES, "End");
        table_column(table, FIGURES, "Length");
    }
    PK_EACH_ROW (pk_sort_key, key, table->page->report->view->keys)
        if (shows_key(table->page, key->key))
            table_column(table, columns[key->key].kind, columns[key->key].title);
}

/* Texts are interned, so their addresses are the keys. */
void index_module_names(struct page *page)
{
    PK_AUTO_TABLE PK_TABLE(struct text_pair) paths = {0}; /* by name; NULL if it has several */
    PK_EACH_ROW (const pk_module *, module, page->report->modules) {
        bool added;
        struct text_pair *pair = pk_table_put(&paths, &(*module)->name, &added);
        pair->text =
            added || pair->text == (*module)->identity.path ? (*module)->identity.path : NULL;
    }
    PK_EACH (pair, &paths)
        if (pair->text)
            pk_table_put(&page->module_names, &pair->text, NULL)->text = pair->key;
}

static const char *module_text(const struct page *page, const char *path)
{
    const struct text_pair *pair = pk_table_find(&page->module_names, &path);
    return pair ? pair->text : path;
}

static void add_id(struct table *table, int32_t id)
{
    if (id < 0)
        table_cell(table, DIM, "-");
    else
        table_format(table, "%d", id);
}

static void add_labels(struct table *table, pk_array labels)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    PK_EACH_ROW (pk_label, label, labels)
        pk_text_append(&text, "%s%s=%s", text.count ? ", " : "", label->key, label->value);
    table_cell(table, labels.count ? PLAIN : DIM, labels.count ? text.rows : "-");
}

/* In seconds, with as many decimals as the step needs. */
static void add_time(struct table *table, uint64_t time)
{
    int decimals = 9;
    uint64_t fraction = time % PK_SECOND;
    for (uint64_t step = table->page->report->view->time_step; decimals && step % 10 == 0;
         step /= 10, decimals--)
        fraction /= 10;
    table_format(table, "%" PRIu64 "%s%.*" PRIu64 " s", time / PK_SECOND, decimals ? "." : "",
                 decimals, fraction);
}

static void add_key_cell(struct table *table, const pk_item *item, uint32_t key)
{
    const struct page *page = table->page;
    switch (key) {
    case PK_KEY_COMM:
        table_cell(table, PLAIN, item->comm);
        break;
    case PK_KEY_PID:
    case PK_KEY_TID:
    case PK_KEY_CPU:
        add_id(table, key == PK_KEY_PID ? item->pid : key == PK_KEY_TID ? item->tid : item->cpu);
        break;
    case PK_KEY_DSO:
    case PK_KEY_FROM_DSO:
        table_cell(table, DIM, module_text(page, key == PK_KEY_DSO ? item->dso : item->from_dso));
        break;
    case PK_KEY_FUNC: {
        PK_AUTO_FREE char *name = pk_format("%s%s", pk_short_name(&page->names, item->func),
                                            item->flags & PK_ITEM_INLINED ? " (inlined)" : "");
        table_cell(table, style_of_function(page, item->function), name);
        break;
    }
    case PK_KEY_ADDR:
        if (item->flags & PK_ITEM_NO_ADDRESS)
            table_cell(table, DIM, "-");
        else
            table_format(table, "0x%" PRIx64, item->addr);
        break;
    case PK_KEY_LABELS:
        add_labels(table, item->labels);
        break;
    case PK_KEY_TIME:
        add_time(table, item->time);
        break;
    case PK_KEY_SRCLINE:
        if (item->file)
            table_format(table, "%s:%u", page->terminal ? pk_base_name(item->file) : item->file,
                         item->line);
        else
            table_cell(table, DIM, "[no line]");
        break;
    default:
        table_cell(table, PLAIN, pk_short_name(&page->names, item->from_func));
        break;
    }
}

static void add_bounds(struct table *table, const pk_function *function)
{
    if (function->length) {
        table_format(table, "0x%" PRIx64, function->start);
        table_format(table, "0x%" PRIx64, function->start + function->length);
        table_cell(table, PLAIN, pk_grouped(function->length).text);
    } else {
        for (int i = 0; i < 3; i++)
            table_cell(table, DIM, "-");
    }
}

void add_key_cells(struct table *table, const pk_item *item)
{
    const pk_report *report = table->page->report;
    if (shows_bounds(table->page))
        add_bounds(table, pk_report_function(report, item->function));
    PK_EACH_ROW (pk_sort_key, key, report->view->keys)
        if (shows_key(table->page, key->key))
            add_key_cell(table, item, key->key);
}
