#include "model/stacks.h"

#include "base/sized.h"
#include "model/modules.h"

/* The cache of addresses grows with the frames, within these bounds. */
enum {
    LEAST_CACHE_BITS = 11,
    MOST_CACHE_BITS = 17,
    PREFETCHED_FRAMES = 4 /* the innermost, which the cache is least likely to have at hand */
};
enum {
    ADDRESS_CALLER = PK_FRAME_CALLER,
    ADDRESS_KERNEL = 1 << 8
};

struct cached_address {
    uint64_t address;
    uint64_t
        stamp; /* its space's base_version, or version if it lies in a gap; 0 in a free entry */
    uint64_t code_epoch;
    uint32_t flags;
    uint32_t frame;
};

/* The two addresses that share a place in the cache. They fill one line of the CPU's. */
struct cache_set {
    _Alignas(64) struct cached_address newer;
    struct cached_address older;
};

static void size_cache(struct stacks *stacks, uint32_t bits)
{
    const size_t size = sizeof(struct cache_set);
    free(stacks->cache_memory);
    stacks->cache_memory = pk_allocate_resident(((size_t)1 << bits) + 1, size);
    stacks->cache = (void *)(stacks->cache_memory + -(uintptr_t)stacks->cache_memory % size);
    stacks->cache_bits = bits;
}

static void grow_cache(struct stacks *stacks)
{
    uint32_t bits = stacks->cache_bits;
    if (stacks->profile->frames.count >> (bits - 1) && bits < MOST_CACHE_BITS)
        size_cache(stacks, bits + 2);
}

void stacks_init(struct stacks *stacks, struct profile *profile, bool keeps_callers)
{
    *stacks = (struct stacks){.profile = profile, .keeps_callers = keeps_callers};
    size_cache(stacks, LEAST_CACHE_BITS);
}

void stacks_deinit(struct stacks *stacks)
{
    free(stacks->cache_memory);
}

void recent_stack_clear(struct recent_stack *recent, struct tree *tree)
{
    tree_flush(tree);
    pk_vector_clear(&recent->addresses);
    pk_vector_clear(&recent->steps);
}

static struct cached_address resolve(struct profile *profile, const struct maps *maps,
                                     const struct space *space, struct cached_address place)
{
    struct frame_key key = {.flags = place.flags & ~(uint32_t)ADDRESS_KERNEL};
    key.offset = key.flags & ADDRESS_CALLER && place.address ? place.address - 1 : place.address;
    const pk_mapping *mapping = pk_mappings_find(&space->mappings, key.offset);
    if (mapping) {
        key.offset += mapping->offset - mapping->start;
        key.module = mapping->module;
        key.code_epoch = mapping->module == space->anonymous_module ? maps->code_epoch : 0;
    } else {
        key.module = modules_special(profile, PK_MODULE_UNMAPPED);
    }
    place.stamp = mapping ? space->base_version : space->version;
    place.frame = profile_add_frame(profile, key, maps->time);
    return place;
}

static struct cache_set *cache_entry(const struct stacks *stacks, struct stack_address place)
{
    uint64_t hash = (place.address + place.flags) * PK_HASH_FACTOR;
    return &stacks->cache[hash >> (64 - stacks->cache_bits)];
}

static bool is_hit(const struct cached_address *known, const struct cached_address *wanted,
                   const struct space *space)
{
    return known->address == wanted->address && known->flags == wanted->flags &&
           known->code_epoch == wanted->code_epoch &&
           (known->stamp == space->base_version || known->stamp == space->version);
}

static inline uint32_t frame_of(struct stacks *stacks, const struct maps *maps,
                                struct stack_address place)
{
    const struct space *space = place.flags & ADDRESS_KERNEL ? maps->kernel : maps->user;
    struct cached_address wanted = {
        .address = place.address,
        .code_epoch = place.flags & ADDRESS_KERNEL ? 0 : maps->code_epoch,
        .flags = place.flags,
    };
    struct cache_set *known = cache_entry(stacks, place);
    if (is_hit(&known->newer, &wanted, space))
        return known->newer.frame;
    if (is_hit(&known->older, &wanted, space))
        return known->older.frame;
    *known = (struct cache_set){resolve(stacks->profile, maps, space, wanted), known->newer};
    return known->newer.frame;
}

