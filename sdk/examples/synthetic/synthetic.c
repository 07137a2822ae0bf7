/*
 * An example collector. It emits a fixed profile, so that an exporter can be tested without a
 * target. Each of its 100 samples weighs 1 ms of cpu-clock, in process 100, "demo":
 *
 *     main;parse;next_token 50      main;render;render 30
 *     main;parse            10      main;idle          10
 */
#include <profkit/plugin.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    PID = 100,
    LOAD_ADDRESS = 0x400000,
    FUNCTION_SIZE = 0x100,
    MILLISECOND = 1000000
};
enum function {
    MAIN,
    PARSE,
    NEXT_TOKEN,
    RENDER,
    IDLE,
    FUNCTION_COUNT
};

static const char *const NAMES[FUNCTION_COUNT] = {"main", "parse", "next_token", "render", "idle"};
static const pk_module_identity PROGRAM = {.path = "/synthetic/demo", .kind = PK_MODULE_FILE};

static const struct {
    int samples;
    uint32_t depth;
    enum function frames[3]; /* leaf first */
} STACKS[] = {
    {50, 3, {NEXT_TOKEN, PARSE, MAIN}},
    {10, 2, {PARSE, MAIN}},
    {30, 3, {RENDER, RENDER, MAIN}},
    {10, 2, {IDLE, MAIN}},
};

static const pk_option OPTIONS[] = {
    {.name = "names",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Emit the functions' names too; turn it off to test a symbolizer"},
};

static pk_error *describe_process(const pk_host *host)
{
    pk_event_record event = {.header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                             .event = 0,
                             .name = "cpu-clock",
                             .unit = "ns"};
    event.header.flags = PK_EVENT_SAMPLED | PK_EVENT_SIMULATED;
    pk_thread_name_record name = {
        .header = PK_RECORD_HEADER(pk_thread_name_record, PK_RECORD_THREAD_NAME), .name = "demo"};
    name.header.pid = name.header.tid = PID;
    pk_mapping_record mapping = {.header = PK_RECORD_HEADER(pk_mapping_record, PK_RECORD_MAPPING),
                                 .identity = PROGRAM,
                                 .start = LOAD_ADDRESS,
                                 .length = FUNCTION_COUNT * FUNCTION_SIZE};
    mapping.header.pid = mapping.header.tid = PID;

    const pk_record *batch[] = {&event.header, &name.header, &mapping.header};
    return host->emit(host, (pk_array)PK_ARRAY(batch));
}

/* The symbolizer `embedded` answers from these. */
static pk_error *emit_names(const pk_host *host)
{
    pk_symbol symbols[FUNCTION_COUNT];
    pk_named_range ranges[FUNCTION_COUNT];
    for (uint64_t i = 0; i < FUNCTION_COUNT; i++) {
        uint64_t start = i * FUNCTION_SIZE;
        symbols[i] = (pk_symbol){.name = NAMES[i], .start = start, .length = FUNCTION_SIZE};
        ranges[i] = (pk_named_range){.offset = start,
                                     .length = FUNCTION_SIZE,
                                     .address = start,
                                     .symbols = {&symbols[i], 1, sizeof(pk_symbol)}};
    }
    pk_names_record record = {.header = PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES),
                              .identity = PROGRAM,
                              .ranges = PK_ARRAY(ranges)};
    return pk_emit(host, &record.header);
}

static pk_error *emit_samples(const pk_host *host)
{
    pk_raw_sample_record sample = {.header =
                                       PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .event = 0,
                                   .weight = MILLISECOND};
    sample.header.pid = sample.header.tid = PID;
    pk_error *error = NULL;
    for (size_t stack = 0; stack < COUNT(STACKS); stack++) {
        uint64_t addresses[COUNT(STACKS[0].frames)];
        for (uint32_t i = 0; i < STACKS[stack].depth; i++)
            addresses[i] = LOAD_ADDRESS + STACKS[stack].frames[i] * FUNCTION_SIZE + 0x10;
        sample.user_stack = (pk_array){addresses, STACKS[stack].depth, sizeof(uint64_t)};
        for (int i = 0; i < STACKS[stack].samples && !error; i++) {
            sample.header.time += MILLISECOND;
            error = pk_emit(host, &sample.header);
        }
    }
    return error;
}

/* The plugin has no `create`, so `self` is the host. */
static pk_error *read_all(void *self, uint32_t *finished)
{
    const pk_host *host = self;
    *finished = 1;
    pk_error *error = describe_process(host);
    if (!error && pk_option_integer(host, "names"))
        error = emit_names(host);
    return error ? error : emit_samples(host);
}

static const pk_collector COLLECTOR = {.size = sizeof(pk_collector), .read = read_all};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "synthetic",
    .summary = "A fixed profile that needs no target",
    .options = PK_ARRAY(OPTIONS),
    .collector = &COLLECTOR,
};
