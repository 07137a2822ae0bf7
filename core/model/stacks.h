/* Turning runtime addresses into frames, and stacks into nodes of the profile's one tree. */
#ifndef CORE_MODEL_STACKS_H
#define CORE_MODEL_STACKS_H

#include "model/profile.h"
#include "model/space.h"

#include <profkit/sample.h>

/* What was mapped when some addresses were seen. */
struct maps {
    const struct space *kernel;
    const struct space *user;
    uint64_t code_epoch;
    uint64_t time;
};

struct stack_address {
    uint64_t address;
    uint32_t flags;
};

/* A thread's previous stack, outermost first. The next one mostly begins the same way. */
struct recent_stack {
    PK_VECTOR(struct stack_address) addresses;
    PK_VECTOR(struct tree_step) steps;
    uint64_t kernel_version;
    uint64_t user_version;
    uint64_t code_epoch;
    uint32_t truncation;
};

struct stacks {
    struct profile *profile;
    struct cache_set *cache; /* from address to frame */
    uint32_t cache_bits;     /* the logarithm of its size */
    char *cache_memory;
    bool keeps_callers; /* or else only the leaf, and where a truncated stack ends */
    struct tree_step ends[3];
};

void recent_stack_clear(struct recent_stack *recent, struct tree *tree);

void stacks_init(struct stacks *stacks, struct profile *profile, bool keeps_callers);
void stacks_deinit(struct stacks *stacks);

/* The frame of an instruction's own address, in the kernel or in the process. */
uint32_t stacks_frame(struct stacks *stacks, const struct maps *maps, uint64_t address);

/* The frame that a record defines. */
uint32_t stacks_define_frame(struct profile *profile, const pk_frame_record *record);

/* The stack `outer`, then a frame of this name, and then the stack `inner` unless that is PK_NONE.
 */
uint32_t stacks_join(struct profile *profile, uint32_t outer, const char *name, uint32_t inner);

/* Begins to fetch from memory what a stack will soon need. */
void stacks_prefetch(const struct stacks *stacks, pk_array user_stack);

/* Queues a sample's stack for the tree, with the weight of its leaf. See tree_flush. */
void stacks_add(struct stacks *stacks, struct recent_stack *recent, const struct maps *maps,
                const pk_sample *sample, pk_weight weight);

/* Places any sample's stack at once, and yields its leaf. It is the slower way. */
uint32_t stacks_add_mixed(struct stacks *stacks, const struct maps *maps, const pk_sample *sample);

#endif
