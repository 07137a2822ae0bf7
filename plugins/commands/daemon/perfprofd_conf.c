#include "perfprofd_conf.h"

#include "base/system.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define SIZE_LIMIT (1 << 20)
#define FIELD(name) offsetof(struct conf, name)
#define NO_SUCH_STATE "that is a state of an Android device"
#define NO_HOTPLUG "CPUs are never forced online"

struct key {
    const char *name;
    size_t field;
    uint64_t minimum;
    uint64_t maximum;    /* 0 for a path */
    const char *ignored; /* why it has no field */
};

static const struct key KEYS[] = {
    {"collection_interval", FIELD(interval), 100, UINT32_MAX, NULL},
    {"sample_duration", FIELD(duration), 2, 600, NULL},
    {"sampling_period", FIELD(period), 5000, UINT32_MAX, NULL},
    {"max_unprocessed_profiles", FIELD(most_unprocessed), 1, UINT32_MAX, NULL},
    {"main_loop_iterations", FIELD(iterations), 0, UINT32_MAX, NULL},
    {"use_fixed_seed", FIELD(seed), 0, UINT32_MAX, NULL},
    {"stack_profile", FIELD(takes_stacks), 0, 1, NULL},
    {"collect_cpu_utilization", FIELD(collects_load), 0, 1, NULL},
    {"trace_config_read", FIELD(is_traced), 0, 1, NULL},
    {"destination_directory", .field = FIELD(destination)},
    {"config_directory", .field = FIELD(folder)},
    {"perf_path", .ignored = "profkit takes the samples itself"},
    {"only_debug_build", .ignored = "only Android has debug builds"},
    {"hardwire_cpus", .ignored = NO_HOTPLUG},
    {"hardwire_cpus_max_duration", .ignored = NO_HOTPLUG},
    {"collect_camera_active", .ignored = NO_SUCH_STATE},
    {"collect_charging_state", .ignored = NO_SUCH_STATE},
    {"collect_booting", .ignored = NO_SUCH_STATE},
};

static char *trim(char *text)
{
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text + strspn(text, " \t");
}

/* Without its quotes, or else without a comment, so that neither ends up in a folder's name. */
static char *bare_value(char *value)
{
    char *closing = *value && strchr("\"'", *value) ? strchr(value + 1, *value) : NULL;
    const char *rest = closing ? closing + 1 + strspn(closing + 1, " \t") : NULL;
    if (rest && (!*rest || *rest == '#')) {
        *closing = '\0';
        return value + 1;
    }
    for (char *next = value; *next; next++) {
        if (isblank((unsigned char)*next) && next[1] == '#') {
            *next = '\0';
            break;
        }
    }
    return trim(value);
}

static pk_error *set(struct conf *conf, const struct key *key, char *value)
{
    void *field = (char *)conf + key->field;
    if (!key->maximum) {
        if (!*value)
            return pk_fail("%s needs a path", key->name);
        free(*(char **)field);
        *(char **)field = pk_strdup(value);
        return NULL;
    }
    char *end;
    uint64_t number = strtoull(value, &end, 10);
    end += strspn(end, " \t");
    if (!isdigit((unsigned char)*value) || (*end && *end != '#') || number < key->minimum ||
        number > key->maximum)
        return pk_fail("%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       key->name, key->minimum, key->maximum, value);
    *(uint64_t *)field = number;
    return NULL;
}

/* `remark` gets what is worth saying of an entry that is not wrong. */
static pk_error *read_entry(struct conf *conf, char *value, char **remark)
{
    const char *name = trim(strsep(&value, "="));
    if (!value)
        return pk_fail("'%.60s' is not KEY=VALUE", name);
    value = bare_value(trim(value));
    pk_nearest nearest = {.wanted = name};
    for (const struct key *key = KEYS; key != KEYS + PK_COUNT_OF(KEYS); key++) {
        pk_nearest_offer(&nearest, key->name);
        if (strcmp(key->name, name) != 0)
            continue;
        pk_error *error = key->ignored ? NULL : set(conf, key, value);
        if (key->ignored)
            *remark = pk_format("%s is ignored: %s", name, key->ignored);
        else if (!error && conf->is_traced)
            *remark = pk_format("%s is %s", name, value);
        return error;
    }
    if (nearest.best)
        return pk_fail("perfprofd has no key '%s', but has %s", name, nearest.best);
    return pk_fail("perfprofd has no key '%.60s'", name);
}

static pk_error *read_text(const char *path, char **text)
{
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    if (fd < 0 && errno == EINVAL)
        return pk_fail_usage(NULL, "%s: it is read before each round, so it must be a file", path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return pk_fail_usage(NULL, "cannot read %s: %s", path, strerror(errno));
    if (status.st_size > SIZE_LIMIT)
        return pk_fail_usage(NULL, "%s: it is over the limit of %s for a perfprofd.conf", path,
                             pk_byte_size(SIZE_LIMIT).text);
    *text = pk_allocate((size_t)status.st_size + 1, 1);
    ssize_t size = read(fd, *text, (size_t)status.st_size);
    if (size < 0)
        return pk_fail_errno(errno, "cannot read %s", path);
    if (strlen(*text) < (size_t)size)
        return pk_fail_usage(NULL, "%s: it has zero bytes, as UTF-16 does; save it as UTF-8", path);
    return NULL;
}

static void say_once(const pk_host *host, uint32_t level, const char *text, pk_pool *said)
{
    uint32_t known = said->texts.count;
    if (pk_pool_number(said, text, strlen(text)) == known)
        host->log(host, level, text);
}

pk_error *conf_read(struct conf *conf, const pk_host *host, const char *path, pk_pool *said)
{
    PK_AUTO_FREE char *text = NULL;
    pk_error *error = read_text(path, &text);
    if (error || !text)
        return error;
    conf_clear(conf);
    *conf = (struct conf){
        .interval = 14400,
        .duration = 3,
        .period = 500000,
        .most_unprocessed = 10,
        .collects_load = true,
        .destination = pk_strdup("/data/misc/perfprofd"),
        .folder = pk_format("%.*s.", (int)(pk_base_name(path) - path), path),
    };
    char *rest = text + pk_mark_length(text);
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (uint32_t number = 1; rest; number++) {
        char *line = trim(strsep(&rest, line_end));
        PK_AUTO_FREE char *remark = NULL;
        error = *line && *line != '#' ? read_entry(conf, line, &remark) : NULL;
        if (!error && !remark)
            continue;
        PK_AUTO_FREE char *message =
            pk_format("%s:%u: %s%s", path, number, error ? error->message : remark,
                      error ? "; the line is ignored" : "");
        say_once(host, error ? PK_LOG_WARNING : PK_LOG_NOTICE, message, said);
        pk_error_destroy(error);
    }
    return NULL;
}

void conf_clear(struct conf *conf)
{
    free(conf->destination);
    free(conf->folder);
    *conf = (struct conf){0};
}
