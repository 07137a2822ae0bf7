#include "choice.h"

#include "base/short_name.h"
#include "base/system.h"
#include "elf/demangle.h"
#include "elf/program.h"
#include "pattern/pattern.h"
#include "perf_event/mapped_file.h"
#include "protocol.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
    MOST_PROBES = 512, /* the kernel takes a while to set and remove each */
    NEAREST_SHOWN = 3
};

/* ---- The files that the target runs, its program first ---- */

typedef PK_VECTOR(struct candidate {
    char *path;
    char *shown;
}) candidates;

static void add_candidate(candidates *all, const char *path, const char *shown)
{
    PK_EACH (known, all)
        if (strcmp(known->shown, shown) == 0)
            return;
    pk_push(all, (struct candidate){pk_strdup(path), pk_strdup(shown)});
}

static void add_files_of_command(candidates *all, const char *command)
{
    PK_AUTO_FREE char *program = pk_program_find(command);
    if (!program)
        return;
    add_candidate(all, program, program);
    PK_AUTO(pk_paths_clear) pk_paths libraries = pk_program_libraries(program);
    PK_EACH (library, &libraries)
        add_candidate(all, *library, *library);
}

/* These paths lead to a file that is deleted or in a container too. */
static void add_files_of_process(candidates *all, int32_t pid)
{
    PK_AUTO_FREE char *maps = pk_read_text("/proc/%d/maps", pid);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        pk_mapped_file mapped;
        if (!pk_parse_maps_line(line, "??x?", &mapped, &(uint64_t){0}) || *mapped.path != '/')
            continue;
        PK_AUTO_FREE char *path =
            pk_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapped.start, mapped.end);
        add_candidate(all, path, mapped.path);
    }
}

/* `libz`, `libz.so` and `libz.so.1` all name /lib/libz.so.1.2.13. */
static bool is_file_named(const char *path, const char *name)
{
    const char *base = strchr(name, '/') ? path : pk_base_name(path);
    return pk_starts_with(base, name) && strchr(".", base[strlen(name)]);
}

/* ---- Names ---- */

struct wish {
    const char *name;
    enum {
        EXACT,
        GLOB,
        REGEX
    } kind;
    pk_pattern pattern;
};

/* Compilers add a suffix to a copy that they have specialised, as in parse.constprop.0. */
static char *plain_name(const binary *file, const function *named, pk_scratch *scratch)
{
    size_t length = strcspn(named->name, file->is_go ? "@" : ".@");
    PK_AUTO_FREE char *stem = pk_format(
        "%.*s",
        (int)(pk_starts_with(named->name, "_ZN") && strstr(named->name, "17h") ? strlen(named->name)
                                                                               : length),
        named->name);
    return pk_strdup(pk_demangle(stem, scratch));
}

/* These hold a function's rarely used code, and are no functions themselves. */
static bool is_fragment(const char *name)
{
    return strstr(name, ".cold") || strstr(name, ".part.");
}

static bool is_wished(struct wish *wish, const function *named, const char *plain)
{
    if (wish->kind == EXACT)
        return strcmp(named->name, wish->name) == 0 || pk_name_is(plain, wish->name);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *bare = pk_bare_name(plain, &scratch);
    return wish->kind == GLOB ? fnmatch(wish->name, bare, 0) == 0
                              : pk_pattern_matches(&wish->pattern, bare, NULL, 0);
}

static uint32_t count_probes(const choice *chosen)
{
    uint32_t count = 0;
    PK_EACH (one, chosen)
        count += one->probes.count;
    return count;
}

pk_error *choice_add(choice *chosen, const binary *file, const function *added, const char *name)
{
    PK_AUTO_VECTOR sites probes = {0};
    pk_error *error = exits_find(file, added, &probes);
    if (error)
        return pk_error_wrap(error, "%s of %s cannot be traced", name, file->shown);
    /* Go's functions in assembly, and those of cgo, may have anything in the goroutine's register.
     */
    bool is_go = file->is_go && strchr(name, '.') && !pk_ends_with(name, ".abi0");
    PK_EACH (probe, &probes) {
        pk_elf_offset_of(file->elf, probe->address, &probe->address);
        probe->flags |= is_go ? PROBE_GO : 0;
    }
    PK_EACH (known, chosen)
        if (strcmp(known->path, file->path) == 0 &&
            known->probes.rows[0].address == probes.rows[0].address)
            return NULL;
    pk_push(chosen, (traced){pk_strdup(name), pk_strdup(file->path), probes});
    probes.rows = NULL;
    return NULL;
}

struct search {
    const pk_host *host;
    choice *chosen;
    uint32_t matches;
    PK_VECTOR(char *) near_misses;
    char *inlined_in;
};

static pk_error *add_matches(struct search *search, const binary *file, struct wish *wish)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_EACH (named, &file->functions) {
        if (!named->name ||
            (!file->is_go && is_fragment(named->name) && strcmp(named->name, wish->name) != 0))
            continue;
        PK_AUTO_FREE char *plain = plain_name(file, named, &scratch);
        if (!is_wished(wish, named, plain))
            continue;
        search->matches++;
        pk_error *error = choice_add(search->chosen, file, named, pk_bare_name(plain, &scratch));
        if (error && wish->kind == EXACT)
            return error;
        if (error)
            pk_log(search->host, PK_LOG_WARNING, "%s", error->message);
        pk_error_destroy(error);
        if (search->chosen->count > MOST_FUNCTIONS || count_probes(search->chosen) > MOST_PROBES)
            return pk_fail_usage(
                "calls", "with '%s' there are over %d functions or %d exits to trace; name fewer",
                wish->name, MOST_FUNCTIONS, MOST_PROBES);
    }
    return NULL;
}

