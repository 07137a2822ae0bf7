#include "bench.h"

#include <ftw.h>
#include <sys/stat.h>

static void log_message(const pk_host *host, uint32_t level, const char *message)
{
    if (level == PK_LOG_WARNING)
        pk_text_append(&((bench *)host)->warnings, "%s\n", message);
}

static pk_array offers(const pk_host *host, const char *name)
{
    assert_string_equal(name, PK_PMU);
    ((bench *)host)->offers_asked++;
    return ((bench *)host)->offers;
}

int bench_create(void **state)
{
    bench *rig = *state = PK_NEW(bench);
    rig->host = (pk_host){.size = sizeof rig->host, .log = log_message, .offers = offers};
    rig->events.host = &rig->host;
    rig->root = pk_strdup("/tmp/profkit-[machine]-XXXXXX");
    return !mkdtemp(rig->root) || setenv("PROFKIT_MACHINE", rig->root, 1);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int bench_destroy(void **state)
{
    PK_AUTO_FREE bench *rig = *state;
    PK_AUTO_FREE char *root = rig->root;
    pk_events_clear(&rig->events);
    pk_vector_clear(&rig->warnings);
    return nftw(root, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS);
}

void bench_write(const bench *rig, const char *path, const char *text)
{
    PK_AUTO_FREE char *whole = pk_format("%s/%s", rig->root, path);
    for (char *slash = whole; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, S_IRWXU);
    }
    PK_AUTO_FCLOSE FILE *file = fopen(whole, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
}

void bench_write_pmu(const bench *rig, const char *pmu, const char *file, const char *text)
{
    PK_AUTO_FREE char *path = pk_format("sys/bus/event_source/devices/%s/%s", pmu, file);
    bench_write(rig, path, text);
}

static void add_core(const bench *rig, const char *pmu, const char *type)
{
    bench_write_pmu(rig, pmu, "type", type);
    bench_write_pmu(rig, pmu, "format/event", "config:0-7,32-35");
    bench_write_pmu(rig, pmu, "format/umask", "config:8-15");
    bench_write_pmu(rig, pmu, "format/edge", "config:18");
    bench_write_pmu(rig, pmu, "format/ldlat", "config1:0-15");
    bench_write(rig, "proc/cpuinfo",
                "processor\t: 0\nvendor_id\t: Acme\ncpu family\t: 6\nmodel\t\t: 16\n"
                "model name\t: 99 Turbo\n\n"
                "processor\t: 4\nvendor_id\t: Acme\ncpu family\t: 6\nmodel\t\t: 32\n");
}

void bench_add_cpu(const bench *rig)
{
    add_core(rig, "cpu", "4");
}

void bench_add_hybrid(const bench *rig)
{
    add_core(rig, "cpu_core", "4");
    add_core(rig, "cpu_atom", "8");
    bench_write_pmu(rig, "cpu_core", "cpus", "0-3");
    bench_write_pmu(rig, "cpu_atom", "cpus", "4-5");
}

const pk_event_spec *resolve(bench *rig, const char *text)
{
    pk_events_reset(&rig->events);
    assert_ok(pk_events_add(&rig->events, text));
    return rig->events.list.rows;
}

void assert_encodes(bench *rig, const char *text, const char *encodings)
{
    assert_string_equal(pk_events_encoding_text(&rig->events, resolve(rig, text)), encodings);
}

void assert_refused(bench *rig, const char *text, const char *words)
{
    pk_events_reset(&rig->events);
    assert_fails_with(pk_events_add(&rig->events, text), words);
}
