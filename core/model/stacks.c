#include "model/stacks.h"

#include "model/modules.h"

/* The cache of addresses grows with the frames, within these bounds. */
enum {
    LEAST_KNOWN_BITS = 11,
    MOST_KNOWN_BITS = 17,
    EXPECTED_FRAMES = 4 /* the innermost, which the cache is least likely to have at hand */
};
enum {
    ADDRESS_CALLER = PK_FRAME_CALLER,
    ADDRESS_KERNEL = 1 << 8
};

struct known_address {
    uint64_t address;
    uint64_t stamp; /* its space's lineage, or version if it lies in a gap; 0 in a free entry */
    uint64_t code_epoch;
    uint32_t flags;
    uint32_t frame;
};

/* One line of the CPU's cache. */
struct known_pair {
    _Alignas(64) struct known_address newer;
    struct known_address older;
};

static void size_cache(struct stacks *stacks, uint32_t bits)
{
    const size_t size = sizeof(struct known_pair);
    free(stacks->known_room);
    stacks->known_room = pk_allocate(((size_t)1 << bits) + 1, size);
    stacks->known = (void *)(stacks->known_room + -(uintptr_t)stacks->known_room % size);
    stacks->known_bits = bits;
}

void stacks_init(struct stacks *stacks, struct profile *profile)
{
    *stacks = (struct stacks){.profile = profile};
    size_cache(stacks, LEAST_KNOWN_BITS);
}

void stacks_deinit(struct stacks *stacks)
{
    free(stacks->known_room);
}

void recent_stack_clear(struct recent_stack *recent, struct tree *tree)
{
    tree_settle(tree);
    pk_vector_clear(&recent->addresses);
    pk_vector_clear(&recent->steps);
}

static uint32_t intern_frame(struct profile *profile, struct frame_key key, uint64_t time)
{
    bool added;
    uint32_t frame = pk_table_intern(&profile->frames, &key, &added);
    if (added)
        profile->frames.rows[frame].first_seen = time;
    return frame;
}

static struct known_address resolve(struct profile *profile, const struct whereabouts *where,
                                    const struct space *space, struct known_address place)
{
    struct frame_key key = {.flags = place.flags & ADDRESS_CALLER};
    key.offset = key.flags && place.address ? place.address - 1 : place.address;
    const pk_mapping *mapping = space_find(space, key.offset);
    if (mapping) {
        key.offset += mapping->offset - mapping->start;
        key.module = mapping->module;
        key.code_epoch = mapping->module == space->anonymous_module ? where->code_epoch : 0;
    } else {
        key.module = modules_special(profile, PK_MODULE_UNMAPPED);
    }
    place.stamp = mapping ? space->lineage : space->version;
    place.frame = intern_frame(profile, key, where->time);
    return place;
}

static struct known_pair *cache_entry(const struct stacks *stacks, struct stack_address place)
{
    uint64_t hash = (place.address + place.flags) * PK_HASH_FACTOR;
    return &stacks->known[hash >> (64 - stacks->known_bits)];
}

static bool answers(const struct known_address *known, const struct known_address *wanted,
                    const struct space *space)
{
    return known->address == wanted->address && known->flags == wanted->flags &&
           known->code_epoch == wanted->code_epoch &&
           (known->stamp == space->lineage || known->stamp == space->version);
}

static inline uint32_t frame_of(struct stacks *stacks, const struct whereabouts *where,
                                struct stack_address place)
{
    const struct space *space = place.flags & ADDRESS_KERNEL ? where->kernel : where->user;
    struct known_address wanted = {
        .address = place.address,
        .code_epoch = place.flags & ADDRESS_KERNEL ? 0 : where->code_epoch,
        .flags = place.flags,
    };
    struct known_pair *known = cache_entry(stacks, place);
    if (answers(&known->newer, &wanted, space))
        return known->newer.frame;
    if (answers(&known->older, &wanted, space))
        return known->older.frame;
    *known = (struct known_pair){resolve(stacks->profile, where, space, wanted), known->newer};
    return known->newer.frame;
}

