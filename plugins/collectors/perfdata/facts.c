#include "facts.h"

#include "base/text.h"
#include "events.h"

#include <time.h>

/* The registers that perf asks for with stack copies. */
#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define ARM32_REGISTERS UINT64_C(0xffff)
#define ARM64_REGISTERS UINT64_C(0x1ffffffff)

void facts_add(recording *file, const char *key, const char *value)
{
    size_t length = strlen(value);
    while (length > 0 && strchr(" \n", value[length - 1]))
        length--;
    if (length == 0)
        return;
    value = pk_arena_text(&file->arena, value, length);
    pk_push(
        &file->facts->properties,
        (pk_property_record){PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY), key, value});
    if (strcmp(key, "arch") == 0)
        file->facts->arch = value;
}

void facts_set_start(recording *file, uint64_t unix_seconds)
{
    if (unix_seconds <= UINT32_MAX)
        facts_add(file, "started", pk_utc_text((time_t)unix_seconds).text);
}

void facts_set_command(recording *file, const pk_texts *words)
{
    uint32_t first = 0;
    for (uint32_t i = 0; i + 1 < words->count && first == 0; i++)
        if (strcmp(words->rows[i], "--") == 0)
            first = i + 1;
    uint32_t count = words->count - first;
    const char **command = pk_arena_allocate(&file->arena, count * sizeof *command);
    for (uint32_t i = 0; i < count; i++)
        command[i] = recording_keep(file, words->rows[first + i]);
    if (count)
        file->facts->command = (pk_array){command, count, sizeof *command};
}

static const char *clock_name(const struct perf_event_attr *attr)
{
    static const char *const names[] = {
        [CLOCK_REALTIME] = "realtime",
        [CLOCK_MONOTONIC] = "monotonic",
        [CLOCK_MONOTONIC_RAW] = "monotonic-raw",
        [CLOCK_BOOTTIME] = "boottime",
        [CLOCK_TAI] = "tai",
    };
    if (!attr->use_clockid)
        return "perf";
    return (uint32_t)attr->clockid < PK_COUNT_OF(names) && names[attr->clockid]
               ? names[attr->clockid]
               : "";
}

/* A killed recording has no features, but its stack copies still have to be unwound. */
static const char *arch_of_registers(const pk_perf_decoder *decoder)
{
    PK_EACH (stream, &decoder->streams) {
        uint64_t mask = stream->attr.sample_regs_user;
        if ((mask & ARM64_REGISTERS) == ARM64_REGISTERS)
            return "aarch64";
        if (mask == X86_64_REGISTERS)
            return "x86_64";
        if (mask == ARM32_REGISTERS)
            return "arm";
    }
    return "";
}

void facts_emit(recording *file)
{
    fact_list *facts = file->facts;
    if (file->events->defined == 0 && file->decoder.streams.count) {
        facts_add(file, "clock", clock_name(&file->decoder.streams.rows->attr));
        if (!facts->arch)
            facts_add(file, "arch", arch_of_registers(&file->decoder));
    }
    PK_EACH (property, &facts->properties)
        recording_add(file, &property->header);
    facts->properties.count = 0;

    pk_command_record command = {PK_RECORD_HEADER(pk_command_record, PK_RECORD_COMMAND),
                                 facts->command};
    if (command.arguments.count)
        recording_add(file, &command.header);
    facts->command.count = 0;
}

void facts_clear(fact_list *facts)
{
    pk_vector_clear(&facts->properties);
}
