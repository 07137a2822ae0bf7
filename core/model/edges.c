#include "model/edges.h"

#include "model/modules.h"

void edges_add(edge_table *table, struct edge_key key, uint64_t count, uint64_t mispredicted)
{
    struct edge_row *row = pk_table_put(table, &key, NULL);
    row->count += count;
    row->mispredicted += mispredicted;
}

static struct edge_key key_of(struct stacks *stacks, const struct maps *maps, uint64_t from,
                              uint64_t to, const pk_weight *owner)
{
    uint32_t from_frame = stacks_frame(stacks, maps, from);
    uint32_t to_frame = stacks_frame(stacks, maps, to);
    return (struct edge_key){from_frame,    to_frame,     PK_NONE,     PK_NONE,
                             owner->thread, owner->event, owner->stack};
}

void edges_add_record(struct stacks *stacks, const struct maps *maps, const pk_weight *owner,
                      const pk_edge_record *record)
{
    struct profile *profile = stacks->profile;
    struct edge_key key = key_of(stacks, maps, record->from, record->to, owner);
    key.before = record->before ? stacks_frame(stacks, maps, record->before) : PK_NONE;
    key.after = record->after ? stacks_frame(stacks, maps, record->after) : PK_NONE;
    edges_add(record->header.flags & PK_EDGE_RANGE ? &profile->ranges : &profile->branches, key,
              record->count, record->mispredicted);
}

static bool in_kernel(const struct profile *profile, uint32_t frame, uint64_t address)
{
    uint32_t kind = modules_get(profile, profile->frames.rows[frame].key.module)->identity.kind;
    return kind == PK_MODULE_KERNEL || kind == PK_MODULE_KERNEL_MODULE || address >> 63;
}

void edges_add_sample(struct stacks *stacks, const struct maps *maps, const pk_weight *owner,
                      pk_array branches)
{
    struct profile *profile = stacks->profile;
    /* The next newer branch. An interrupt's branches do not break a range of user code. */
    struct edge_key newer_in_user = {.from = PK_NONE};
    struct edge_key newer_in_kernel = {.from = PK_NONE};
    PK_EACH_ROW (pk_taken_branch, branch, branches) {
        /* Hardware leaves the entries that it has not filled zero. */
        if (!branch->from && !branch->to)
            continue;
        struct edge_key key = key_of(stacks, maps, branch->from, branch->to, owner);
        edges_add(&profile->branches, key, 1, branch->flags & PK_BRANCH_MISPREDICTED ? 1 : 0);

        bool from_kernel = in_kernel(profile, key.from, branch->from);
        bool to_kernel = in_kernel(profile, key.to, branch->to);
        struct edge_key *newer = to_kernel ? &newer_in_kernel : &newer_in_user;
        if (newer->from != PK_NONE && (to_kernel || !from_kernel))
            edges_add(&profile->ranges,
                      (struct edge_key){key.to, newer->from, key.from, newer->to, key.thread,
                                        key.event, key.stack},
                      1, 0);
        newer_in_kernel.from = PK_NONE;
        if (from_kernel)
            newer_in_kernel = key;
        else if (!to_kernel)
            newer_in_user = key;
    }
}
