/* Processor `advice`: warns of lost samples and truncated stacks, and says what would help. */
#include "base/text.h"

#include <linux/perf_event.h>
#include <profkit/plugin.h>

/* Fewer truncated stacks than this are counted in the report, but not worth a message. */
#define NOTEWORTHY_TRUNCATION 0.005

#define WHOLE_COPIES "record with --sampler bpf (as root) or --sampler ptrace"

enum {
    LARGEST_COPY = 63 << 10 /* a perf record holds no more */
};

struct adviser {
    const pk_host *host;
    uint32_t copy_size; /* the smallest copy of the stack that any event asked for; or 0 */
    bool copies_whole_stacks;
};

/* What is known of the stacks that were truncated for one reason. */
struct evidence {
    uint64_t samples;
    uint64_t in_jit;   /* those that end in anonymous code */
    uint64_t in_probe; /* those in the kernel's copy of a probed instruction */
    uint64_t in_go;    /* those that end in C code of a program that has Go's runtime */
};

static bool is_go_program(const pk_report *report)
{
    PK_EACH_ROW (pk_function, function, report->functions)
        if (pk_starts_with(function->name, "runtime.") || pk_starts_with(function->name, "_cgo_"))
            return true;
    return false;
}

static struct evidence gather(const pk_report *report, uint32_t event, uint32_t reason)
{
    struct evidence found = {0};
    bool has_go = is_go_program(report);
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_frame *outermost = NULL;
        const pk_frame *root = NULL;
        for (uint32_t node = weight->stack; weight->event == event && node != PK_NONE;
             node = pk_report_node(report, node)->parent) {
            outermost = root;
            root = pk_report_frame(report, pk_report_node(report, node)->frame);
        }
        if (!outermost || root->offset != reason ||
            !(pk_frame_function(report, root)->flags & PK_FUNCTION_MARKER))
            continue;
        const pk_module_identity *module = &pk_report_module(report, outermost->module)->identity;
        bool in_jit = module->kind == PK_MODULE_ANONYMOUS;
        found.in_probe += pk_same_text(module->path, "[uprobes]") ? weight->samples : 0;
        found.samples += weight->samples;
        found.in_jit += in_jit ? weight->samples : 0;
        found.in_go += has_go && !in_jit ? weight->samples : 0;
    }
    return found;
}

static const char *advice_for_code(const pk_report *report, uint32_t event, uint32_t reason)
{
    struct evidence found = gather(report, event, reason);
    if (2 * found.in_probe > found.samples)
        return "they were taken while the kernel handled a uprobe, so that time is the probes' own";
    if (reason == PK_TRUNCATED_NO_FILE)
        return "a file with their unwind rules is missing or has been rebuilt; give its folder "
               "with --symbol-dir";
    if (2 * found.in_jit > found.samples)
        return "they reach JIT code that has neither unwind rules nor a frame pointer; have the "
               "runtime keep frame pointers (Java: -XX:+PreserveFramePointer)";
    if (2 * found.in_go > found.samples)
        return "they go on in a goroutine's stack, behind a call from Go into C, and only the "
               "thread's own stack was copied; " WHOLE_COPIES;
    if (reason == PK_TRUNCATED_NO_RULE)
        return "they reach code with neither unwind rules nor a frame pointer; build it with "
               "-fasynchronous-unwind-tables or -fno-omit-frame-pointer";
    if (reason == PK_TRUNCATED_OTHER_STACK)
        return "they go on in another stack, such as an alternate signal stack; " WHOLE_COPIES;
    return "their unwind rules or frame pointers led to no valid frame";
}

