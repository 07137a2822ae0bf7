#include "tree.h"

uint32_t tree_child(call_tree *tree, uint32_t parent, uint32_t label)
{
    tree_key key = {parent, label};
    return pk_table_intern(&tree->nodes, &key, NULL);
}

bool *tree_find_used_nodes(const selection *chosen)
{
    const pk_report *report = chosen->report;
    bool *used = pk_allocate(report->nodes.count, sizeof *used);
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        uint32_t node = chosen->shown[weight->event] ? weight->stack : PK_NONE;
        for (; node != PK_NONE && !used[node]; node = pk_report_node(report, node)->parent)
            used[node] = true;
    }
    return used;
}

void tree_init(call_tree *tree, const selection *chosen, label_set *labels)
{
    const pk_report *report = chosen->report;
    *tree = (call_tree){.leaves = pk_allocate(report->weights.count, sizeof(uint32_t))};
    tree_child(tree, PK_NONE, label_make(FUNCTION_ROOT, false));

    PK_AUTO_FREE bool *used = tree_find_used_nodes(chosen);
    PK_AUTO_FREE uint32_t *placed = pk_allocate(report->nodes.count, sizeof *placed);
    for (uint32_t i = 0; i < report->nodes.count; i++) {
        if (!used[i])
            continue;
        const pk_node *node = pk_report_node(report, i);
        const pk_frame *frame = pk_report_frame(report, node->frame);
        uint32_t at = node->parent == PK_NONE ? TREE_ROOT : placed[node->parent];
        for (uint32_t depth = frame->line_count; depth-- > 0;) {
            const pk_line *line = pk_frame_line(report, frame, depth);
            at = tree_child(tree, at, labels_find(labels, line->function));
        }
        placed[i] = at;
    }
    for (uint32_t i = 0; i < report->weights.count; i++) {
        const pk_weight *weight = PK_ROW(pk_weight, report->weights, i);
        tree->leaves[i] = chosen->shown[weight->event] ? placed[weight->stack] : PK_NONE;
    }
}

void tree_deinit(call_tree *tree)
{
    pk_table_clear(&tree->nodes);
    free(tree->leaves);
}

/* The root is nobody's child or sibling, so 0 stands for none. */
typedef struct links {
    uint32_t first_child;
    uint32_t next;
} links;

/* Siblings go in the order of their labels: like subtrees then read alike, and compress well. */
static links *link_children(const call_tree *tree)
{
    links *linked = pk_allocate(tree->nodes.count, sizeof *linked);
    PK_AUTO_VECTOR pk_indexes first_by_label = {0};
    for (uint32_t node = TREE_ROOT + 1; node < tree->nodes.count; node++) {
        uint32_t label = tree->nodes.rows[node].key.label;
        pk_fill(&first_by_label, (size_t)label + 1);
        linked[node].next = first_by_label.rows[label];
        first_by_label.rows[label] = node;
    }
    PK_EACH (first, &first_by_label) {
        for (uint32_t node = *first, next; node; node = next) {
            links *parent = &linked[tree->nodes.rows[node].key.parent];
            next = linked[node].next;
            linked[node].next = parent->first_child;
            parent->first_child = node;
        }
    }
    return linked;
}

typedef struct node_row {
    uint32_t climb; /* from the previous node up to this one's parent */
    uint32_t label;
} node_row;

/* Yields each node's place in preorder. The caller frees the result. */
static uint32_t *export_nodes(const call_tree *tree, payload *out)
{
    PK_AUTO_FREE links *linked = link_children(tree);
    PK_AUTO_VECTOR PK_VECTOR(node_row) rows = {0};
    uint32_t *places = pk_allocate(tree->nodes.count, sizeof *places);
    uint32_t node = TREE_ROOT;
    uint32_t climb = 0;
    do {
        places[node] = rows.count;
        pk_push(&rows, (node_row){climb, tree->nodes.rows[node].key.label});
        uint32_t next = linked[node].first_child;
        for (climb = 0; !next && node != TREE_ROOT; climb++) {
            next = linked[node].next;
            node = tree->nodes.rows[node].key.parent;
        }
        node = next;
    } while (node != TREE_ROOT);

    payload_add_column(out, "nodes", "climb", PK_ARRAY_OF(&rows), PAYLOAD_FIELD(node_row, climb));
    payload_add_column(out, "nodes", "label", PK_ARRAY_OF(&rows), PAYLOAD_FIELD(node_row, label));
    return places;
}

