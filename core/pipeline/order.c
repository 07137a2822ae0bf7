#include "pipeline/order.h"

enum {
    BLOCK_SIZE = 256 * 1024
};

struct order_block {
    struct order_block *next;
    size_t size;
    size_t used;
    size_t waiting; /* records not yet taken */
    char bytes[];
};

struct order_entry {
    struct order_entry *next; /* in its run */
    struct order_block *block;
    uint64_t time;
    pk_record record; /* the start of a larger one */
};

struct order_run {
    uint64_t time;
    uint64_t number;
    struct order_entry *first;
};

static bool comes_before(const struct order_run *a, const struct order_run *b)
{
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void begin_run(struct order *order, struct order_entry *entry)
{
    struct order_run run = {entry->time, order->runs_begun++, entry};
    pk_push(&order->heap, run);
    struct order_run *heap = order->heap.rows;
    uint32_t at = order->heap.count - 1;
    for (; at && comes_before(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
}

static void replace_top(struct order *order, struct order_run run)
{
    struct order_run *heap = order->heap.rows;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < order->heap.count; at = child) {
        if (child + 1 < order->heap.count && comes_before(&heap[child + 1], &heap[child]))
            child++;
        if (!comes_before(&heap[child], &run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static void retire_if_spent(struct order *order, struct order_block *block)
{
    if (block->waiting || block == order->filling)
        return;
    order->bytes -= block->size;
    order->spent_bytes += block->size;
    block->next = order->spent;
    order->spent = block;
}

static void open_block(struct order *order, size_t needed)
{
    struct order_block *block = order->spare;
    if (block && needed <= block->size) {
        order->spare = block->next;
    } else {
        size_t size = PK_MAX(needed, BLOCK_SIZE);
        block = pk_reallocate(NULL, 1, sizeof *block + size);
        block->size = size;
    }
    block->used = block->waiting = 0;
    order->bytes += block->size;
    struct order_block *full = order->filling;
    order->filling = block;
    if (full)
        retire_if_spent(order, full);
}

pk_record *order_add(struct order *order, uint64_t time, size_t size)
{
    size_t needed = (offsetof(struct order_entry, record) + size + 7) & ~(size_t)7;
    if (!order->filling || needed > order->filling->size - order->filling->used)
        open_block(order, needed);
    struct order_block *block = order->filling;
    struct order_entry *entry = (struct order_entry *)(block->bytes + block->used);
    block->used += needed;
    block->waiting++;
    entry->next = NULL;
    entry->block = block;
    entry->time = time;

    if (order->newest && time >= order->newest->time)
        order->newest->next = entry;
    else
        begin_run(order, entry);
    order->newest = entry;
    return &entry->record;
}

pk_record *order_take(struct order *order, uint64_t limit)
{
    if (!order->heap.count || order->heap.rows[0].time > limit)
        return NULL;
    struct order_run top = order->heap.rows[0];
    struct order_entry *entry = top.first;
    if (entry->next)
        replace_top(order, (struct order_run){entry->next->time, top.number, entry->next});
    else
        replace_top(order, order->heap.rows[--order->heap.count]);
    if (entry == order->newest)
        order->newest = NULL;
    entry->block->waiting--;
    retire_if_spent(order, entry->block);
    return &entry->record;
}

struct order_block *order_take_spent(struct order *order)
{
    order->spent_bytes = 0;
    return PK_TAKE(order->spent);
}

void order_reuse(struct order *order, struct order_block *blocks)
{
    while (blocks) {
        struct order_block *block = blocks;
        blocks = block->next;
        block->next = order->spare;
        order->spare = block;
    }
}

void order_deinit(struct order *order)
{
    while (order_take(order, UINT64_MAX))
        continue;
    order_reuse(order, order_take_spent(order));
    while (order->spare) {
        struct order_block *block = order->spare;
        order->spare = block->next;
        free(block);
    }
    free(order->filling);
    pk_vector_clear(&order->heap);
}
