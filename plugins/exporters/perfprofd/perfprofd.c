/* Exporter `perfprofd`: one event's counts by program, module and address, with no names. */
#include "programs.h"

#include "base/text.h"
#include "protobuf/message.h"
#include "protobuf/perfprofd.pb-c.h"

#include <profkit/plugin.h>

typedef WirelessAndroidPlayPlaylog__AndroidPerfProfile profile_message;
typedef WirelessAndroidPlayPlaylog__ProgramSamples program_message;
typedef WirelessAndroidPlayPlaylog__LoadModuleSamples module_samples_message;
typedef WirelessAndroidPlayPlaylog__AddressSample address_message;
typedef WirelessAndroidPlayPlaylog__RangeSample range_message;
typedef WirelessAndroidPlayPlaylog__LoadModule module_message;

#define INIT(message) WIRELESS_ANDROID_PLAY_PLAYLOG__##message##__INIT
#define EVENT(name) WIRELESS_ANDROID_PLAY_PLAYLOG__ANDROID_PERF_PROFILE__EVENT__##name

typedef struct profile_writer {
    FILE *stream;
    const pk_report *report;
    program_sums sums;
    pk_arena arena; /* holds the part that is being made */
} profile_writer;

static void write_part(profile_writer *out, const profile_message *part)
{
    PK_AUTO_VECTOR pk_bytes packed = {0};
    pk_message_pack(&part->base, &packed);
    if (packed.count)
        fwrite(packed.rows, 1, packed.count, out->stream);
    pk_arena_clear(&out->arena);
}

static void write_totals(profile_writer *out, const pk_event *event)
{
    profile_message part = INIT(ANDROID_PERF_PROFILE);
    part.has_event = part.has_total_samples = true;
    part.event = out->sums.has_ranges ? EVENT(BRANCH) : EVENT(CYCLE);
    part.total_samples = (int64_t)out->sums.samples;
    part.event_name = pk_message_event_name(&out->arena, event);
    part.event_unit = pk_message_text(&out->arena, event->unit);
    part.has_lost_samples = event->lost > 0;
    part.lost_samples = (int64_t)event->lost;
    write_part(out, &part);
}

static int32_t hundredths(const char *number)
{
    double value = strtod(number, NULL) * 100 + 0.5;
    return value >= 0 && value < INT32_MAX ? (int32_t)value : 0;
}

static void write_load(profile_writer *out)
{
    if (!out->report->sources.count)
        return;
    const pk_source *source = PK_ROW(pk_source, out->report->sources, 0);
    const char *average = pk_source_property(source, "load-average");
    const char *use = pk_source_property(source, "cpu-use");
    profile_message part = INIT(ANDROID_PERF_PROFILE);
    part.has_sys_load_average = average != NULL;
    part.sys_load_average = average ? hundredths(average) : 0;
    part.has_cpu_utilization = use != NULL;
    part.cpu_utilization = use ? hundredths(use) / 100 : 0;
    write_part(out, &part);
}

static address_message *make_address(profile_writer *out, const entry *sum)
{
    const pk_report *report = out->report;
    address_message sample = INIT(ADDRESS_SAMPLE);
    for (uint32_t at = sum->key.stack; at != PK_NONE; at = pk_report_node(report, at)->parent)
        sample.n_address++;
    sample.address = pk_arena_allocate(&out->arena, sample.n_address * sizeof(uint64_t));
    sample.load_module_id = pk_arena_allocate(&out->arena, sample.n_address * sizeof(int32_t));

    const pk_node *node = pk_report_node(report, sum->key.stack);
    for (size_t depth = 0; depth < sample.n_address; depth++) {
        if (depth)
            node = pk_report_node(report, node->parent);
        const pk_frame *frame = pk_report_frame(report, node->frame);
        uint32_t module = out->sums.module_ids[frame->module];
        sample.address[depth] = frame->offset + !!(frame->flags & PK_FRAME_CALLER);
        sample.load_module_id[depth] = (int32_t)module;
        if (module != sum->key.module)
            sample.n_load_module_id = sample.n_address;
    }
    sample.has_count = sample.has_weight = true;
    sample.count = (int64_t)sum->count;
    sample.weight = (int64_t)sum->weight;
    return PK_MESSAGE_COPY(&out->arena, sample);
}

