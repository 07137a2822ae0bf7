#include "kernel_code.h"

#include "base/memory.h"

#include <string.h>

static const char *const PROBES[PROBE_SPANS] = {
    "bpf_trace_run1",           "__bpf_trace_sched_exit_tp",         "__traceiter_sched_exit_tp",
    "__bpf_trace_sched_waking", "__bpf_trace_sched_wakeup_template", "__traceiter_sched_waking"};

static const struct {
    const char *first;
    const char *past; /* NULL for the next symbol */
    enum waker_kind kind;
} CONTEXTS[CONTEXT_SPANS] = {
    {"__hrtimer_run_queues", NULL, WAKER_TIMER},
    {"call_timer_fn", NULL, WAKER_TIMER},
    {"handle_softirqs", NULL, WAKER_SOFTIRQ}, /* since Linux 6.9 */
    {"__softirqentry_text_start", "__softirqentry_text_end", WAKER_SOFTIRQ},
    /* On x86 its entry lies among those of interrupts, but it is the thread's own doing. */
    {"asm_exc_page_fault", NULL, WAKER_THREAD},
    /* With FRED, x86 does not enter the kernel through the last span. */
    {"common_interrupt", NULL, WAKER_INTERRUPT},
    {"irq_work_single", NULL, WAKER_INTERRUPT},
    {"__flush_smp_call_function_queue", NULL, WAKER_INTERRUPT},
    {"__irqentry_text_start", "__irqentry_text_end", WAKER_INTERRUPT},
};

/* Symbols come in order of address, and several may share one. */
static void see_symbol(pk_span *span, const char *first, const char *past, const char *name,
                       uint64_t address)
{
    if (!span->start && *name == *first && strcmp(name, first) == 0)
        span->start = address;
    else if (span->start && !span->end && (past ? strcmp(name, past) == 0 : address > span->start))
        span->end = address;
}

void kernel_code_find(struct probe_code *probe, struct settings *settings)
{
    PK_AUTO_FCLOSE FILE *symbols = fopen("/proc/kallsyms", "re");
    for (char line[1024]; symbols && fgets(line, sizeof line, symbols);) {
        char *name;
        uint64_t address = strtoull(line, &name, 16);
        name += strnlen(name, strlen(" T "));
        /* Compilers add suffixes, such as .isra.0, and move rare paths elsewhere. */
        if (!strstr(name, ".cold"))
            name[strcspn(name, ".\n")] = '\0';
        for (size_t i = 0; i < PROBE_SPANS; i++)
            see_symbol(&probe->functions[i], PROBES[i], NULL, name, address);
        for (size_t i = 0; i < CONTEXT_SPANS; i++)
            see_symbol(&settings->contexts[i].code, CONTEXTS[i].first, CONTEXTS[i].past, name,
                       address);
    }
    for (size_t i = 0; i < CONTEXT_SPANS; i++)
        settings->contexts[i].kind = CONTEXTS[i].kind;
    settings->knows_contexts = settings->contexts[CONTEXT_SPANS - 1].code.end != 0;
}

void kernel_code_trim(const struct probe_code *probe, pk_array *kernel_stack)
{
    uint32_t trimmed = 0;
    for (uint32_t depth = 0; depth < kernel_stack->count; depth++)
        for (size_t i = 0; i < PROBE_SPANS; i++)
            if (span_holds(probe->functions[i], *PK_ROW(uint64_t, *kernel_stack, depth)))
                trimmed = depth + 1;
    /* Without a call chain, its one address is in our own program. */
    trimmed = kernel_stack->count == 1 ? 1 : trimmed;
    kernel_stack->rows = (const uint64_t *)kernel_stack->rows + trimmed;
    kernel_stack->count -= trimmed;
}
