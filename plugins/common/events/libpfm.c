/*
 * CPU-specific names from libpfm4. Relocating its tables takes longer than all the rest of a short
 * run's start-up, so it is loaded only when a name needs it.
 */
#include "events/sources.h"

#include "base/text.h"
#include "dynamic/library.h"
#include "optional.h"

#if PK_HAS_PFM

#include <perfmon/pfmlib.h>

#define LIBRARY "libpfm.so.4"

/* pfm_perf_encode_arg_t, whose header cannot stand beside the kernel's perf_event.h. */
typedef struct perf_encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index;
    int cpu;
    int flags;
    int padding;
} perf_encoding;

typedef struct pk_libpfm {
    bool usable;
    __typeof__(pfm_get_os_event_encoding) *encode;
    __typeof__(pfm_get_pmu_info) *pmu_info;
    __typeof__(pfm_get_event_next) *next_event;
    __typeof__(pfm_get_event_info) *event_info;
    __typeof__(pfm_get_event_attr_info) *attribute_info;
    __typeof__(pfm_strerror) *describe;
} pk_libpfm;

static void load(pk_events *events, pk_libpfm *libpfm)
{
    /* It asks the CPU itself who it is, so it would not answer for a recorded machine. */
    if (*events->machine->root && !getenv("LIBPFM_FORCE_PMU"))
        return;
    __typeof__(pfm_initialize) *initialize;
    const pk_library_call calls[] = {{"pfm_initialize", &initialize},
                                     {"pfm_get_os_event_encoding", &libpfm->encode},
                                     {"pfm_get_pmu_info", &libpfm->pmu_info},
                                     {"pfm_get_event_next", &libpfm->next_event},
                                     {"pfm_get_event_info", &libpfm->event_info},
                                     {"pfm_get_event_attr_info", &libpfm->attribute_info},
                                     {"pfm_strerror", &libpfm->describe},
                                     {0}};
    pk_error *error = pk_library_load(LIBRARY, PK_NOTE_PFM, calls, NULL);
    if (error)
        pk_log(events->host, PK_LOG_HINT, "%s", error->message);
    libpfm->usable = !error && initialize() == PFM_SUCCESS;
    pk_error_destroy(error);
}

static const pk_libpfm *libpfm_of(pk_events *events)
{
    pk_machine *machine = pk_machine_of(events);
    if (!machine->libpfm) {
        machine->libpfm = PK_NEW(pk_libpfm);
        load(events, machine->libpfm);
    }
    return machine->libpfm->usable ? machine->libpfm : NULL;
}

/* Its pseudo-PMUs repeat the generic names and tracepoints, which are not its to answer. */
static bool is_hardware(const pk_libpfm *libpfm, pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return libpfm->pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
           info->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool is_hardware_event(const pk_libpfm *libpfm, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu;
    return libpfm->event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
           is_hardware(libpfm, event.pmu, &pmu);
}

static pk_encoding encoding_for(const pk_machine *machine, uint32_t type, pk_event_spec *spec)
{
    PK_EACH (pmu, &machine->pmus)
        if (pmu->type == type) {
            spec->system_only = pmu->system_only;
            return pk_encoding_for_pmu(machine, pmu);
        }
    return pk_encoding_for_core(machine, &machine->cores.rows[0]);
}

pk_error *pk_libpfm_encode(pk_events *events, const char *name, pk_event_spec *spec)
{
    const pk_libpfm *libpfm = libpfm_of(events);
    if (!libpfm)
        return NULL;
    struct perf_event_attr attr = {.size = sizeof attr};
    perf_encoding result = {.attr = &attr, .size = sizeof result};
    int status = libpfm->encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &result);
    /* An unknown unit mask is a misspelt name like any other. */
    if (status == PFM_ERR_NOTFOUND || status == PFM_ERR_ATTR)
        return NULL;
    if (status != PFM_SUCCESS)
        return pk_fail_usage(PK_EVENTS_OPTION, "libpfm4: %s; see `profkit list raw`",
                             libpfm->describe(status));
    if (!is_hardware_event(libpfm, result.index))
        return NULL;

    pk_encoding encoding = encoding_for(events->machine, attr.type, spec);
    encoding.attr.config = attr.config;
    encoding.attr.config1 = attr.config1;
    encoding.attr.config2 = attr.config2;
    if (!spec->system_only && attr.exclude_user != attr.exclude_kernel) {
        spec->levels_given = true;
        spec->flags |= attr.exclude_kernel ? PK_EVENT_USER_ONLY : 0;
        encoding.attr.exclude_user = attr.exclude_user;
        encoding.attr.exclude_kernel = attr.exclude_kernel;
        encoding.attr.exclude_hv = 1;
    }
    pk_push(&spec->encodings, encoding);
    return NULL;
}

static void list_event(pk_events *events, const char *prefix, int index, pk_catalogue *catalogue)
{
    const pk_libpfm *libpfm = events->machine->libpfm;
    pfm_event_info_t event = {.size = sizeof event};
    if (libpfm->event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    uint32_t before = catalogue->count;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (libpfm->attribute_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            pk_push(catalogue,
                    (pk_catalogue_entry){
                        .name = pk_events_text(events, "%s%s.%s", prefix, event.name, mask.name),
                        .description = mask.desc});
    }
    if (catalogue->count == before)
        pk_push(catalogue,
                (pk_catalogue_entry){.name = pk_events_text(events, "%s%s", prefix, event.name),
                                     .description = event.desc});
}

void pk_libpfm_list(pk_events *events, pk_catalogue *catalogue)
{
    const pk_libpfm *libpfm = libpfm_of(events);
    for (pfm_pmu_t id = PFM_PMU_NONE; libpfm && id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu;
        if (!is_hardware(libpfm, id, &pmu))
            continue;
        const char *prefix =
            pmu.type == PFM_PMU_TYPE_CORE ? "" : pk_events_text(events, "%s::", pmu.name);
        for (int index = pmu.first_event; index >= 0; index = libpfm->next_event(index))
            list_event(events, prefix, index, catalogue);
    }
}

#else

typedef struct pk_libpfm {
    bool usable;
} pk_libpfm;

static void tell_once(pk_events *events)
{
    pk_machine *machine = pk_machine_of(events);
    if (machine->libpfm)
        return;
    machine->libpfm = PK_NEW(pk_libpfm);
    pk_log(events->host, PK_LOG_HINT, PK_NOTE_PFM);
}

pk_error *pk_libpfm_encode(pk_events *events, const char *name, pk_event_spec *spec)
{
    (void)name, (void)spec;
    tell_once(events);
    return NULL;
}

void pk_libpfm_list(pk_events *events, pk_catalogue *catalogue)
{
    (void)catalogue;
    tell_once(events);
}

#endif
