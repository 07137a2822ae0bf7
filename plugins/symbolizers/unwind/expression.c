#include "expression.h"

#include <dwarf.h>

#define OPERAND_LIMIT 32
#define STEP_LIMIT 1000 /* expressions can loop */

struct evaluator {
    const struct environment *environment;
    uint64_t operands[OPERAND_LIMIT];
    size_t depth;
    enum outcome outcome; /* the first failure stays */
};

static uint64_t fail(struct evaluator *evaluator, enum outcome outcome)
{
    if (evaluator->outcome == FOUND)
        evaluator->outcome = outcome;
    return 0;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
    if (evaluator->depth == OPERAND_LIMIT)
        fail(evaluator, INVALID_FRAME);
    else
        evaluator->operands[evaluator->depth++] =
            evaluator->environment->copy->word_size == sizeof value ? value : (uint32_t)value;
}

static uint64_t peek(struct evaluator *evaluator, uint64_t below_top)
{
    if (below_top >= evaluator->depth)
        return fail(evaluator, INVALID_FRAME);
    return evaluator->operands[evaluator->depth - 1 - below_top];
}

static uint64_t pop(struct evaluator *evaluator)
{
    return evaluator->depth ? evaluator->operands[--evaluator->depth]
                            : fail(evaluator, INVALID_FRAME);
}

static uint64_t register_value(struct evaluator *evaluator, uint64_t number)
{
    const struct registers *registers = evaluator->environment->registers;
    return register_known(registers, number) ? registers->values[number]
                                             : fail(evaluator, LACKS_REGISTER);
}

static uint64_t dereference(struct evaluator *evaluator, uint64_t size)
{
    const struct stack_copy *copy = evaluator->environment->copy;
    uint64_t address = pop(evaluator);
    uint64_t word;
    if (!read_any_word(copy, address, &word))
        return fail(evaluator, is_in_red_zone(copy, address) ? INVALID_FRAME : OUTSIDE_COPY);
    return size < sizeof word ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
}

static uint64_t combine(struct evaluator *evaluator, uint8_t operation)
{
    uint64_t right = pop(evaluator);
    uint64_t left = pop(evaluator);
    switch (operation) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (right == UINT64_MAX)
            return -left;
        return right ? (uint64_t)((int64_t)left / (int64_t)right) : fail(evaluator, INVALID_FRAME);
    case DW_OP_mod:
        return right ? left % right : fail(evaluator, INVALID_FRAME);
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (int64_t)left >> (right < 64 ? right : 63);
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        return fail(evaluator, INVALID_FRAME);
    }
}

/* Moves the top operand beneath the `count` - 1 that are under it. */
static void rotate(struct evaluator *evaluator, size_t count)
{
    uint64_t top = peek(evaluator, 0);
    if (evaluator->depth < count) {
        fail(evaluator, INVALID_FRAME);
        return;
    }
    uint64_t *lowest = evaluator->operands + evaluator->depth - count;
    memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
    *lowest = top;
}

/* The value that an operation leaves on the stack, in place of those that it takes. */
static uint64_t compute(struct evaluator *evaluator, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return operation->atom - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return operation->number;
    case DW_OP_reg0 ... DW_OP_reg31:
        return register_value(evaluator, operation->atom - DW_OP_reg0);
    case DW_OP_regx:
        return register_value(evaluator, operation->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return register_value(evaluator, operation->atom - DW_OP_breg0) + operation->number;
    case DW_OP_bregx:
        return register_value(evaluator, operation->number) + operation->number2;
    case DW_OP_call_frame_cfa:
        return evaluator->environment->cfa;
    case DW_OP_dup:
        return peek(evaluator, 0);
    case DW_OP_over:
        return peek(evaluator, 1);
    case DW_OP_pick:
        return peek(evaluator, operation->number);
    case DW_OP_deref:
        return dereference(evaluator, sizeof(uint64_t));
    case DW_OP_deref_size:
        return dereference(evaluator, operation->number);
    case DW_OP_plus_uconst:
        return pop(evaluator) + operation->number;
    case DW_OP_neg:
        return -pop(evaluator);
    case DW_OP_not:
        return ~pop(evaluator);
    case DW_OP_abs: {
        uint64_t value = pop(evaluator);
        return (int64_t)value < 0 ? -value : value;
    }
    default:
        return combine(evaluator, operation->atom);
    }
}

/* The index that a jump leads to. One past the last operation ends the expression. */
static size_t jump_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *jump)
{
    enum {
        JUMP_SIZE = 3
    };
    uint64_t offset = jump->offset + JUMP_SIZE + (int16_t)jump->number;
    size_t index = 0;
    while (index < count && operations[index].offset != offset)
        index++;
    return index;
}

enum outcome evaluate(const Dwarf_Op *operations, size_t count,
                      const struct environment *environment, struct location *result)
{
    struct evaluator evaluator = {.environment = environment};
    for (size_t next = 0, steps = 0; next < count && evaluator.outcome == FOUND; steps++) {
        const Dwarf_Op *operation = &operations[next++];
        uint8_t atom = operation->atom;
        if (steps == STEP_LIMIT)
            fail(&evaluator, INVALID_FRAME);
        else if (atom == DW_OP_drop)
            pop(&evaluator);
        else if (atom == DW_OP_swap || atom == DW_OP_rot)
            rotate(&evaluator, atom == DW_OP_swap ? 2 : 3);
        else if (atom == DW_OP_skip || atom == DW_OP_bra)
            next = atom == DW_OP_skip || pop(&evaluator) ? jump_target(operations, count, operation)
                                                         : next;
        else if (atom != DW_OP_nop && atom != DW_OP_stack_value)
            push(&evaluator, compute(&evaluator, operation));
    }
    uint8_t last = count ? operations[count - 1].atom : DW_OP_nop;
    result->is_value = last == DW_OP_stack_value || last == DW_OP_regx ||
                       (last >= DW_OP_reg0 && last <= DW_OP_reg31);
    result->number = pop(&evaluator);
    return evaluator.outcome;
}