uint32_t stacks_frame(struct stacks *stacks, const struct maps *maps, uint64_t address)
{
    /* A 32-bit kernel is not in the upper half, and a process may map what a kernel would. */
    bool kernel = pk_mappings_find(&maps->kernel->mappings, address) &&
                  !pk_mappings_find(&maps->user->mappings, address);
    return frame_of(stacks, maps, (struct stack_address){address, kernel ? ADDRESS_KERNEL : 0});
}

static uint32_t marker_frame(struct profile *profile, uint32_t truncation)
{
    struct frame_key key = {
        .offset = truncation,
        .module = modules_special(profile, PK_MODULE_MARKER),
    };
    return profile_add_frame(profile, key, 0);
}

uint32_t stacks_define_frame(struct profile *profile, const pk_frame_record *record)
{
    PK_AUTO_VECTOR PK_VECTOR(pk_symbol) chain = {0};
    for (uint32_t i = 0; i < record->symbols.count; i++) {
        pk_symbol *symbol = pk_extend(&chain, 1);
        PK_COPY_ROW(symbol, record->symbols, i);
        symbol->name = profile_text(profile, symbol->name);
        symbol->linkage_name = profile_text(profile, symbol->linkage_name);
        symbol->file = profile_text(profile, symbol->file);
    }
    uint32_t flags = record->header.flags;
    profile_source(profile)->defines_frames = true;
    profile->has_runtime_frames |= (flags & PK_FRAME_RUNTIME) != 0;
    struct frame_key key = {
        .offset = record->offset,
        .code_epoch = chain.count ? pk_array_pool_number(&profile->chains, PK_ARRAY_OF(&chain))
                                  : record->code_epoch,
        .module = modules_intern(profile, &record->identity, record->header.pid),
        .flags = chain.count ? flags | PK_FRAME_SYMBOLIC : flags & PK_FRAME_CALLER,
    };
    uint32_t frame = profile_add_frame(profile, key, record->header.time);
    profile->frames.rows[frame].address = record->address;
    return frame;
}

uint32_t stacks_join(struct profile *profile, uint32_t outer, const char *name, uint32_t inner)
{
    pk_frame_record joint = {.header = {.pid = -1, .flags = PK_FRAME_SYNTHETIC},
                             .identity = {"[wakers]", .kind = PK_MODULE_SYMBOLIC},
                             .symbols = {&(pk_symbol){.name = name}, 1, sizeof(pk_symbol)}};
    PK_AUTO_VECTOR pk_indexes frames = {0};
    for (; inner != PK_NONE; inner = profile->tree.nodes.rows[inner].parent)
        pk_push(&frames, profile->tree.nodes.rows[inner].frame);
    pk_push(&frames, stacks_define_frame(profile, &joint));
    for (; outer != PK_NONE; outer = profile->tree.nodes.rows[outer].parent)
        pk_push(&frames, profile->tree.nodes.rows[outer].frame);
    return tree_add_stack(&profile->tree, frames.rows, frames.count);
}

/* One of a sample's addresses, counted from the leaf through the kernel's and the user's. */
static struct stack_address address_at(const pk_sample *sample, uint32_t depth, bool is_replaced)
{
    bool in_kernel = depth < sample->kernel_stack.count;
    uint32_t index = in_kernel ? depth : depth - sample->kernel_stack.count;
    return (struct stack_address){
        *PK_ROW(uint64_t, in_kernel ? sample->kernel_stack : sample->user_stack, index),
        (in_kernel ? ADDRESS_KERNEL : 0) | (index ? ADDRESS_CALLER : 0) |
            (is_replaced ? PK_FRAME_REPLACED : 0)};
}