static const char *advice_for(const struct adviser *self, const pk_report *report, uint32_t event,
                              uint32_t reason)
{
    switch (reason) {
    case PK_TRUNCATED_TOO_FREQUENT:
        return "calls came faster than their stacks could be saved, so similar ones were summed; "
               "their counts are exact, and their percentiles within 7%";
    case PK_TRUNCATED_COPY:
        if (pk_report_event(report, event)->flags & PK_EVENT_TRACED)
            return "they are deeper than sample.stack-size or 1 MiB, or they are stacks in the "
                   "heap";
        if (self->copies_whole_stacks)
            return "they are deeper than sample.stack-size, or than the 64 KiB that are copied of "
                   "a stack in the heap; or they outgrew sample.ring-size, or a page was swapped "
                   "out";
        if (self->copy_size >= LARGEST_COPY)
            return "they are deeper than the largest copy of a stack that perf_event "
                   "makes; " WHOLE_COPIES;
        return "they are deeper than the copy of the stack, or it met a page that was not in "
               "memory; " WHOLE_COPIES ", or with --set sample.stack-size=63K";
    case PK_TRUNCATED_NO_RULE:
    case PK_TRUNCATED_BAD_FRAME:
    case PK_TRUNCATED_OTHER_STACK:
    case PK_TRUNCATED_NO_FILE:
        return advice_for_code(report, event, reason);
    case PK_TRUNCATED_DEPTH:
        return "they have more frames than the limit, which for frame pointers is the sysctl "
               "kernel.perf_event_max_stack";
    case PK_TRUNCATED_NO_UNWINDER:
        return "no symbolizer of this pipeline can unwind them; `unwind` can, for recordings that "
               "name their architecture as x86 or Arm";
    default:
        return NULL;
    }
}

static void advise_on(const struct adviser *self, const pk_report *report, uint32_t index)
{
    const pk_event *event = pk_report_event(report, index);
    if (event->lost && event->flags & PK_EVENT_TRACED)
        pk_log(self->host, PK_LOG_WARNING, "%s: %s samples were lost, so its figures are too low",
               event->name, pk_grouped(event->lost).text);
    else if (event->lost)
        pk_log(self->host, PK_LOG_WARNING,
               "%s: %s of %s samples were lost (%.1f%%); record at a lower frequency, or with a "
               "larger sample.ring-size",
               event->name, pk_grouped(event->lost).text,
               pk_grouped(event->lost + event->samples).text,
               100.0 * (double)event->lost / (double)(event->lost + event->samples));
    for (uint32_t reason = 1; reason < PK_TRUNCATION_REASONS; reason++) {
        uint64_t count = event->truncated_by[reason];
        if (!count || (double)count < NOTEWORTHY_TRUNCATION * (double)event->samples)
            continue;
        const char *advice = advice_for(self, report, index, reason);
        pk_log(self->host, PK_LOG_WARNING, "%s: %s of %s stacks are truncated%s%s", event->name,
               pk_grouped(count).text, pk_grouped(event->samples).text, advice ? ": " : "",
               advice ? advice : "");
    }
}

static pk_error *advise(void *self, const pk_draft *draft)
{
    for (uint32_t i = 0; i < draft->report->events.count && !(draft->flags & PK_DRAFT_SNAPSHOT);
         i++)
        if (!(pk_report_event(draft->report, i)->flags & PK_EVENT_DERIVED))
            advise_on(self, draft->report, i);
    return NULL;
}

static pk_error *note_copy_size(void *instance, pk_record *record, uint32_t *drop)
{
    (void)drop;
    struct adviser *self = instance;
    const pk_property_record *property = (const pk_property_record *)record;
    if (record->kind == PK_RECORD_PROPERTY && !record->flags &&
        strcmp(property->key, "sampler") == 0)
        self->copies_whole_stacks = strcmp(property->value, "perf") != 0;
    if (record->kind != PK_RECORD_EVENT || !record->origin.count ||
        !pk_same_text(record->origin_format, "perf.attr"))
        return NULL;
    struct perf_event_attr attr = {0};
    memcpy(&attr, record->origin.rows, PK_MIN(record->origin.count, sizeof attr));
    if (attr.sample_stack_user && (!self->copy_size || attr.sample_stack_user < self->copy_size))
        self->copy_size = attr.sample_stack_user;
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct adviser *self = *instance = PK_NEW(struct adviser);
    self->host = host;
    return NULL;
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_DEFAULT | PK_PROCESSOR_ASKS_FOR_SAMPLES,
    .record = note_copy_size,
    .report = advise,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 100,
    .name = "advice",
    .summary = "Warns in every report of lost samples and truncated stacks, with their cures",
    .create = create,
    .destroy = free,
    .processor = &PROCESSOR,
};
