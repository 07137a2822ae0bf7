#include "step.h"

#include "method.h"
#include "site.h"

#define FRAME_SIZE_LIMIT (1 << 20)

struct step {
    struct vm *vm;
    const pk_runtime_walk *walk;
    pk_native_frame frame;
    bool is_innermost; /* only that frame has all of its registers */
    pk_native_frame caller;
    enum pk_truncation failure; /* the first */
};

static uint64_t fail(struct step *step, enum pk_truncation reason)
{
    step->failure = step->failure ?: reason;
    return 0;
}

/* ---- Finding values ---- */

/* 0 if it is unknown. */
static uint64_t register_value(const struct step *step, enum role role)
{
    /* From the numbers in instructions to those of asm/perf_regs.h. */
    static const uint8_t perf_numbers[] = {0, 2, 3, 1, 7, 6, 4, 5, 16, 17, 18, 19, 20, 21, 22, 23};
    if (role < ROLE_X86)
        return role == ROLE_SP ? step->frame.sp : step->frame.fp;
    if (!step->is_innermost)
        return 0;
    return pk_sample_register(step->walk->sample, perf_numbers[role - ROLE_X86]);
}

static uint64_t stack_word(struct step *step, uint64_t address)
{
    uint64_t word;
    if (address - step->frame.sp > FRAME_SIZE_LIMIT)
        return fail(step, PK_TRUNCATED_BAD_FRAME);
    if (!step->walk->read_stack(step->walk, address, &word, sizeof word))
        return fail(step, PK_TRUNCATED_COPY);
    return word;
}

static uint64_t value_at(struct step *step, struct place place)
{
    switch (place.kind) {
    case PLACE_REGISTER:
        return register_value(step, place.base) + place.addend;
    case PLACE_SLOT:
        return stack_word(step, register_value(step, place.base) + place.offset) + place.addend;
    case PLACE_CALLERS_SLOT:
        return stack_word(step, step->caller.sp + place.offset) + place.addend;
    default:
        return fail(step, PK_TRUNCATED_BAD_FRAME);
    }
}

/* ---- Naming an interpreted frame ---- */

/* The frame has the bytecode pointer of its last call. While it runs, a register has a later one.
 */
static uint64_t find_bci(const struct step *step, const struct site *site,
                         const struct method *method)
{
    if (site->kind == CODE_METHOD_ENTRY)
        return 0;
    uint64_t bci = register_value(step, ROLE_BYTECODE) - method->bytecodes;
    uint64_t saved;
    if (bci >= method->bytecode_size &&
        step->walk->read_stack(step->walk, step->frame.fp + SLOT_BYTECODE, &saved, sizeof saved))
        return saved - method->bytecodes;
    return bci;
}

static uint32_t interpreted_frame(struct step *step, const struct site *site)
{
    const pk_process *process = step->vm->process;
    uint64_t address = value_at(step, site->rule.method);
    struct method *method = step->failure ? NULL : method_at(step->vm, address);
    if (!method)
        return step->failure || !address ? site->frame : PK_NONE;
    struct line *line = method_line(method, find_bci(step, site, method));
    if (line->frame == PK_NONE) {
        pk_symbol symbol = method_symbol(method, line);
        line->frame =
            process->frame(process, PK_FRAME_INTERPRETED, (pk_array){&symbol, 1, sizeof symbol});
    }
    return line->frame;
}

/* ---- Stepping ---- */

/* The VM has replaced the return address, and put the original in the frame. */
static void undo_deoptimisation(struct step *step, struct site *site)
{
    uint64_t pc = stack_word(step, step->frame.sp + site->blob->original_pc);
    struct site original = site_at(step->vm, pc, false);
    if (original.blob == site->blob && !original.is_deoptimised)
        *site = original;
}

static bool has_method(const struct site *site)
{
    return site->rule.method.kind && site->kind != CODE_METHOD_HANDLE_ADAPTER;
}

/*
 * An interpreted intrinsic, such as Math.sin, keeps its caller's stack pointer only in a register,
 * which is lost in a call. But a caller that counts from its frame pointer does not need it.
 */
static uint64_t caller_sp(struct step *step, const struct rule *rule)
{
    bool is_lost = rule->sp.kind == PLACE_REGISTER && !register_value(step, rule->sp.base);
    if (!is_lost || rule->pc.kind != PLACE_SLOT)
        return value_at(step, rule->sp);
    struct site caller = site_at(step->vm, value_at(step, rule->pc), false);
    if (caller.rule.sp.base != ROLE_FP)
        return fail(step, PK_TRUNCATED_BAD_FRAME);
    return register_value(step, rule->pc.base) + rule->pc.offset + WORD;
}

static enum pk_truncation check_caller(const struct step *step, const struct site *site)
{
    struct vm *vm = step->vm;
    const pk_native_frame *caller = &step->caller;
    if (caller->sp - step->frame.sp > FRAME_SIZE_LIMIT)
        return PK_TRUNCATED_BAD_FRAME;
    /* C code enters Java only through a stub. The unwinder checks such a caller. */
    if (caller->pc < vm->code_start || caller->pc >= vm->code_end)
        return site->kind == CODE_STUB || site->kind == CODE_ROUTINES ? PK_STACK_WHOLE
                                                                      : PK_TRUNCATED_BAD_FRAME;
    struct site next = site_at(vm, caller->pc, false);
    if (next.is_valid)
        return PK_STACK_WHOLE;
    /* A virtual thread returns to the start of a stub where its outer frames are in the heap. */
    return next.kind == CODE_ROUTINES ? PK_TRUNCATED_OTHER_STACK : PK_TRUNCATED_BAD_FRAME;
}

enum pk_truncation step_frame(struct vm *vm, const pk_runtime_walk *walk, uint32_t index,
                              pk_native_frame *frame)
{
    struct step step = {vm, walk, *frame, .is_innermost = index == 0};
    struct site site = site_at(vm, frame->pc, frame->interrupted);
    if (site.is_deoptimised)
        undo_deoptimisation(&step, &site);
    walk->add(walk, has_method(&site) ? interpreted_frame(&step, &site) : site.frame, PK_TIE_INDEX,
              index);

    step.caller.sp = caller_sp(&step, &site.rule);
    step.caller.pc = value_at(&step, site.rule.pc);
    /* Compiled callers need none. */
    step.caller.fp = site.rule.fp.kind ? value_at(&step, site.rule.fp) : 0;
    *frame = step.caller;
    return step.failure ?: check_caller(&step, &site);
}
