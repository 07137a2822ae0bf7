/*
 * Turns the texts by which users name events into perf_event_attr. It opens nothing.
 *
 *     PK_AUTO(pk_events_clear) pk_events events = {.host = host};
 *     pk_error *error = pk_events_add_all(&events, pk_option_list(host, "events"));
 *     PK_EACH (event, &events.list)
 *         PK_EACH (encoding, &event->encodings)
 *             open(&encoding->attr, &encoding->cpus);
 *
 * Generic names need no more than a look at sysfs. Vendors' tables and libpfm4 are loaded only
 * when a name needs them.
 */
#ifndef PROFKIT_EVENTS_EVENTS_H
#define PROFKIT_EVENTS_EVENTS_H

#include "base/pool.h"
#include "base/system.h"

#include <linux/perf_event.h>
#include <profkit/host.h>
#include <profkit/pmu.h>

/* The row that a collector puts in its option table, to pass on as pk_events.pmu. */
#define PK_PMU_OPTION                                                                     \
    {                                                                                     \
        .name = "pmu", .type = PK_OPTION_TEXT,                                            \
        .help = "The event table, or its plugin, to use in place of the one for this CPU" \
    }

/* One way to open an event. What the encodings of one event measure adds up. */
typedef struct pk_encoding {
    /*
     * Has size, type, config*, exclude_*, precise_ip, pinned and exclusive. If the text has a
     * period= or freq= term, sample_period or sample_freq is set, and wins over any option.
     */
    struct perf_event_attr attr;
    const char *pmu; /* its name in sysfs, or "software" */
    pk_ids cpus;     /* the only CPUs on which it may be opened; empty for all */

    /* The rest is the library's own. */

    /*
     * Which type of core it is for, or which box of an uncore PMU; mostly 0. A group is opened
     * once for each type, from those encodings of its members that have that type.
     */
    uint32_t core_type;
    bool hybrid; /* it runs only on one type of core, so time on the others is not lost time */
    const pk_pmu_event *row;         /* in a vendor's table; or NULL */
    const pk_pmu_role *sampled_role; /* if this is the `sampled_event` of a role; or NULL */
} pk_encoding;

typedef struct pk_event_spec {
    const char *name;       /* as the user wrote it, with modifiers; or what name= says */
    const char *plain_name; /* its usual name, without modifiers: what metrics go by */
    const char *source;     /* the real event behind a role; or NULL */
    const char *unit;       /* "ns", "count", or the PMU's own */
    double scale;           /* a count times this is in `unit`; never 0 */
    uint32_t flags;         /* PK_EVENT_APPROXIMATE, PK_EVENT_UNSUPPORTED, PK_EVENT_USER_ONLY */
    const char *caveat;     /* why it is approximate or unsupported; or NULL */
    PK_VECTOR(pk_encoding) encodings; /* empty if PK_EVENT_UNSUPPORTED */

    /* The rest is the library's own. */
    uint32_t group;    /* the index of its group's first event; its own if it is in none */
    bool levels_given; /* :u, :k or :h was written, so do not fall back to user-only */
    bool most_precise; /* lower precise_ip until the event opens */
    bool system_only;  /* uncore: it counts on its `cpus` with pid -1, whatever the target is */
} pk_event_spec;

/* Set the fields before `list`, and zero the rest. Every text lives until pk_events_clear(). */
typedef struct pk_events {
    const pk_host *host;
    const char *pmu; /* the table or plugin that the user chose; or NULL */
    bool sampling;   /* roles take the event that places samples best */

    PK_VECTOR(pk_event_spec) list;

    /* The rest is the library's own. */
    bool all_roles; /* a table may also say what cycles and instructions are */
    pk_pool texts;
    struct pk_machine *machine;
} pk_events;

/*
 * Adds the events of a text such as "cycles:u,{l1d-access,l1d-refill},cpu/event=0x3c/". A
 * mistake is a usage error of the option "events". An event that this machine lacks is no error:
 * it is PK_EVENT_UNSUPPORTED, or else the kernel refuses it. A metric's name adds its events.
 */
pk_error *pk_events_add(pk_events *events, const char *text);

/* The same for a list option, even if that was split at the commas inside pmu/a=1,b=2/. */
pk_error *pk_events_add_all(pk_events *events, pk_array texts);

/* Empties the list, and keeps what was learnt about the machine. */
void pk_events_reset(pk_events *events);

void pk_events_clear(pk_events *events);

#endif
