#include "events/machine.h"

#include "base/text.h"

#include <ctype.h>

const char *pk_events_text(pk_events *events, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        pk_out_of_memory();
    va_end(arguments);
    const char *kept = pk_intern(&events->texts, text);
    free(text);
    return kept;
}

glob_t pk_glob(const char *folder, const char *pattern)
{
    PK_AUTO_VECTOR pk_scratch whole = {0};
    for (const char *next = folder; *next; next++)
        pk_text_append(&whole, strchr("*?[\\", *next) ? "\\%c" : "%c", *next);
    glob_t found = {0};
    glob(pk_text_append(&whole, "/%s", pattern), 0, NULL, &found);
    return found;
}

char *pk_machine_read(const char *folder, const char *file)
{
    PK_AUTO_FREE char *text = pk_read_text("%s/%s", folder, file);
    if (!text)
        return NULL;
    const char *start = text + pk_mark_length(text);
    start += strspn(start, " \t\r\n");
    size_t length = strlen(start);
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    return pk_format("%.*s", (int)length, start);
}

static bool read_cpus(pk_sysfs_pmu *pmu, const char *file)
{
    PK_AUTO_FREE char *list = pk_machine_read(pmu->folder, file);
    if (list)
        pk_error_destroy(pk_parse_cpus(list, &pmu->cpus));
    return list != NULL;
}

static void add_pmu(pk_events *events, const char *folder)
{
    PK_AUTO_FREE char *type = pk_machine_read(folder, "type");
    if (!type)
        return;
    pk_sysfs_pmu pmu = {.folder = pk_intern(&events->texts, folder),
                        .type = (uint32_t)strtoul(type, NULL, 10)};
    pmu.name = pk_base_name(pmu.folder);
    bool names_its_cores = read_cpus(&pmu, "cpus");
    if (names_its_cores && !pmu.cpus.count)
        return; /* all cores of this type are offline */
    pmu.core = names_its_cores || strcmp(pmu.name, "cpu") == 0 || strcmp(pmu.name, "cpum_cf") == 0;
    pmu.system_only = !pmu.core && read_cpus(&pmu, "cpumask");
    pk_push(&events->machine->pmus, pmu);
}

static int32_t first_cpu(const pk_core *core)
{
    return core->pmu && core->pmu->cpus.count ? core->pmu->cpus.rows[0] : 0;
}

static int by_first_cpu(const void *a, const void *b)
{
    return PK_COMPARE(first_cpu(a), first_cpu(b));
}

const char *pk_machine_root(void)
{
    const char *root = secure_getenv(PK_MACHINE_VARIABLE);
    return root ? root : "";
}

pk_machine *pk_machine_of(pk_events *events)
{
    if (events->machine)
        return events->machine;
    pk_machine *machine = events->machine = PK_NEW(pk_machine);
    machine->root = pk_intern(&events->texts, pk_machine_root());
    if (*machine->root)
        pk_log(events->host, PK_LOG_NOTICE,
               "events are encoded for the machine that is recorded in %s, as " PK_MACHINE_VARIABLE
               " asks",
               machine->root);

    PK_AUTO(globfree) glob_t folders = pk_glob(machine->root, "sys/bus/event_source/devices/*");
    for (size_t i = 0; i < folders.gl_pathc; i++)
        add_pmu(events, folders.gl_pathv[i]);
    PK_EACH (pmu, &machine->pmus)
        if (pmu->core)
            pk_push(&machine->cores, (pk_core){.pmu = pmu});
    if (!machine->cores.count)
        pk_push(&machine->cores, (pk_core){0});
    pk_sort(&machine->cores, by_first_cpu);
    return machine;
}

void pk_machine_destroy(pk_machine *machine)
{
    if (!machine)
        return;
    PK_EACH (pmu, &machine->pmus)
        pk_vector_clear(&pmu->cpus);
    pk_vector_clear(&machine->pmus);
    pk_vector_clear(&machine->cores);
    free(machine->libpfm);
    free(machine);
}

bool pk_events_have_core_pmu(pk_events *events)
{
    return pk_machine_of(events)->cores.rows[0].pmu != NULL;
}

pk_cpu_identity pk_core_identify(pk_events *events, const pk_core *core)
{
    pk_cpu_identity identity = {.vendor = "unknown"};
    PK_AUTO_FREE char *cpuinfo = pk_machine_read(pk_machine_of(events)->root, "proc/cpuinfo");
    char *rest = cpuinfo;
    bool inside = false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char key[32];
        char value[64];
        if (sscanf(line, "%31[^\t:] : %63s", key, value) != 2)
            continue;
        for (size_t length = strlen(key); length && key[length - 1] == ' ';)
            key[--length] = '\0';
        uint32_t number = (uint32_t)strtoul(value, NULL, 0);
        if (strcmp(key, "processor") == 0) {
            if (inside)
                break;
            inside = (int32_t)number >= first_cpu(core);
        } else if (strcmp(key, "vendor_id") == 0 || strcmp(key, "CPU implementer") == 0) {
            identity.vendor = pk_intern(&events->texts, value);
        } else if (strcmp(key, "cpu family") == 0) {
            identity.family = number;
        } else if (strcmp(key, "model") == 0 || strcmp(key, "CPU part") == 0) {
            identity.model = number;
        }
    }
    return identity;
}

pk_encoding pk_encoding_for_type(uint32_t type, const char *pmu, uint64_t config)
{
    return (pk_encoding){
        .attr = {.size = sizeof(struct perf_event_attr), .type = type, .config = config},
        .pmu = pmu,
    };
}

pk_encoding pk_encoding_for_core(const pk_machine *machine, const pk_core *core)
{
    if (!core->pmu)
        return pk_encoding_for_type(PERF_TYPE_RAW, "cpu", 0);
    pk_encoding encoding = pk_encoding_for_type(core->pmu->type, core->pmu->name, 0);
    encoding.hybrid = machine->cores.count > 1;
    encoding.core_type = (uint32_t)(core - machine->cores.rows);
    if (encoding.hybrid)
        pk_append(&encoding.cpus, core->pmu->cpus.rows, core->pmu->cpus.count);
    return encoding;
}

pk_encoding pk_encoding_for_pmu(const pk_machine *machine, const pk_sysfs_pmu *pmu)
{
    PK_EACH (core, &machine->cores)
        if (core->pmu == pmu)
            return pk_encoding_for_core(machine, core);
    pk_encoding encoding = pk_encoding_for_type(pmu->type, pmu->name, 0);
    pk_append(&encoding.cpus, pmu->cpus.rows, pmu->cpus.count);
    return encoding;
}

char *pk_sysfs_event_file(const pk_sysfs_pmu *pmu, const char *name, const char *suffix)
{
    PK_AUTO_FREE char *file = pk_format("events/%s%s", name, suffix);
    char *text = pk_machine_read(pmu->folder, file);
    if (text)
        return text;
    for (char *letter = file; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return pk_machine_read(pmu->folder, file);
}
