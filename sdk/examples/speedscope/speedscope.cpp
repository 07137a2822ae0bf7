// An example exporter in C++. It writes the stacks of one event for the viewer speedscope.
#include <profkit/plugin.h>

#include <cinttypes>
#include <exception>
#include <string>
#include <vector>

namespace
{

// Writes a JSON array, with one call of `write` for each index.
template <typename Write> void write_array(FILE *stream, size_t count, Write write)
{
    putc('[', stream);
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? "," : "", stream);
        write(i);
    }
    putc(']', stream);
}

void write_stack(FILE *stream, const pk_report *report, uint32_t stack)
{
    std::vector<uint32_t> functions(pk_stack_functions(report, stack, nullptr, 0));
    pk_stack_functions(report, stack, functions.data(), functions.size());
    write_array(stream, functions.size(), [&](uint32_t i) { fprintf(stream, "%u", functions[i]); });
}

void write_profile(FILE *stream, const pk_report *report)
{
    std::vector<const pk_weight *> weights;
    uint64_t total = 0;
    for (uint32_t i = 0; i < report->weights.count; i++) {
        const pk_weight *weight = PK_ROW(pk_weight, report->weights, i);
        if (weight->event == report->main_event) {
            weights.push_back(weight);
            total += weight->weight;
        }
    }

    const pk_event *event = pk_report_event(report, report->main_event);
    std::string name = event->name;
    if (event->flags & PK_EVENT_SIMULATED)
        name += " (simulated)";
    fputs(R"({"type":"sampled","name":)", stream);
    pk_write_json_name(stream, name.c_str());
    fprintf(stream, R"(,"unit":"%s","startValue":0,"endValue":%)" PRIu64 R"(,"samples":)",
            strcmp(event->unit, "ns") == 0 ? "nanoseconds" : "none", total);
    write_array(stream, weights.size(),
                [&](uint32_t i) { write_stack(stream, report, weights[i]->stack); });
    fputs(R"(,"weights":)", stream);
    write_array(stream, weights.size(),
                [&](uint32_t i) { fprintf(stream, "%" PRIu64, weights[i]->weight); });
    putc('}', stream);
}

void write_file(FILE *stream, const pk_report *report)
{
    fputs(R"({"$schema":"https://www.speedscope.app/file-format-schema.json",)", stream);
    fputs(R"("shared":{"frames":)", stream);
    write_array(stream, report->functions.count, [&](uint32_t i) {
        fputs(R"({"name":)", stream);
        pk_write_json_name(stream, pk_report_function(report, i)->name);
        putc('}', stream);
    });
    fputs(R"(},"profiles":[)", stream);
    write_profile(stream, report);
    fputs("]}\n", stream);
}

// The host is C, so no exception may leave a call.
pk_error *export_report(void *self, const pk_report *report) noexcept
{
    if (!report->events.count || report->comparisons.count)
        return pk_fail("this format holds the samples of one event, and no diff");
    const auto *host = static_cast<const pk_host *>(self);
    try {
        write_file(host->output(host)->stream, report);
    } catch (const std::exception &failure) {
        return pk_fail("%s", failure.what());
    }
    return nullptr;
}

// Fields are set by name, because later releases add more.
constexpr pk_exporter EXPORTER = [] {
    pk_exporter exporter{};
    exporter.size = sizeof exporter;
    exporter.flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY;
    exporter.suffix = ".speedscope.json";
    exporter.report = export_report;
    return exporter;
}();

constexpr pk_plugin describe() noexcept
{
    pk_plugin plugin{};
    plugin.size = sizeof plugin;
    plugin.abi = PK_ABI;
    plugin.kind = PK_EXPORTER;
    plugin.name = "speedscope";
    plugin.summary = "The stacks of one event, for speedscope";
    plugin.exporter = &EXPORTER;
    return plugin;
}

} // namespace

PK_PLUGIN = describe();
