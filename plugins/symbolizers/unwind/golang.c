#include "golang.h"

#define FRAME_SIZE_MAX (1 << 30) /* as the compiler has it */

static struct rule frame_rule(const struct machine *machine, int32_t size)
{
    int32_t word = (int32_t)machine->word_size;
    bool saves_fp = size && !is_arm32(machine);
    uint16_t flags = RULE_FROM_GO | (saves_fp ? RULE_FP_SAVED | RULE_FP_SAVED_IF_SET : 0);
    if (!has_link_register(machine))
        return (struct rule){size + word, -word, -2 * word, flags, RULE_SIMPLE, 0};
    return (struct rule){size,        -size, -size - word, size ? flags : flags | RULE_RETURN_IN_LR,
                         RULE_SIMPLE, 0};
}

static bool is_named(const pk_go_function *function, const char *name)
{
    return strcmp(function->name, name) == 0;
}

static bool begins_stack(const pk_go_function *function)
{
    /* These two leave the goroutine for good: it may be moved, or run on another thread. */
    if (is_named(function, "runtime.mcall") || is_named(function, "runtime.morestack"))
        return true;
    /* Go stops at its signal handler, though the kernel's frame lies beyond. */
    return (function->flags & PK_GO_TOP_FRAME) && !is_named(function, "runtime.sigtramp");
}

/* A signal handler makes the interrupted code call these. */
static bool is_injected(const pk_go_function *function)
{
    return is_named(function, "runtime.asyncPreempt") ||
           pk_starts_with(function->name, "runtime.sigpanic");
}

/* The handler has first pushed the link register, on arm64 keeping the stack aligned. */
static void allow_for_injection(const struct machine *machine, struct rule *rule)
{
    int32_t words = is_arm32(machine) ? 1 : has_link_register(machine) ? 2 : 0;
    int32_t pushed = words * (int32_t)machine->word_size;
    rule->flags |= RULE_CALLER_INTERRUPTED;
    rule->cfa_offset += pushed;
    rule->return_offset -= pushed;
    rule->fp_offset -= pushed;
}

static bool switches_stack(const pk_go_function *function)
{
    /* A callback from C arranges the goroutine's stack to look like an ordinary call. */
    return (function->flags & PK_GO_WRITES_SP) && !is_named(function, "runtime.cgocallback");
}

static bool calls_c(const struct machine *machine, const pk_go_function *function, int64_t size)
{
    /* Where it has a frame on x86-64, its frame pointer serves. */
    return switches_stack(function) && is_named(function, "runtime.asmcgocall") &&
           machine->word_size == sizeof(uint64_t) && (has_link_register(machine) || !size);
}

bool go_rule(const pk_go_table *table, const struct machine *machine, uint64_t address,
             bool interrupted, struct rule *rule)
{
    /* Go pads a call that ends a function, so only the runtime makes a return to a function's
     * start. */
    pk_go_function function;
    if (!pk_go_find_function(table, address, &function))
        return false;
    bool is_synthetic = !interrupted && address == function.start;
    int64_t size = pk_go_frame_size(table, &function, address - (!interrupted && !is_synthetic));
    if (size < 0 || size > FRAME_SIZE_MAX)
        return false;

    *rule = frame_rule(machine, (int32_t)size);
    rule->kind = begins_stack(&function) ? RULE_OUTERMOST : RULE_SIMPLE;
    if (!interrupted && calls_c(machine, &function, size))
        rule->kind = RULE_CALLS_C;
    rule->flags |= (is_synthetic ? RULE_SYNTHETIC_RETURN : 0) |
                   (switches_stack(&function) && !is_synthetic ? RULE_SWITCHES_STACK : 0);
    if (is_injected(&function))
        allow_for_injection(machine, rule);
    return true;
}
