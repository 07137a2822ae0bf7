#include "boxes.h"

static uint32_t add_to(struct boxes *boxes, uint32_t parent, const char *name, enum code_kind kind,
                       const pk_weight *weight, bool side)
{
    uint32_t depth = parent == PK_NONE ? 0 : boxes->all.rows[parent].depth + 1;
    struct box wanted = {.key = {name, parent}};
    struct box *box = pk_table_put(&boxes->all, &wanted.key, NULL);
    box->kind = kind;
    box->depth = depth;
    box->weights[side] += weight->weight;
    box->samples[side] += weight->samples;
    return (uint32_t)(box - boxes->all.rows);
}

static enum code_kind kind_of(const pk_report *report, const pk_walk *walk)
{
    uint32_t module = pk_report_module(report, walk->frame->module)->identity.kind;
    if (module == PK_MODULE_MARKER || walk->frame->flags & PK_FRAME_SYNTHETIC)
        return CODE_NONE;
    if (module == PK_MODULE_ANONYMOUS || walk->frame->flags & (PK_FRAME_INTERPRETED | PK_FRAME_JIT))
        return CODE_MANAGED;
    return module == PK_MODULE_KERNEL || module == PK_MODULE_KERNEL_MODULE ? CODE_KERNEL
                                                                           : CODE_NATIVE;
}

static int by_place(const void *left, const void *right, void *context)
{
    const struct box *rows = context;
    const struct box *a = &rows[*(const uint32_t *)left], *b = &rows[*(const uint32_t *)right];
    if (a->depth != b->depth)
        return PK_COMPARE(a->depth, b->depth);
    return a->key.parent != b->key.parent ? PK_COMPARE(a->key.parent, b->key.parent)
                                          : strcmp(a->key.name, b->key.name);
}

static void lay_out(struct boxes *boxes)
{
    struct box *rows = boxes->all.rows;
    for (uint32_t i = 0; i < boxes->all.count; i++)
        pk_push(&boxes->order, i);
    qsort_r(boxes->order.rows, boxes->order.count, sizeof(uint32_t), by_place, rows);
    for (uint32_t i = 1; i < boxes->order.count; i++) {
        struct box *box = &rows[boxes->order.rows[i]];
        const struct box *left = &rows[boxes->order.rows[i - 1]];
        box->start = left->key.parent == box->key.parent ? left->start + left->weights[0]
                                                         : rows[box->key.parent].start;
    }
}

void boxes_build(struct boxes *boxes, const pk_report *report, const uint32_t events[2])
{
    static const char root[] = "all";
    *boxes = (struct boxes){0};
    add_to(boxes, PK_NONE, root, CODE_NONE, &(pk_weight){0}, false);
    PK_AUTO_VECTOR PK_VECTOR(pk_walk) calls = {0};
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        if (weight->event != events[0] && weight->event != events[1])
            continue;
        bool side = weight->event == events[1];
        uint32_t box = add_to(boxes, PK_NONE, root, CODE_NONE, weight, side);
        const pk_thread *thread = pk_report_thread(report, weight->thread);
        /* Two builds often differ in name. */
        if (!(thread->flags & PK_THREAD_ABSENT) && events[1] == PK_NONE)
            box = add_to(boxes, box, thread->comm, CODE_NONE, weight, side);
        for (pk_walk walk = pk_walk_start(report, weight->stack); pk_walk_next(&walk);)
            pk_push(&calls, walk);
        while (calls.count) {
            const pk_walk *call = &calls.rows[--calls.count];
            box = add_to(boxes, box, call->function->name, kind_of(report, call), weight, side);
        }
    }
    lay_out(boxes);
}

void boxes_deinit(struct boxes *boxes)
{
    pk_table_clear(&boxes->all);
    pk_vector_clear(&boxes->order);
}
