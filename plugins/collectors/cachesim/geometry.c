#include "geometry.h"

#include "base/system.h"
#include "base/text.h"
#include "events/machine.h"

#include <inttypes.h>

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    LARGEST_CACHE = 1 << 30,
    SHORTEST_LINE = 32 /* callgrind lets no access span more than two lines */
};

static const struct {
    const char *name;
    const char *level; /* these two as in sysfs */
    const char *type;
    geometry typical;
} caches[CACHES] = {
    {"l1i", "1", "Instruction", {32 * KIB, 8, 64}},
    {"l1d", "1", "Data", {32 * KIB, 8, 64}},
    {"l2", "2", "Unified", {MIB, 16, 64}},
};

const char *cache_name(cache_id cache)
{
    return caches[cache].name;
}

static bool is_power_of_two(uint64_t number)
{
    return __builtin_popcountll(number) == 1;
}

/* One of the comma-separated sizes at `*rest`; 0 if it is none, or absurdly large. */
static uint64_t take_size(char **rest)
{
    const char *text = strsep(rest, ",");
    if (!text)
        return 0;
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    uint64_t unit = strcasecmp(end, "K") == 0 ? KIB : strcasecmp(end, "M") == 0 ? MIB : !*end;
    return number <= LARGEST_CACHE && number * unit <= LARGEST_CACHE ? number * unit : 0;
}

static bool has_sound_parts(geometry cache)
{
    return cache.ways && is_power_of_two(cache.line) && cache.line >= SHORTEST_LINE &&
           cache.size > cache.line && cache.size >= cache.ways * cache.line;
}

/* callgrind needs a number of sets that is a power of two. More ways make up for fewer sets. */
static geometry nearest_simulated(geometry cache)
{
    uint64_t sets = cache.size / (cache.ways * cache.line);
    while (!is_power_of_two(sets))
        sets &= sets - 1;
    cache.ways = (cache.size / cache.line + sets / 2) / sets;
    cache.size = sets * cache.ways * cache.line;
    return cache;
}

static bool are_equal(geometry a, geometry b)
{
    return a.size == b.size && a.ways == b.ways;
}

pk_error *geometry_parse(cache_id cache, const char *text, geometry *parsed)
{
    PK_AUTO_FREE char *copy = pk_strdup(text);
    char *rest = copy;
    parsed->size = take_size(&rest);
    parsed->ways = take_size(&rest);
    parsed->line = take_size(&rest);
    if (rest || !has_sound_parts(*parsed))
        return pk_fail_usage(cache_name(cache),
                             "'%s': write a cache as SIZE,WAYS,LINE, such as 32K,8,64; it has at "
                             "most 1024M, and a line is a power of two from %d",
                             text, SHORTEST_LINE);
    geometry nearest = nearest_simulated(*parsed);
    if (!are_equal(nearest, *parsed))
        return pk_fail_usage(cache_name(cache),
                             "'%s': the number of sets must be a power of two; the nearest cache "
                             "is %" PRIu64 ",%" PRIu64 ",%" PRIu64,
                             text, nearest.size, nearest.ways, nearest.line);
    return NULL;
}

static uint64_t read_size(const char *folder, const char *file)
{
    PK_AUTO_FREE char *text = pk_machine_read(folder, file);
    char *rest = text;
    return take_size(&rest);
}

static geometry read_sysfs(cache_id cache)
{
    PK_AUTO(globfree)
    glob_t folders = pk_glob(pk_machine_root(), "sys/devices/system/cpu/cpu0/cache/index*");
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        PK_AUTO_FREE char *level = pk_machine_read(folder, "level");
        PK_AUTO_FREE char *type = pk_machine_read(folder, "type");
        if (pk_same_text(level, caches[cache].level) && pk_same_text(type, caches[cache].type))
            return (geometry){read_size(folder, "size"), read_size(folder, "ways_of_associativity"),
                              read_size(folder, "coherency_line_size")};
    }
    return (geometry){0};
}

geometry geometry_of_machine(const pk_host *host, cache_id cache)
{
    geometry real = read_sysfs(cache);
    if (!has_sound_parts(real)) {
        pk_log(host, PK_LOG_NOTICE,
               "sysfs does not describe the %s cache, so a typical one is simulated; set --%s",
               cache_name(cache), cache_name(cache));
        return caches[cache].typical;
    }
    geometry nearest = nearest_simulated(real);
    if (!are_equal(nearest, real))
        pk_log(host, PK_LOG_NOTICE,
               "callgrind cannot simulate this %s cache (%s, %" PRIu64
               " ways): the nearest is used",
               cache_name(cache), pk_byte_size(real.size).text, real.ways);
    return nearest;
}