static void note_near_misses(struct search *search, const binary *file, const char *name)
{
    const char *last_part = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    if (!search->inlined_in && !file->debug && binary_mentions(file, last_part))
        search->inlined_in = pk_strdup(file->shown);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_EACH (named, &file->functions) {
        if (!named->name || search->near_misses.count == NEAREST_SHOWN)
            continue;
        PK_AUTO_FREE char *plain = plain_name(file, named, &scratch);
        const char *bare = pk_bare_name(plain, &scratch);
        pk_nearest nearest = {.wanted = name};
        pk_nearest_offer(&nearest, bare);
        bool is_new = nearest.best || strstr(bare, name);
        PK_EACH (known, &search->near_misses)
            is_new &= strcmp(*known, bare) != 0;
        if (is_new)
            pk_push(&search->near_misses, pk_strdup(bare));
    }
}

/* A name counts as a pattern only if no function has it, so that `operator*` can be named. */
static pk_error *search_file(struct search *search, const binary *file, const char *name)
{
    struct wish wish = {name, .kind = EXACT};
    pk_error *error = add_matches(search, file, &wish);
    if (error || search->matches)
        return error;
    wish.kind = strpbrk(name, "^$|+") || strstr(name, ".*") ? REGEX
                : strpbrk(name, "*?[")                      ? GLOB
                                                            : EXACT;
    if (wish.kind == EXACT) {
        note_near_misses(search, file, name);
        return NULL;
    }
    if (wish.kind == REGEX && (error = pk_pattern_compile(&wish.pattern, "calls", name)))
        return error;
    error = add_matches(search, file, &wish);
    if (wish.kind == REGEX)
        pk_pattern_clear(&wish.pattern);
    return error;
}

static pk_error *fail_to_find(const struct search *search, const char *name, const char *where)
{
    PK_AUTO_VECTOR pk_scratch nearest = {0};
    PK_EACH (miss, &search->near_misses)
        pk_text_append(&nearest, "%s%s", nearest.count ? ", " : "; the nearest names are ", *miss);
    if (search->inlined_in)
        return pk_fail_usage("calls",
                             "%s has '%s' only in its debug information, as when a function is "
                             "inlined everywhere; mark it noinline, or trace a caller%s",
                             search->inlined_in, name, nearest.rows ?: "");
    return pk_fail_usage(
        "calls", "there is no function '%s' in %s%s", name, where,
        nearest.rows
            ?: "; a file that is stripped or loaded later needs --symbol-dir or FILE:NAME");
}

/* The first colon that is no part of `::`, or NULL. */
static const char *end_of_file_name(const char *word)
{
    const char *colon = strchr(word, ':');
    return colon && colon[1] != ':' && !memchr(word, '[', (size_t)(colon - word)) ? colon : NULL;
}

/* The first file that has a match counts. */
static pk_error *search_files(struct search *search, const candidates *files, const char *file_name,
                              const char *name)
{
    uint32_t searched = 0;
    PK_EACH (candidate, files) {
        if (file_name && !is_file_named(candidate->shown, file_name))
            continue;
        PK_AUTO(binary_close) binary file;
        pk_error *error = binary_open(&file, search->host, candidate->path, candidate->shown);
        if (error && !file_name) {
            pk_error_destroy(error);
            continue;
        }
        searched++;
        if (error || (error = search_file(search, &file, name)) || search->matches)
            return error;
    }
    if (searched)
        return fail_to_find(search, name, file_name ?: "the program or its libraries");
    if (file_name)
        return pk_fail_usage("calls", "the target has no file '%s'; give its path", file_name);
    return pk_fail_usage(
        "calls", "the target is no single program; say which file has the function, as in PATH:%s",
        name);
}

static pk_error *add_word(choice *chosen, const pk_host *host, candidates *files, const char *word)
{
    const char *colon = end_of_file_name(word);
    PK_AUTO_FREE char *file_name = colon ? pk_format("%.*s", (int)(colon - word), word) : NULL;
    if (file_name && (strchr(file_name, '/') || access(file_name, F_OK) == 0))
        add_candidate(files, file_name, file_name);
    struct search search = {host, .chosen = chosen};
    pk_error *error = search_files(&search, files, file_name, colon ? colon + 1 : word);
    PK_EACH (miss, &search.near_misses)
        free(*miss);
    pk_vector_clear(&search.near_misses);
    free(search.inlined_in);
    return error;
}

pk_error *choice_make(choice *chosen, const pk_host *host, const pk_target *target,
                      const char *command)
{
    pk_array words = pk_option_list(host, "calls");
    if (!words.count)
        return NULL;
    PK_AUTO_VECTOR candidates files = {0};
    if (command)
        add_files_of_command(&files, command);
    pk_array ids = target->tids.count ? target->tids : target->pids;
    PK_EACH_ROW (int32_t, id, ids)
        if (!command)
            add_files_of_process(&files, *id);
    pk_error *error = NULL;
    PK_EACH_ROW (const char *, word, words)
        error = error ?: add_word(chosen, host, &files, *word);
    PK_EACH (file, &files) {
        free(file->path);
        free(file->shown);
    }
    return error || chosen->count ? error : pk_fail("none of the functions can be traced");
}

void choice_clear(choice *chosen)
{
    PK_EACH (one, chosen) {
        free(one->name);
        free(one->path);
        pk_vector_clear(&one->probes);
    }
    pk_vector_clear(chosen);
}
