#include "ranges.h"

enum {
    LONGEST_INSTRUCTION = 15
};

static int by_address(const void *a, const void *b)
{
    return PK_COMPARE((*(const instruction *const *)a)->key, (*(const instruction *const *)b)->key);
}

static uint64_t executed_beyond(const instruction *code, uint64_t accounted_for)
{
    uint64_t executed = code->costs[COST_EXECUTED];
    return executed > accounted_for ? executed - accounted_for : 0;
}

static uint64_t fall_throughs(const instruction *from, const instruction *to)
{
    if (to->key - from->key > LONGEST_INSTRUCTION)
        return 0;
    return PK_MIN(executed_beyond(from, from->departures), executed_beyond(to, to->arrivals));
}

void ranges_derive(const profile *counts, ranges *derived)
{
    PK_AUTO_VECTOR PK_VECTOR(const instruction *) sorted = {0};
    PK_EACH (code, &counts->instructions)
        if (code->costs[COST_EXECUTED])
            pk_push(&sorted, code);
    pk_sort(&sorted, by_address);

    PK_AUTO_FREE bool *begun = pk_allocate(counts->functions.texts.count + 1, sizeof *begun);
    const instruction *previous = NULL;
    branch *open = NULL;
    PK_EACH (row, &sorted) {
        const instruction *code = *row;
        /* A signal handler is entered with no call, and yet not from the function before it. */
        uint64_t count = previous && begun[code->function] ? fall_throughs(previous, code) : 0;
        begun[code->function] = true;
        if (!count)
            open = NULL;
        else if (open && open->count == count)
            open->key.to = code->key;
        else
            open = pk_push(derived, (branch){{previous->key, code->key}, count});
        previous = code;
    }
}
