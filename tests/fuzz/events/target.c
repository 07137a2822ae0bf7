/* The text of -e, on a made-up machine. The first byte chooses how its events would be used. */
#include "rig.h"

#include "events/definitions.h"

#include <profkit/plugin.h>

extern const pk_plugin profkit_plugin; /* pmu-intel */

static void ignore(const pk_host *host, uint32_t level, const char *message)
{
    (void)host, (void)level, (void)message;
}

static pk_array offers(const pk_host *host, const char *name)
{
    (void)host, (void)name;
    static pk_offer offer = {.plugin = "pmu-intel"};
    offer.extension = PK_ROW(pk_extension, profkit_plugin.extensions, 0)->table;
    return (pk_array){&offer, 1, sizeof offer};
}

/* What the engine relies on. */
static void check(pk_events *events)
{
    PK_AUTO(pk_pool_clear) pk_pool names = {0};
    for (uint32_t i = 0; i < events->list.count; i++) {
        const pk_event_spec *event = &events->list.rows[i];
        pk_event_record record = pk_events_record(events, i);
        bool unsupported = record.header.flags & PK_EVENT_UNSUPPORTED;
        if (!*record.name || pk_pool_number(&names, record.name, strlen(record.name)) != i ||
            !(record.scale > 0) || unsupported != !event->encodings.count || event->group > i ||
            events->list.rows[event->group].group != event->group)
            abort();
    }
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_events_metrics(events, &metrics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const pk_host host = {.size = sizeof host, .log = ignore, .offers = offers};
    if (!size)
        return 0;
    setenv("PROFKIT_MACHINE", MACHINE, 1);
    PK_AUTO(pk_events_clear)
    pk_events events = {.host = &host, .sampling = *data & 1, .all_roles = *data & 2};
    PK_AUTO_FREE char *text = strndup((const char *)data + 1, size - 1);
    pk_error *error = pk_events_add(&events, text);
    if (!error)
        check(&events);
    pk_error_destroy(error);
    return 0;
}