uint32_t stacks_add_mixed(struct stacks *stacks, const struct maps *maps, const pk_sample *sample)
{
    grow_cache(stacks);
    uint32_t native = sample->header.flags & PK_SAMPLE_SYMBOLIC_ONLY
                          ? 0
                          : sample->kernel_stack.count + sample->user_stack.count;
    PK_AUTO_VECTOR pk_indexes frames = {0};
    uint32_t depth = 0, replaced_to = 0;
    PK_EACH_ROW (pk_frame_use, use, sample->symbolic_stack) {
        for (; depth < PK_MIN(use->native_callees, native); depth++)
            pk_push(&frames,
                    frame_of(stacks, maps, address_at(sample, depth, depth < replaced_to)));
        pk_push(&frames, use->frame);
        replaced_to = PK_MAX(replaced_to, depth + use->replaces);
    }
    for (; depth < native; depth++)
        pk_push(&frames, frame_of(stacks, maps, address_at(sample, depth, depth < replaced_to)));
    frames.count = PK_MIN(frames.count, PK_STACK_DEPTH_LIMIT);
    if (sample->truncation || !frames.count)
        pk_push(&frames, marker_frame(stacks->profile, sample->truncation));
    if (!stacks->keeps_callers && frames.count > 3 && sample->truncation)
        memmove(frames.rows + 1, frames.rows + frames.count - 2, 2 * sizeof *frames.rows);
    if (!stacks->keeps_callers)
        frames.count = PK_MIN(frames.count, sample->truncation ? 3 : 1);
    return tree_add_stack(&stacks->profile->tree, frames.rows, frames.count);
}

/*
 * Copies a user or kernel stack into the thread's recent one, from `first` on. Of the `shared`
 * outermost addresses that were thought to be unchanged, it returns how many still are.
 */
static uint32_t update_recent(const struct stacks *stacks, struct stack_address *recent,
                              uint32_t first, uint32_t shared, pk_array stack, uint32_t side)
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

void stacks_prefetch(const struct stacks *stacks, pk_array user_stack)
{
    const uint64_t *addresses = user_stack.rows;
    for (uint32_t i = 0; i < PK_MIN(user_stack.count, PREFETCHED_FRAMES); i++)
        __builtin_prefetch(
            cache_entry(stacks, (struct stack_address){addresses[i], i ? ADDRESS_CALLER : 0}));
}

static bool is_of_same_code(const struct recent_stack *recent, const struct maps *maps)
{
    return recent->kernel_version == maps->kernel->version &&
           recent->user_version == maps->user->version && recent->code_epoch == maps->code_epoch;
}

void stacks_add(struct stacks *stacks, struct recent_stack *recent, const struct maps *maps,
                const pk_sample *sample, pk_weight weight)
{
    struct profile *profile = stacks->profile;
    grow_cache(stacks);
    uint32_t depth = sample->kernel_stack.count + sample->user_stack.count;
    uint32_t shared = is_of_same_code(recent, maps) && recent->truncation == sample->truncation
                          ? PK_MIN(recent->addresses.count, depth)
                          : 0;
    recent->kernel_version = maps->kernel->version;
    recent->user_version = maps->user->version;
    recent->code_epoch = maps->code_epoch;
    recent->truncation = sample->truncation;
    struct stack_address *addresses = pk_reserve(&recent->addresses, depth);
    recent->addresses.count = depth;
    shared = update_recent(stacks, addresses, 0, shared, sample->user_stack, 0);
    shared = update_recent(stacks, addresses, sample->user_stack.count, shared,
                           sample->kernel_stack, ADDRESS_KERNEL);

    uint32_t markers = sample->truncation || !depth; /* [truncated] or [no stack] comes first */
    if (markers + depth > recent->steps.capacity)
        tree_flush(&profile->tree); /* the steps are about to move */
    struct tree_step *steps = pk_reserve(&recent->steps, markers + depth);
    if (markers && !shared)
        steps[0].frame = marker_frame(profile, sample->truncation);
    for (uint32_t i = shared; i < depth; i++)
        steps[markers + i].frame = frame_of(stacks, maps, addresses[i]);
    struct tree_path path = {steps, shared ? markers + shared : 0, markers + depth, weight};
    if (!stacks->keeps_callers) {
        path = (struct tree_path){stacks->ends, 0, PK_MIN(path.count, markers ? 3 : 1), weight};
        memcpy(stacks->ends, steps, path.count * sizeof *steps);
        stacks->ends[path.count - 1] = steps[markers + depth - 1];
    }
    tree_queue(&profile->tree, path);
}