typedef struct stack_row {
    uint32_t node;
    uint32_t step; /* from the previous row's node */
    uint32_t track;
    uint32_t event;
    uint64_t samples;
    uint64_t weight;
} stack_row;

typedef PK_VECTOR(stack_row) stack_rows;

static int compare_stacks(const void *a, const void *b)
{
    const stack_row *left = a;
    const stack_row *right = b;
    if (left->node != right->node)
        return PK_COMPARE(left->node, right->node);
    if (left->track != right->track)
        return PK_COMPARE(left->track, right->track);
    return PK_COMPARE(left->event, right->event);
}

/* Stacks that differed only in their addresses have become equal. */
static void merge_stacks(stack_rows *rows)
{
    pk_sort(rows, compare_stacks);
    stack_row *last = NULL;
    PK_EACH (row, rows) {
        if (last && compare_stacks(last, row) == 0) {
            last->samples += row->samples;
            last->weight += row->weight;
            continue;
        }
        row->step = row->node - (last ? last->node : 0);
        last = last ? last + 1 : rows->rows;
        *last = *row;
    }
    rows->count = last ? (uint32_t)(last + 1 - rows->rows) : 0;
}

uint32_t *tree_export(const call_tree *tree, const pk_report *report, const track_set *tracks,
                      payload *out)
{
    PK_AUTO_FREE uint32_t *places = export_nodes(tree, out);
    PK_AUTO_VECTOR stack_rows rows = {0};
    uint32_t *leaves = pk_allocate(report->nodes.count, sizeof *leaves);
    for (uint32_t i = 0; i < report->weights.count; i++) {
        const pk_weight *weight = PK_ROW(pk_weight, report->weights, i);
        if (tree->leaves[i] == PK_NONE)
            continue;
        pk_push(&rows, (stack_row){.node = leaves[weight->stack] = places[tree->leaves[i]],
                                   .track = tracks->by_thread[weight->thread],
                                   .event = weight->event,
                                   .samples = weight->samples,
                                   .weight = weight->weight});
    }
    merge_stacks(&rows);

    pk_array stacks = PK_ARRAY_OF(&rows);
    payload_add_column(out, "stacks", "step", stacks, PAYLOAD_FIELD(stack_row, step));
    payload_add_column(out, "stacks", "track", stacks, PAYLOAD_FIELD(stack_row, track));
    payload_add_column(out, "stacks", "event", stacks, PAYLOAD_FIELD(stack_row, event));
    payload_add_column(out, "stacks", "samples", stacks, PAYLOAD_FIELD(stack_row, samples));
    payload_add_column(out, "stacks", "weight", stacks, PAYLOAD_FIELD(stack_row, weight));
    return leaves;
}

void tree_export_plain(const call_tree *tree, const char *table, payload *out)
{
    /* The distance to the parent is mostly 1, and compresses well. */
    PK_AUTO_VECTOR PK_VECTOR(node_row) rows = {0};
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        tree_key key = tree->nodes.rows[node].key;
        pk_push(&rows, (node_row){node == TREE_ROOT ? 0 : node - key.parent, key.label});
    }
    payload_add_column(out, table, "back", PK_ARRAY_OF(&rows), PAYLOAD_FIELD(node_row, climb));
    payload_add_column(out, table, "label", PK_ARRAY_OF(&rows), PAYLOAD_FIELD(node_row, label));
}
