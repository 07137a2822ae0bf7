/*
 * A processor for tests. A custom record names the request that begins, and one with no name ends
 * it. Samples get the request as a label, and each request becomes a sample of `latency`.
 */
#include <profkit/plugin.h>

struct requests {
    const pk_host *host;
    uint32_t latency;
    char current[32];
    uint64_t began;
    uint32_t stack;
};

static pk_error *fail_if_asked(const struct requests *self, const char *call)
{
    return strcmp(pk_option_text(self->host, "fail-in"), call) ? NULL : pk_fail("as asked");
}

static pk_error *end_request(struct requests *self, const pk_record *end)
{
    if (self->latency == PK_NONE) {
        pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                                 .name = "latency", .unit = "ns"};
        event.header.flags = PK_EVENT_SAMPLED | PK_EVENT_EXACT;
        self->latency = self->host->define_event(self->host, &event);
    }
    pk_label label = {"request", self->current};
    pk_sample sample = {PK_RECORD_HEADER(pk_sample, PK_RECORD_SAMPLE), .event = self->latency,
                        .stack = self->stack, .weight = end->time - self->began,
                        .labels = {&label, 1, sizeof label}};
    sample.header.time = end->time;
    sample.header.pid = end->pid;
    sample.header.tid = end->tid;
    return pk_emit(self->host, &sample.header);
}

static pk_error *see_custom(struct requests *self, const pk_custom_record *record)
{
    if (strcmp(record->type, "test.request/1") != 0)
        return NULL;
    pk_error *error = *self->current ? end_request(self, &record->header) : NULL;
    snprintf(self->current, sizeof self->current, "%s", (const char *)record->data.rows);
    self->began = record->header.time;
    self->stack = PK_NONE;
    return error;
}

static pk_error *see_record(void *instance, pk_record *record, uint32_t *drop)
{
    struct requests *self = instance;
    if (record->kind == PK_RECORD_CUSTOM)
        return see_custom(self, (const pk_custom_record *)record);
    if (record->kind != PK_RECORD_SAMPLE)
        return NULL;
    pk_sample *sample = (pk_sample *)record;
    self->stack = sample->stack;
    sample->weight *= (uint64_t)pk_option_integer(self->host, "times");
    *drop = strcmp(self->current, "secret") == 0;
    pk_error *error = fail_if_asked(self, "record");
    return error || !*self->current
               ? error
               : self->host->add_label(self->host, sample, "request", self->current);
}

static pk_error *see_stack(void *self, const pk_stack *stack, uint32_t *drop)
{
    (void)stack;
    *drop = 0;
    return fail_if_asked(self, "stack");
}

static pk_error *see_report(void *self, const pk_draft *draft)
{
    (void)draft;
    return fail_if_asked(self, "report");
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct requests *self = *instance = calloc(1, sizeof *self);
    if (!self)
        return pk_fail("out of memory");
    *self = (struct requests){.host = host, .latency = PK_NONE};
    return NULL;
}

static const pk_option OPTIONS[] = {
    {.name = "fail-in", .type = PK_OPTION_TEXT, .default_value = "none", .help = "A call"},
    {.name = "times", .type = PK_OPTION_INTEGER, .default_value = "1", .help = "Scales weights"},
};
static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor), .record = see_record, .stack = see_stack, .report = see_report};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .name = "requests",
    .summary = "Labels samples with their request",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = free,
    .processor = &PROCESSOR,
};