static range_message *make_range(profile_writer *out, const entry *sum)
{
    range_message range = INIT(RANGE_SAMPLE);
    range.has_start = range.has_end = range.has_count = true;
    range.start = sum->key.start;
    range.end = sum->key.end;
    range.count = (int64_t)sum->count;
    range.has_to = sum->key.to != NO_TARGET;
    range.to = sum->key.to;
    return PK_MESSAGE_COPY(&out->arena, range);
}

static module_samples_message *make_module_samples(profile_writer *out, const entry *first,
                                                   const entry *end)
{
    module_samples_message module = INIT(LOAD_MODULE_SAMPLES);
    module.has_load_module_id = true;
    module.load_module_id = (int32_t)first->key.module;
    module.address_samples = pk_arena_allocate(&out->arena, (end - first) * sizeof(void *));
    module.range_samples = pk_arena_allocate(&out->arena, (end - first) * sizeof(void *));
    for (const entry *sum = first; sum != end; sum++) {
        if (sum->key.stack == PK_NONE)
            module.range_samples[module.n_range_samples++] = make_range(out, sum);
        else
            module.address_samples[module.n_address_samples++] = make_address(out, sum);
    }
    return PK_MESSAGE_COPY(&out->arena, module);
}

static void write_program(profile_writer *out, const entry *first, const entry *end)
{
    PK_AUTO_VECTOR PK_VECTOR(module_samples_message *) modules = {0};
    for (const entry *from = first, *to = first; from != end; from = to) {
        while (to != end && to->key.module == from->key.module)
            to++;
        pk_push(&modules, make_module_samples(out, from, to));
    }
    program_message program = INIT(PROGRAM_SAMPLES);
    program.name = pk_message_text(&out->arena, first->key.program);
    program.n_modules = modules.count;
    program.modules = modules.rows;

    profile_message part = INIT(ANDROID_PERF_PROFILE);
    part.n_programs = 1;
    part.programs = (program_message *[]){&program};
    write_part(out, &part);
}

static void write_programs(profile_writer *out)
{
    const entry *entries = out->sums.entries.rows;
    for (uint32_t from = 0, to = 0; from < out->sums.entries.count; from = to) {
        while (to < out->sums.entries.count && entries[to].key.program == entries[from].key.program)
            to++;
        write_program(out, entries + from, entries + to);
    }
}

static void write_module(profile_writer *out, const pk_module_identity *identity)
{
    pk_short_text build_id = pk_hex(identity->build_id, identity->build_id_size);
    module_message module = INIT(LOAD_MODULE);
    module.name = pk_message_text(&out->arena, identity->path);
    module.build_id = identity->build_id_size ? build_id.text : NULL;

    profile_message part = INIT(ANDROID_PERF_PROFILE);
    part.n_load_modules = 1;
    part.load_modules = (module_message *[]){&module};
    write_part(out, &part);
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->comparisons.count)
        return pk_fail("this format cannot hold a diff; pprof and json can");
    if (report->main_event >= report->events.count)
        return pk_fail("there is no event to write");

    const pk_event *event = pk_report_event(report, report->main_event);
    profile_writer out = {.stream = host->output(host)->stream,
                          .report = report,
                          .sums = program_sums_create(report, report->main_event)};
    if (!out.sums.entries.count)
        pk_log(host, PK_LOG_WARNING, "the perfprofd profile is empty: %s has no samples",
               event->name);
    write_totals(&out, event);
    if (pk_option_integer(host, "load"))
        write_load(&out);
    write_programs(&out);
    PK_EACH (module, &out.sums.modules)
        write_module(&out, &(*module)->identity);
    program_sums_destroy(&out.sums);
    return NULL;
}

static const pk_option options[] = {
    {.name = "load",
     .type = PK_OPTION_BOOL,
     .help = "Also write the machine's load average and its use of the CPUs"},
};

static const pk_exporter exporter = {
    .size = sizeof exporter,
    .flags = PK_EXPORTER_NATIVE | PK_EXPORTER_BINARY | PK_EXPORTER_NO_ITEMS | PK_EXPORTER_NO_LINES |
             PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_EDGES,
    .default_output = "perf.data.encoded",
    .suffix = ".encoded",
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "perfprofd",
    .summary = "perfprofd's protobuf profile: counts by program, module and address",
    .options = PK_ARRAY(options),
    .exporter = &exporter,
};