uint32_t stacks_frame(struct stacks *stacks, const struct whereabouts *where, uint64_t address)
{
    /* A 32-bit kernel is not in the upper half, and a process may map what a kernel would. */
    bool kernel = space_find(where->kernel, address) && !space_find(where->user, address);
    return frame_of(stacks, where, (struct stack_address){address, kernel ? ADDRESS_KERNEL : 0});
}

static uint32_t marker_frame(struct profile *profile, uint32_t truncation)
{
    struct frame_key key = {
        .offset = truncation,
        .module = modules_special(profile, PK_MODULE_MARKER),
    };
    return intern_frame(profile, key, 0);
}

uint32_t stacks_unknown(struct stacks *stacks)
{
    struct tree_step step = {.frame = marker_frame(stacks->profile, PK_STACK_WHOLE)};
    tree_descend(&stacks->profile->tree, (struct descent){.steps = &step, .count = 1});
    return tree_settle(&stacks->profile->tree);
}

/* Overwrites addresses from `first` on, and returns how many of the `shared` first ones stay. */
static uint32_t rewrite(const struct stacks *stacks, struct stack_address *recent, uint32_t first,
                        uint32_t shared, pk_array stack, uint32_t side)
{
    const uint64_t *addresses = stack.rows;
    uint32_t at = first;
    uint32_t left = stack.count;
    while (left && at < shared && recent[at].address == addresses[left - 1] &&
           recent[at].flags == (side | (left > 1 ? ADDRESS_CALLER : 0)))
        at++, left--;
    if (left)
        shared = PK_MIN(shared, at);
    for (; left; at++, left--) {
        recent[at] =
            (struct stack_address){addresses[left - 1], side | (left > 1 ? ADDRESS_CALLER : 0)};
        __builtin_prefetch(cache_entry(stacks, recent[at]));
    }
    return shared;
}

void stacks_expect(const struct stacks *stacks, pk_array user_stack)
{
    const uint64_t *addresses = user_stack.rows;
    for (uint32_t i = 0; i < PK_MIN(user_stack.count, EXPECTED_FRAMES); i++)
        __builtin_prefetch(
            cache_entry(stacks, (struct stack_address){addresses[i], i ? ADDRESS_CALLER : 0}));
}

static bool is_of_same_code(const struct recent_stack *recent, const struct whereabouts *where)
{
    return recent->kernel_version == where->kernel->version &&
           recent->user_version == where->user->version && recent->code_epoch == where->code_epoch;
}

void stacks_add(struct stacks *stacks, struct recent_stack *recent, const struct whereabouts *where,
                const pk_sample *sample, pk_weight weight)
{
    struct profile *profile = stacks->profile;
    if (profile->frames.count >> (stacks->known_bits - 1) && stacks->known_bits < MOST_KNOWN_BITS)
        size_cache(stacks, stacks->known_bits + 2);
    uint32_t depth = sample->kernel_stack.count + sample->user_stack.count;
    uint32_t shared = is_of_same_code(recent, where) && recent->truncation == sample->truncation
                          ? PK_MIN(recent->addresses.count, depth)
                          : 0;
    recent->kernel_version = where->kernel->version;
    recent->user_version = where->user->version;
    recent->code_epoch = where->code_epoch;
    recent->truncation = sample->truncation;
    struct stack_address *addresses = pk_reserve(&recent->addresses, depth);
    recent->addresses.count = depth;
    shared = rewrite(stacks, addresses, 0, shared, sample->user_stack, 0);
    shared = rewrite(stacks, addresses, sample->user_stack.count, shared, sample->kernel_stack,
                     ADDRESS_KERNEL);

    uint32_t markers = sample->truncation || !depth; /* [truncated] or [no stack] comes first */
    if (markers + depth > recent->steps.capacity)
        tree_settle(&profile->tree); /* the steps are about to move */
    struct tree_step *steps = pk_reserve(&recent->steps, markers + depth);
    if (markers && !shared)
        steps[0].frame = marker_frame(profile, sample->truncation);
    for (uint32_t i = shared; i < depth; i++)
        steps[markers + i].frame = frame_of(stacks, where, addresses[i]);
    tree_descend(&profile->tree,
                 (struct descent){steps, shared ? markers + shared : 0, markers + depth, weight});
}
