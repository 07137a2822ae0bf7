#include "cgo.h"

/* From asmcgocall's stack pointer, in words. */
enum {
    X86_DEPTH = 5,
    X86_GOROUTINE = 6,
    ARM64_GOROUTINE = 0,
    ARM64_DEPTH = 1
};

/* Whether `return_address` follows a direct call to the function that `callee` is in. */
static bool has_called(struct rule_cache *cache, uint64_t return_address, uint64_t callee)
{
    const struct site *site = cache_site(cache, return_address, false);
    if (!site || site->image->kind != IMAGE_FILE)
        return false;
    const unsigned call_size = has_link_register(cache->machine) ? 4 : 5;
    struct instruction call =
        cache->machine->decode(image_code_before(site->image, site->address, call_size));
    pk_go_function function;
    return call.flow == FLOW_CALL &&
           pk_go_find_function(&site->image->go, callee - return_address + site->address,
                               &function) &&
           function.start == site->address - call_size + call.distance;
}

static bool try_at(struct walk *walk, uint64_t sp, struct position *here)
{
    struct position moved = *here;
    moved.frame.sp = sp;
    /* Go's frame pointer lies just below the frame on arm64, and asmcgocall has overwritten it. */
    if (has_link_register(walk->stepper.machine))
        moved.frame.fp = sp - sizeof sp;
    if (!try_rule(walk, here->rule, &moved) ||
        !has_called(walk->stepper.cache, moved.frame.pc, here->frame.pc))
        return false;
    *here = moved;
    return true;
}

bool return_from_c(struct walk *walk, struct position *here)
{
    const struct stack_copy *copy = &walk->stepper.copy;
    bool is_arm = has_link_register(walk->stepper.machine);
    uint64_t sp = here->frame.sp;
    uint64_t goroutine;
    uint64_t depth;
    if (!read_any_word(copy, sp + sizeof sp * (is_arm ? ARM64_GOROUTINE : X86_GOROUTINE),
                       &goroutine) ||
        !read_any_word(copy, sp + sizeof sp * (is_arm ? ARM64_DEPTH : X86_DEPTH), &depth))
        return false;
    /* If it was on the system stack already, it has saved the stack pointer itself. */
    if (!goroutine)
        return try_at(walk, depth, here);
    /* The copy of a goroutine's stack ends at its top. */
    PK_EACH_ROW (pk_memory_range, range, copy->sample->memory_ranges)
        if (depth <= range->size && try_at(walk, range->address + range->size - depth, here))
            return true;
    return false;
}
