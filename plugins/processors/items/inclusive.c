/*
 * Stacks are visited one after another, and only what differs from the last is left and entered. A
 * place gets all that is weighed while it is on the path, so recursion counts once. This needs no
 * memory for each node of the tree.
 */
#include "inclusive.h"

#include "base/system.h"

#include <pthread.h>

enum {
    FETCH_AHEAD = 8,         /* weights */
    LEAST_FOR_THREAD = 20000 /* likewise */
};

enum {
    IS_TOUCHED = 1 << 0,
    IS_ON_PATH = 1 << 1
};

struct visit {
    uint32_t place;
    uint32_t depth; /* of its node */
};

struct walker {
    const struct inclusive *owner;
    const uint32_t *weights;
    uint32_t count;
    pthread_t thread;
    bool is_running;
    struct totals totals;    /* of the stacks so far */
    struct totals *of_place; /* while it is on the path, less the totals from when it came on */
    uint8_t *states;         /* by place */
    pk_indexes touched;
    pk_indexes path;    /* nodes from the root on, and so in rising order */
    pk_indexes entered; /* leaf first */
    PK_VECTOR(struct visit) visits;
    char spacing[64]; /* from the next walker, which another thread writes */
};

static void leave_down_to(struct walker *self, uint32_t depth)
{
    self->path.count = depth;
    while (self->visits.count && self->visits.rows[self->visits.count - 1].depth >= depth) {
        uint32_t place = self->visits.rows[--self->visits.count].place;
        self->states[place] = IS_TOUCHED;
        self->of_place[place].samples += self->totals.samples;
        self->of_place[place].weight += self->totals.weight;
    }
}

static void enter(struct walker *self, const pk_node *nodes, uint32_t node)
{
    uint32_t count;
    const uint32_t *chain = grouping_chain(self->owner->grouping, nodes[node].frame, &count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = chain[i];
        if (place == PK_NONE || self->states[place] & IS_ON_PATH)
            continue;
        if (!self->states[place])
            pk_push(&self->touched, place);
        self->states[place] = IS_TOUCHED | IS_ON_PATH;
        self->of_place[place].samples -= self->totals.samples;
        self->of_place[place].weight -= self->totals.weight;
        pk_push(&self->visits, (struct visit){place, self->path.count});
    }
    pk_push(&self->path, node);
}

static void move_to(struct walker *self, const pk_node *nodes, uint32_t node)
{
    const uint32_t *path = self->path.rows;
    uint32_t shared = self->path.count;
    for (; node != PK_NONE; node = nodes[node].parent) {
        while (shared && path[shared - 1] > node)
            shared--;
        if (shared && path[shared - 1] == node)
            break;
        pk_push(&self->entered, node);
        __builtin_prefetch(&self->owner->grouping->chain_of_frame[nodes[node].frame]);
    }
    leave_down_to(self, node == PK_NONE ? 0 : shared);
    while (self->entered.count)
        enter(self, nodes, self->entered.rows[--self->entered.count]);
}

static void *walk(void *instance)
{
    struct walker *self = instance;
    const pk_node *nodes = self->owner->report->shared.nodes.rows;
    const pk_weight *weights = self->owner->report->thread_weights.rows;
    for (uint32_t i = 0; i < self->count; i++) {
        __builtin_prefetch(
            &nodes[weights[self->weights[PK_MIN(i + FETCH_AHEAD, self->count - 1)]].stack]);
        const pk_weight *weight = &weights[self->weights[i]];
        move_to(self, nodes, weight->stack);
        self->totals.samples += weight->samples;
        self->totals.weight += weight->weight;
    }
    leave_down_to(self, 0);
    return NULL;
}

static struct walker *walker_at(struct inclusive *self, uint32_t index)
{
    uint32_t places = self->grouping->places.count;
    if (!self->walkers[index])
        *(self->walkers[index] = PK_NEW(struct walker)) =
            (struct walker){self, .of_place = pk_allocate(places, sizeof(struct totals)),
                            .states = pk_allocate(places, 1)};
    return self->walkers[index];
}

void inclusive_sum(struct inclusive *self, const uint32_t *weights, uint32_t count,
                   void (*add)(void *context, uint32_t place, struct totals totals), void *context)
{
    uint32_t parts = PK_MIN(count / LEAST_FOR_THREAD, WALKER_LIMIT);
    parts = parts > 1 ? PK_MIN(parts, pk_usable_cpus()) : 1;
    for (uint32_t i = 0; i < parts; i++) {
        struct walker *walker = walker_at(self, i);
        walker->weights = weights;
        weights += walker->count = (count + i) / parts;
        walker->is_running = i && pthread_create(&walker->thread, NULL, walk, walker) == 0;
    }
    for (uint32_t i = 0; i < parts; i++) {
        struct walker *walker = self->walkers[i];
        if (walker->is_running)
            pthread_join(walker->thread, NULL);
        else
            walk(walker);
        PK_EACH (place, &walker->touched) {
            add(context, *place, walker->of_place[*place]);
            walker->of_place[*place] = (struct totals){0};
            walker->states[*place] = 0;
        }
        walker->touched.count = 0;
    }
}

void inclusive_clear(struct inclusive *self)
{
    for (uint32_t i = 0; i < WALKER_LIMIT && self->walkers[i]; i++) {
        struct walker *walker = self->walkers[i];
        free(walker->of_place);
        free(walker->states);
        pk_vector_clear(&walker->touched);
        pk_vector_clear(&walker->path);
        pk_vector_clear(&walker->entered);
        pk_vector_clear(&walker->visits);
        free(walker);
    }
}
