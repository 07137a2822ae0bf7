#include "waits.h"

#include "base/system.h"
#include "base/text.h"
#include "sampler/waited.h"

void waits_add(pk_batch *batch, const pk_record *header, uint64_t nanoseconds, uint64_t flags)
{
    if (!nanoseconds)
        return;
    pk_waited *waited = pk_batch_allocate(batch, sizeof *waited);
    *waited = (pk_waited){nanoseconds, flags};
    pk_custom_record record = {{sizeof record, PK_RECORD_CUSTOM, header->time, header->pid,
                                header->tid, .cpu = header->cpu},
                               PK_WAITED,
                               {waited, sizeof *waited, 1}};
    pk_batch_add(batch, &record.header);
}

void waits_add_rest(pk_batch *batch, const pk_record *header, struct untold_waits waits,
                    bool goes_on)
{
    waits_add(batch, header, waits.short_sum, PK_WAITED_NO_SAMPLE | PK_WAITED_SUM);
    waits_add(batch, header, waits.lost, PK_WAITED_NO_SAMPLE | (goes_on ? PK_WAITED_GOES_ON : 0));
}

static void read_probe_code(struct probe_code *probe)
{
    static const char *const names[] = {" bpf_trace_run1\n", " __bpf_trace_sched_exit_tp\n",
                                        " __traceiter_sched_exit_tp\n"};
    probe->is_read = true;
    PK_AUTO_FCLOSE FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[1024];
    for (uint64_t start = 0;
         symbols && probe->count < PK_COUNT_OF(names) && fgets(line, sizeof line, symbols);) {
        uint64_t address = strtoull(line, NULL, 16);
        if (start)
            probe->functions[probe->count++] = (pk_span){start, address};
        start = 0;
        for (size_t i = 0; i < PK_COUNT_OF(names); i++)
            start = pk_ends_with(line, names[i]) ? address : start;
    }
}

void waits_trim_stack(struct probe_code *probe, pk_array *kernel_stack)
{
    if (!probe->is_read)
        read_probe_code(probe);
    uint32_t trimmed = 0;
    for (uint32_t depth = 0; depth < kernel_stack->count; depth++)
        for (uint32_t i = 0; i < probe->count; i++)
            if (span_holds(probe->functions[i], *PK_ROW(uint64_t, *kernel_stack, depth)))
                trimmed = depth + 1;
    /* Without a call chain, its one address is in our own program. */
    trimmed = kernel_stack->count == 1 ? 1 : trimmed;
    kernel_stack->rows = (const uint64_t *)kernel_stack->rows + trimmed;
    kernel_stack->count -= trimmed;
}
