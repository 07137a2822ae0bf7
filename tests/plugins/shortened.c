/* A collector whose structs end early, as an older ABI's would, with traps past their ends. */
#include <profkit/plugin.h>

static pk_error *read_all(void *self, uint32_t *finished)
{
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT), .name = "cycles",
                             .unit = (const char *)1};
    event.header.size = offsetof(pk_event_record, unit);
    pk_raw_sample_record sample = {PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .weight = 5, .user_stack = {(const void *)1, 1, 8}};
    sample.header.size = offsetof(pk_raw_sample_record, kernel_stack);
    *finished = 1;
    pk_error *error = pk_emit(self, &event.header);
    return error ? error : pk_emit(self, &sample.header);
}

static pk_error *trap(void *self)
{
    (void)self;
    abort();
}

static const pk_collector COLLECTOR = {
    .size = offsetof(pk_collector, stop),
    .read = read_all,
    .finish = trap,
};

PK_PLUGIN = {
    .size = offsetof(pk_plugin, symbolizer),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "shortened",
    .summary = "Emits one sample",
    .collector = &COLLECTOR,
};
