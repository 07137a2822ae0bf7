/* A collector that emits what perf.data has no field for, to see that recordings keep all of it. */
#include <profkit/plugin.h>

#define PID 7
#define CODE UINT64_C(0x400000)
#define JIT UINT64_C(0x900000)
#define COUNT_OF(c_array) (sizeof(c_array) / sizeof((c_array)[0]))
#define DEFINITION(type, kind, flags)                       \
    {                                                       \
        sizeof(type), kind, 0, -1, -1, -1, flags, {0}, NULL \
    }
#define TIMED(type, kind, time, flags)                          \
    {                                                           \
        sizeof(type), kind, time, PID, PID, 1, flags, {0}, NULL \
    }
#define SAMPLE(time, flags) TIMED(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE, time, flags)
#define EVENT(flags) DEFINITION(pk_event_record, PK_RECORD_EVENT, flags)

static const pk_module_identity program = {
    .path = "/nowhere/program", .build_id_size = PK_BUILD_ID_MAX, .build_id = {1, [31] = 2}};
static const pk_module_identity jit_code = {.path = "jit", .kind = PK_MODULE_ANONYMOUS};
static const char *const arguments[] = {"./program", "", "two words"};
static const pk_symbol chain[] = {
    {.name = "inner", .file = "a.h", .line = 3},
    {"outer()", "_Z5outerv", "a.c", 9, PK_BINDING_LOCAL, 0x1000, 0x100, 2, 0}};
static const pk_symbol first[] = {{.name = "first"}};
static const pk_symbol second[] = {{.name = "second"}};
static const pk_named_range functions[] = {{0, 0x100, 0x1000, 0, PK_ARRAY(chain)}};
static const pk_named_range compiled[] = {{JIT, 16, JIT, 1, PK_ARRAY(first)},
                                          {JIT, 16, JIT, 2, PK_ARRAY(second)}};
static const uint64_t in_jit[] = {JIT + 4, CODE + 0x21};
static const pk_taken_branch branches[] = {{CODE + 0x30, CODE + 8, PK_BRANCH_MISPREDICTED, 3},
                                           {CODE + 0x10, CODE + 0x20, 0, 0}};

static pk_error *emit_all(void *self, uint32_t *finished)
{
    const pk_host *host = self;
    uint64_t deepest[PK_STACK_DEPTH_LIMIT];
    for (size_t i = 0; i < COUNT_OF(deepest); i++)
        deepest[i] = CODE + 0x200 + (i == COUNT_OF(deepest) - 1);

    const void *const records[] = {
        &(pk_property_record){DEFINITION(pk_property_record, PK_RECORD_PROPERTY, 0), "host", "box"},
        &(pk_property_record){DEFINITION(pk_property_record, PK_RECORD_PROPERTY, PK_PROPERTY_LABEL),
                              "team", "red"},
        &(pk_command_record){DEFINITION(pk_command_record, PK_RECORD_COMMAND, 0),
                             PK_ARRAY(arguments)},
        &(pk_event_record){EVENT(PK_EVENT_SAMPLED | PK_EVENT_APPROXIMATE), .event = 9,
                           .name = "l2i-refill", .source = "r17"},
        &(pk_event_record){EVENT(PK_EVENT_COUNTED), .event = 1, .name = "energy", .unit = "Joules",
                           .scale = 0.25},
        &(pk_event_record){EVENT(PK_EVENT_UNSUPPORTED), .event = 2, .name = "absent"},
        &(pk_metric_record){DEFINITION(pk_metric_record, PK_RECORD_METRIC, 0), "power", "W",
                            "energy", NULL, NULL, 1e9},
        &(pk_names_record){DEFINITION(pk_names_record, PK_RECORD_NAMES, 0), program,
                           .ranges = PK_ARRAY(functions)},
        &(pk_names_record){TIMED(pk_names_record, PK_RECORD_NAMES, 0, 0), jit_code,
                           .ranges = PK_ARRAY(compiled)},
        &(pk_record)TIMED(pk_record, PK_RECORD_SPAN, 10, 0),
        &(pk_thread_name_record){TIMED(pk_thread_name_record, PK_RECORD_THREAD_NAME, 10, 0),
                                 "a\xff"},
        &(pk_mapping_record){TIMED(pk_mapping_record, PK_RECORD_MAPPING, 10, 0), program,
                             .start = CODE, .length = 0x1000},
        &(pk_mapping_record){TIMED(pk_mapping_record, PK_RECORD_MAPPING, 10, 0), jit_code,
                             .start = JIT, .length = 0x1000},
        &(pk_raw_sample_record){SAMPLE(20, PK_SAMPLE_HAS_CODE_EPOCH), 9, .weight = 5, .samples = 4,
                                .user_stack = PK_ARRAY(in_jit), .code_epoch = 1},
        &(pk_raw_sample_record){SAMPLE(30, PK_SAMPLE_HAS_CODE_EPOCH | PK_SAMPLE_JOINED), 9,
                                PK_TRUNCATED_NO_RULE, .weight = UINT64_C(1) << 60,
                                .user_stack = PK_ARRAY(in_jit), .branches = PK_ARRAY(branches),
                                .code_epoch = 2},
        &(pk_raw_sample_record){SAMPLE(40, 0), 9, .weight = 1, .user_stack = PK_ARRAY(deepest)},
        &(pk_edge_record){TIMED(pk_edge_record, PK_RECORD_EDGE, 50, 0), 9, 0, CODE + 1, CODE + 2,
                          70, 6},
        &(pk_loss_record){TIMED(pk_loss_record, PK_RECORD_LOSS, 60, 0), 9, 0, 11},
        &(pk_throttle_record){TIMED(pk_throttle_record, PK_RECORD_THROTTLE, 60, 0), 9, 0},
        &(pk_record)TIMED(pk_record, PK_RECORD_SPAN, 1000, PK_SPAN_END),
        &(pk_count_record){DEFINITION(pk_count_record, PK_RECORD_COUNT, 0), 1, 0, 80, 40, 990, 495,
                           0, 990, NULL},
    };
    pk_log(host, PK_LOG_WARNING, "the needle was stuck");
    *finished = 1;
    return host->emit(host, (pk_array)PK_ARRAY(records));
}

static const pk_collector collector = {.size = sizeof collector, .read = emit_all};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "every-record",
    .summary = "One record of each kind",
    .collector = &collector,
};
