#include "model/stacks.h"

#include "model/modules.h"

enum {
    KNOWN_ADDRESS_BITS = 15
};
enum {
    STEP_CALLER = PK_FRAME_CALLER,
    STEP_KERNEL = 1 << 8
};

struct known_address {
    uint64_t address;
    uint64_t version; /* of its space; 0 in a free entry */
    uint64_t code_epoch;
    uint32_t flags;
    uint32_t frame;
};

void stacks_init(struct stacks *stacks, struct profile *profile)
{
    stacks->profile = profile;
    stacks->known = pk_allocate(1 << KNOWN_ADDRESS_BITS, sizeof *stacks->known);
}

void stacks_deinit(struct stacks *stacks)
{
    free(stacks->known);
}

static uint32_t intern_frame(struct profile *profile, struct frame_key key, uint64_t time)
{
    bool added;
    uint32_t frame = pk_table_intern(&profile->frames, &key, &added);
    if (added)
        profile->frames.rows[frame].first_seen = time;
    return frame;
}

static uint32_t resolve(struct profile *profile, const struct whereabouts *where,
                        const struct space *space, uint64_t address, uint32_t flags)
{
    struct frame_key key = {.flags = flags & STEP_CALLER};
    key.offset = key.flags && address ? address - 1 : address;
    const pk_mapping *mapping = space_find(space, key.offset);
    if (mapping) {
        key.offset += mapping->offset - mapping->start;
        key.module = mapping->module;
        key.code_epoch = mapping->module == space->anonymous_module ? where->code_epoch : 0;
    } else {
        key.module = modules_special(profile, PK_MODULE_UNMAPPED);
    }
    return intern_frame(profile, key, where->time);
}

static inline uint32_t frame_of(struct stacks *stacks, const struct whereabouts *where,
                                uint64_t address, uint32_t flags)
{
    const struct space *space = flags & STEP_KERNEL ? where->kernel : where->user;
    uint64_t epoch = flags & STEP_KERNEL ? 0 : where->code_epoch;
    uint64_t slot = (address + flags) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_ADDRESS_BITS);
    struct known_address *known = &stacks->known[slot];
    if (known->address != address || known->version != space->version || known->flags != flags ||
        known->code_epoch != epoch) {
        uint32_t frame = resolve(stacks->profile, where, space, address, flags);
        *known = (struct known_address){address, space->version, epoch, flags, frame};
    }
    return known->frame;
}

uint32_t stacks_frame(struct stacks *stacks, const struct whereabouts *where, uint64_t address)
{
    /* A 32-bit kernel is not in the upper half, and a process may map what a kernel would. */
    bool kernel = space_find(where->kernel, address) && !space_find(where->user, address);
    return frame_of(stacks, where, address, kernel ? STEP_KERNEL : 0);
}

uint32_t stacks_marker(struct stacks *stacks, uint32_t truncation)
{
    struct profile *profile = stacks->profile;
    struct frame_key key = {
        .offset = truncation,
        .module = modules_special(profile, PK_MODULE_MARKER),
    };
    return tree_child(&profile->tree, PK_NONE, intern_frame(profile, key, 0));
}

/* Rewrites a recent stack from its outermost frame inwards. */
struct descent {
    struct step *next;
    const struct step *shared_end; /* the steps before it may still be shared */
    uint32_t node;
};

static void descend(struct stacks *stacks, const struct whereabouts *where, pk_array stack,
                    uint32_t side, struct descent *descent)
{
    const uint64_t *addresses = stack.rows;
    for (uint32_t i = stack.count; i-- > 0;) {
        struct step *step = descent->next++;
        uint32_t flags = side | (i ? STEP_CALLER : 0);
        if (step >= descent->shared_end || step->address != addresses[i] || step->flags != flags) {
            uint32_t frame = frame_of(stacks, where, addresses[i], flags);
            uint32_t node = tree_child(&stacks->profile->tree, descent->node, frame);
            *step = (struct step){addresses[i], flags, node};
            descent->shared_end = step;
        }
        descent->node = step->node;
    }
}

uint32_t stacks_intern(struct stacks *stacks, struct recent_stack *recent,
                       const struct whereabouts *where, pk_array kernel_stack, pk_array user_stack,
                       uint32_t truncation)
{
    uint32_t depth = kernel_stack.count + user_stack.count;
    if (!depth)
        return stacks_marker(stacks, truncation);
    if (recent->kernel_version != where->kernel->version ||
        recent->user_version != where->user->version || recent->code_epoch != where->code_epoch ||
        recent->truncation != truncation)
        recent->steps.count = 0;
    recent->kernel_version = where->kernel->version;
    recent->user_version = where->user->version;
    recent->code_epoch = where->code_epoch;
    recent->truncation = truncation;

    pk_reserve(&recent->steps, depth);
    struct descent descent = {
        .next = recent->steps.rows,
        .shared_end = recent->steps.rows + recent->steps.count,
        .node = truncation ? stacks_marker(stacks, truncation) : PK_NONE,
    };
    descend(stacks, where, user_stack, 0, &descent);
    descend(stacks, where, kernel_stack, STEP_KERNEL, &descent);
    recent->steps.count = depth;
    return descent.node;
}
