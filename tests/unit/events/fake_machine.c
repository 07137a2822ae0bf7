#include "fake_machine.h"

#include <ftw.h>
#include <sys/stat.h>

static void log_message(const pk_host *host, uint32_t level, const char *message)
{
    if (level == PK_LOG_WARNING)
        pk_text_append(&((fake_machine *)host)->warnings, "%s\n", message);
}

static pk_array offers(const pk_host *host, const char *name)
{
    assert_string_equal(name, PK_PMU);
    ((fake_machine *)host)->offers_asked++;
    return ((fake_machine *)host)->offers;
}

int fake_create(void **state)
{
    fake_machine *machine = *state = PK_NEW(fake_machine);
    machine->host = (pk_host){.size = sizeof machine->host, .log = log_message, .offers = offers};
    machine->events.host = &machine->host;
    machine->root = pk_strdup("/tmp/profkit-[machine]-XXXXXX");
    return !mkdtemp(machine->root) || setenv("PROFKIT_MACHINE", machine->root, 1);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int fake_destroy(void **state)
{
    PK_AUTO_FREE fake_machine *machine = *state;
    PK_AUTO_FREE char *root = machine->root;
    pk_events_clear(&machine->events);
    pk_vector_clear(&machine->warnings);
    return nftw(root, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS);
}

void fake_write(const fake_machine *machine, const char *path, const char *text)
{
    PK_AUTO_FREE char *whole = pk_format("%s/%s", machine->root, path);
    for (char *slash = whole; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, S_IRWXU);
    }
    PK_AUTO_FCLOSE FILE *file = fopen(whole, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
}

void fake_write_pmu(const fake_machine *machine, const char *pmu, const char *file,
                    const char *text)
{
    PK_AUTO_FREE char *path = pk_format("sys/bus/event_source/devices/%s/%s", pmu, file);
    fake_write(machine, path, text);
}

static void add_core(const fake_machine *machine, const char *pmu, const char *type)
{
    fake_write_pmu(machine, pmu, "type", type);
    fake_write_pmu(machine, pmu, "format/event", "config:0-7,32-35");
    fake_write_pmu(machine, pmu, "format/umask", "config:8-15");
    fake_write_pmu(machine, pmu, "format/edge", "config:18");
    fake_write_pmu(machine, pmu, "format/ldlat", "config1:0-15");
    fake_write(machine, "proc/cpuinfo",
               "processor\t: 0\nvendor_id\t: Acme\ncpu family\t: 6\nmodel\t\t: 16\n"
               "model name\t: 99 Turbo\n\n"
               "processor\t: 4\nvendor_id\t: Acme\ncpu family\t: 6\nmodel\t\t: 32\n");
}

void fake_add_cpu(const fake_machine *machine)
{
    add_core(machine, "cpu", "4");
}

void fake_add_hybrid(const fake_machine *machine)
{
    add_core(machine, "cpu_core", "4");
    add_core(machine, "cpu_atom", "8");
    fake_write_pmu(machine, "cpu_core", "cpus", "0-3");
    fake_write_pmu(machine, "cpu_atom", "cpus", "4-5");
}

const pk_event_spec *resolve(fake_machine *machine, const char *text)
{
    pk_events_reset(&machine->events);
    assert_ok(pk_events_add(&machine->events, text));
    return machine->events.list.rows;
}

void assert_encodes(fake_machine *machine, const char *text, const char *encodings)
{
    assert_string_equal(pk_events_encoding_text(&machine->events, resolve(machine, text)),
                        encodings);
}

void assert_refused(fake_machine *machine, const char *text, const char *words)
{
    pk_events_reset(&machine->events);
    assert_fails_with(pk_events_add(&machine->events, text), words);
}
