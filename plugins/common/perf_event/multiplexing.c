#include "perf_event/multiplexing.h"

#include "events/definitions.h"
#include "events/machine.h"
#include "perf_event/aggregate.h"

#define EQUAL_ENOUGH 0.95

void pk_warn_never_scheduled(const pk_host *host, const char *event)
{
    PK_AUTO_FREE char *path = pk_format("%s/proc/sys/kernel/nmi_watchdog", pk_machine_root());
    pk_log(host, PK_LOG_WARNING, "%s never got a counter, nor did the rest of its group: %s", event,
           pk_read_number(path, 0) > 0
               ? "the NMI watchdog holds one. Make the group smaller, or free that counter with "
                 "`sysctl kernel.nmi_watchdog=0`"
               : "pinned events may hold some, or the run was too short for its turn. Make the "
                 "group smaller, or ask for fewer events");
}

/* All zero for an event whose times are not read. */
static pk_reading reading_of(const pk_attachment *samples, const char *name)
{
    pk_reading sum = {0};
    PK_EACH (handle, &samples->handles) {
        const pk_request *request = pk_handle_request(samples, handle);
        if (!(request->attr.read_format & PK_TIMES_FORMAT) || strcmp(request->name, name) != 0)
            continue;
        pk_handle_totals totals = pk_handle_read(samples, handle);
        pk_reading_add(&sum, (pk_reading){totals.count, totals.enabled, totals.running});
    }
    return sum;
}

static void warn_if_uneven(const pk_attachment *samples, const pk_host *host,
                           const pk_metric_record *metric)
{
    double above = (double)reading_of(samples, metric->numerator).running;
    double below = (double)reading_of(samples, metric->denominator).running;
    if (above > 0 && below > 0 && PK_MIN(above, below) < EQUAL_ENOUGH * PK_MAX(above, below))
        pk_log(host, PK_LOG_WARNING,
               "%s is off by a factor of %.2f, because its events took turns on the counters; "
               "sample them as a group: -e '{%s,%s}'",
               metric->name, above / below, metric->numerator, metric->denominator);
}

void pk_warn_of_sampled_turns(const pk_attachment *samples, pk_events *events)
{
    for (uint32_t i = 0; i < events->list.count; i++) {
        const pk_event_spec *event = &events->list.rows[i];
        pk_reading reading = reading_of(samples, event->name);
        /* An event is also enabled while the target is on CPUs that it does not cover. */
        bool everywhere =
            !samples->target->cpus.count && pk_event_cores(events, event) == PK_ALL_CORES;
        if (event->group == i && everywhere && reading.enabled && !reading.running)
            pk_warn_never_scheduled(events->host, event->name);
    }
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_events_metrics(events, &metrics);
    PK_EACH (metric, &metrics)
        if (metric->denominator)
            warn_if_uneven(samples, events->host, metric);
}
