#include "runtime/ties.h"

/* A thread that was read after its sample may have gone this much deeper by then. */
#define STACK_GROWTH_LIMIT (1 << 20)

/* The first frame from `index` outwards whose code has the flag; or the number of frames. */
static uint32_t next_with(const struct native_stack *stack, uint32_t index, uint32_t flag)
{
    while (index < stack->count && !(stack->code_flags[index] & flag))
        index++;
    return index;
}

static uint32_t frame_holding(const struct native_stack *stack, uint32_t index, uint64_t address)
{
    const uint64_t *pointers = stack->stack_pointers;
    if (index < stack->count && pointers[index] - address < STACK_GROWTH_LIMIT)
        return index;
    for (uint32_t outer = index; outer + 1 < stack->count; outer++)
        if (address >= pointers[outer] && address < pointers[outer + 1])
            return outer;
    /* It lies in the part that is missing; or else the frames are from after the sample. */
    return stack->is_whole ? index : PK_MAX(index, stack->count - 1);
}

/*
 * How many more calls of the evaluator there are than frames that want one. The innermost call may
 * be on its way in or out, so the two are paired from the root, if that is there.
 */
static int64_t spare_evaluators(const struct native_stack *stack, const tied_frames *frames)
{
    int64_t spare = 0;
    for (uint32_t i = 0; stack->is_whole && i < stack->count; i++)
        spare += (stack->code_flags[i] & PK_CODE_EVALUATOR) != 0;
    PK_EACH (frame, frames)
        spare -= stack->is_whole && frame->tie == PK_TIE_EVALUATOR;
    return spare;
}

/* Turns the place of each frame that has a tie of its own into an index. */
static void resolve_ties(const struct native_stack *stack, tied_frames *frames)
{
    int64_t spare = spare_evaluators(stack, frames);
    uint32_t evaluator = next_with(stack, 0, PK_CODE_EVALUATOR);
    for (; spare > 0; spare--)
        evaluator = next_with(stack, evaluator + 1, PK_CODE_EVALUATOR);
    uint32_t index = 0;
    PK_EACH (frame, frames) {
        if (frame->tie == PK_TIE_INDEX) {
            index = PK_MAX(index, PK_MIN(frame->place, stack->count));
        } else if (frame->tie == PK_TIE_STACK) {
            index = next_with(stack, frame_holding(stack, index, frame->place), PK_CODE_OWN);
        } else if (frame->tie == PK_TIE_EVALUATOR && spare++ >= 0) {
            index = PK_MAX(index, evaluator);
            evaluator = next_with(stack, PK_MIN(evaluator + 1, stack->count), PK_CODE_EVALUATOR);
        } else if (frame->tie == PK_TIE_EVALUATOR || frame == &frames->rows[frames->count - 1]) {
            index = next_with(stack, index, PK_CODE_OWN);
        } else {
            frame->tie = PK_TIE_CALLER;
            continue;
        }
        frame->tie = PK_TIE_INDEX;
        frame->place = index;
    }
    for (uint32_t i = frames->count; i-- > 1;)
        if (frames->rows[i - 1].tie == PK_TIE_CALLER)
            frames->rows[i - 1].place = frames->rows[i].place;
}

void pk_tie_frames(const struct native_stack *stack, tied_frames *frames, frame_uses *uses)
{
    resolve_ties(stack, frames);
    uint32_t first = 0, past = 0; /* the native frames that were replaced last */
    PK_EACH (frame, frames) {
        uint32_t index = (uint32_t)frame->place;
        pk_frame_use use = {.frame = frame->frame};
        if (index >= past) {
            for (first = index; first > past && stack->code_flags[first - 1] & PK_CODE_OWN;)
                first--;
            for (past = PK_MIN(index + 1, stack->count);
                 past < stack->count && stack->code_flags[past] & PK_CODE_OWN;)
                past++;
            use.replaces = (uint16_t)(past - first);
        }
        use.native_callees = (uint16_t)(stack->kernel_frames + first);
        pk_push(uses, use);
    }
}
