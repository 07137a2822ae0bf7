#include "perf_event/counts.h"

void pk_reading_add(pk_reading *sum, pk_reading more)
{
    sum->raw += more.raw;
    sum->enabled += more.enabled;
    sum->running += more.running;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

pk_reading pk_reading_since(pk_reading now, pk_reading before)
{
    return (pk_reading){excess(now.raw, before.raw), excess(now.enabled, before.enabled),
                        excess(now.running, before.running)};
}

static uint64_t scaled(pk_reading reading)
{
    if (reading.running >= reading.enabled)
        return reading.raw;
    if (!reading.running)
        return 0;
#ifdef __SIZEOF_INT128__
    unsigned __int128 value =
        ((unsigned __int128)reading.raw * reading.enabled + reading.running / 2) / reading.running;
#else
    double value = (double)reading.raw * (double)reading.enabled / (double)reading.running + 0.5;
#endif
    return value >= UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

pk_count_record pk_count_of(pk_count_key key, pk_reading reading)
{
    pk_count_record count = {.header = PK_RECORD_HEADER(pk_count_record, PK_RECORD_COUNT),
                             .event = key.event,
                             .value = scaled(reading),
                             .raw = reading.raw,
                             .enabled = PK_MAX(reading.enabled, reading.running),
                             .running = reading.running};
    count.header.pid = key.pid;
    count.header.tid = key.tid;
    count.header.cpu = key.cpu;
    return count;
}
