/* PMUs as sysfs describes them: the bit fields in format/, and the named events in events/. */
#include "events/sources.h"

#include "base/text.h"

#include <fnmatch.h>

enum {
    CONFIG_BITS = 64
};

/* One encoding in the making. */
typedef struct builder {
    pk_events *events;
    const pk_sysfs_pmu *pmu; /* NULL if the event has none in sysfs */
    pk_event_spec *spec;
    pk_encoding *encoding;
    const pk_terms *written; /* the user's terms */
} builder;

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
    if (strcmp(name, "config") == 0)
        return &attr->config;
    if (strcmp(name, "config1") == 0)
        return &attr->config1;
    return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* Spreads a value, from its lowest bit, over a format such as "config:0-7,32-35". */
static pk_error *deposit(struct perf_event_attr *attr, const char *key, char *format,
                         uint64_t value)
{
    __u64 *field = config_field(attr, strsep(&format, ":"));
    PK_AUTO_VECTOR pk_ids bits = {0};
    pk_error *unreadable = format ? pk_parse_cpus(format, &bits) : NULL;
    bool understood = field && !unreadable && bits.count;
    pk_error_destroy(unreadable);
    PK_EACH (bit, &bits)
        understood &= *bit < CONFIG_BITS;
    if (!understood)
        return pk_fail("the format of the term %s is not one that profkit knows", key);
    if (bits.count < CONFIG_BITS && value >> bits.count)
        return pk_fail_usage(PK_EVENTS_OPTION, "%s can be at most 0x%llx", key,
                             (1ULL << bits.count) - 1);
    PK_EACH (bit, &bits) {
        *field = (*field & ~(1ULL << *bit)) | (value & 1) << *bit;
        value >>= 1;
    }
    return NULL;
}

static bool is_common_term(const char *key)
{
    struct perf_event_attr attr;
    return strcmp(key, "name") == 0 || strcmp(key, "period") == 0 || strcmp(key, "freq") == 0 ||
           config_field(&attr, key);
}

static char *read_format(const pk_sysfs_pmu *pmu, const char *key)
{
    PK_AUTO_FREE char *file = pk_format("format/%s", key);
    return pmu ? pk_machine_read(pmu->folder, file) : NULL;
}

static pk_error *fail_unknown_term(const builder *build, const char *key)
{
    PK_AUTO_VECTOR pk_scratch known = {0};
    pk_nearest nearest = {.wanted = key};
    PK_AUTO(globfree) glob_t formats = {0};
    PK_AUTO(globfree) glob_t names = {0};
    if (build->pmu) {
        formats = pk_glob(build->pmu->folder, "format/*");
        names = pk_glob(build->pmu->folder, "events/*");
    }
    for (size_t i = 0; i < formats.gl_pathc; i++) {
        pk_text_append(&known, "%s, ", pk_base_name(formats.gl_pathv[i]));
        pk_nearest_offer(&nearest, pk_base_name(formats.gl_pathv[i]));
    }
    for (size_t i = 0; i < names.gl_pathc; i++)
        pk_nearest_offer(&nearest, pk_base_name(names.gl_pathv[i]));
    if (nearest.best)
        return pk_fail_usage(PK_EVENTS_OPTION, "unknown term '%s'; did you mean %s?", key,
                             nearest.best);
    return pk_fail_usage(PK_EVENTS_OPTION, "unknown term '%s'; the terms are %s", key,
                         pk_text_append(&known, "config, config1, config2, name, period, freq"));
}

static pk_error *set_term(const builder *build, const pk_term *term)
{
    struct perf_event_attr *attr = &build->encoding->attr;
    PK_AUTO_FREE char *format = read_format(build->pmu, term->key);
    if (!format && !is_common_term(term->key))
        return fail_unknown_term(build, term->key);
    if (strcmp(term->key, "name") == 0) {
        if (!term->value || !*term->value)
            return pk_fail_usage(PK_EVENTS_OPTION, "name= needs a name");
        build->spec->name = term->value;
        return NULL;
    }

    uint64_t value = 1;
    if (term->value && !pk_parse_number(term->value, &value))
        return pk_fail_usage(PK_EVENTS_OPTION, "%s=%s: write a number, in decimal or after 0x",
                             term->key, term->value);
    if (format && attr->type != build->pmu->type)
        return pk_fail_usage(PK_EVENTS_OPTION,
                             "%s cannot be set on a generic event; use event=", term->key);
    if (format)
        return deposit(attr, term->key, format, value);
    __u64 *field = config_field(attr, term->key);
    if (field) {
        *field = value;
    } else if (!term->value || !value || value > INT64_MAX) {
        return pk_fail_usage(PK_EVENTS_OPTION, "%s= needs a number from 1 to 2^63 - 1", term->key);
    } else {
        attr->freq = strcmp(term->key, "freq") == 0;
        attr->sample_period = value;
    }
    return NULL;
}

static bool is_written(const builder *build, const char *key)
{
    PK_EACH (term, build->written)
        if (strcmp(term->key, key) == 0)
            return true;
    return false;
}

static pk_error *set_named_event(const builder *build, const char *name, const char *definition)
{
    PK_AUTO_VECTOR pk_terms terms = {0};
    pk_parse_terms(&build->events->texts, definition, &terms);
    PK_EACH (term, &terms) {
        pk_error *error = NULL;
        if (!pk_same_text(term->value, "?"))
            error = set_term(build, term);
        else if (!is_written(build, term->key))
            error = pk_fail_usage(PK_EVENTS_OPTION, "it needs a value: %s/%s,%s=N/",
                                  build->pmu->name, name, term->key);
        if (error)
            return error;
    }
    PK_AUTO_FREE char *unit = pk_sysfs_event_file(build->pmu, name, ".unit");
    PK_AUTO_FREE char *scale = pk_sysfs_event_file(build->pmu, name, ".scale");
    if (unit && *unit)
        build->spec->unit = pk_intern(&build->events->texts, unit);
    if (scale && strtod(scale, NULL) > 0)
        build->spec->scale = strtod(scale, NULL);
    return NULL;
}

/* Beside each event's file lie others that describe it, such as NAME.scale. */
static char *read_definition(const pk_sysfs_pmu *pmu, const char *name)
{
    return strchr(name, '.') ? NULL : pk_sysfs_event_file(pmu, name, "");
}

static const pk_core *core_of(const pk_machine *machine, const pk_sysfs_pmu *pmu)
{
    PK_EACH (core, &machine->cores)
        if (core->pmu == pmu)
            return core;
    return NULL;
}

/* A bare term that is no field names an event: in sysfs, or any that a core has. */
static pk_error *set_event(const builder *build, const char *name)
{
    PK_AUTO_FREE char *definition = read_definition(build->pmu, name);
    if (definition)
        return set_named_event(build, name, definition);
    const pk_core *core = core_of(build->events->machine, build->pmu);
    if (!core)
        return fail_unknown_term(build, name);

    PK_AUTO(pk_spec_clear) pk_event_spec found = pk_spec_begin(name);
    pk_error *error = pk_name_encode(build->events, name, &found);
    if (error)
        return error;
    PK_EACH (encoding, &found.encodings)
        if (strcmp(encoding->pmu, build->pmu->name) == 0) {
            build->encoding->attr = encoding->attr;
            build->encoding->row = encoding->row;
            build->encoding->sampled_role = encoding->sampled_role;
            build->spec->source = found.source;
            build->spec->caveat = found.caveat;
            build->spec->flags |= found.flags;
            build->spec->levels_given = found.levels_given;
            build->spec->most_precise = found.most_precise;
            return NULL;
        }
    if (pk_spec_is_known(&found))
        return pk_fail_usage(PK_EVENTS_OPTION, "%s has no %s", build->pmu->name, name);
    return fail_unknown_term(build, name);
}

static bool names_event(const builder *build, const pk_term *term)
{
    if (term->value || is_common_term(term->key))
        return false;
    PK_AUTO_FREE char *format = read_format(build->pmu, term->key);
    return !format;
}

static pk_error *encode_on_pmu(pk_events *events, const pk_sysfs_pmu *pmu, const pk_terms *terms,
                               pk_event_spec *spec)
{
    if (pmu->core && !terms->count)
        return pk_fail_usage(PK_EVENTS_OPTION, "it names no event; write %s/event=N/", pmu->name);
    pk_encoding *encoding = pk_push(&spec->encodings, pk_encoding_for_pmu(events->machine, pmu));
    if (!pmu->core)
        encoding->core_type = spec->encodings.count - 1;
    spec->system_only = pmu->system_only;
    builder build = {events, pmu, spec, encoding, terms};

    /* The event first, wherever it was written, so that the other terms refine it. */
    pk_error *error = NULL;
    PK_EACH (term, terms)
        if (!error && names_event(&build, term))
            error = set_event(&build, term->key);
    PK_EACH (term, terms)
        if (!error && !names_event(&build, term))
            error = set_term(&build, term);
    return error;
}

/* "imc" also stands for every box of its kind: uncore_imc_0, uncore_imc_1 and so on. */
static bool is_box_of(const char *kind, const char *name)
{
    PK_AUTO_FREE char *pattern = pk_format("?(uncore_)%s?(_+([0-9]))", kind);
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

pk_error *pk_pmu_encode(pk_events *events, const char *pmu, const char *terms, pk_event_spec *spec)
{
    PK_AUTO_VECTOR pk_terms parsed = {0};
    pk_parse_terms(&events->texts, terms, &parsed);
    const pk_machine *machine = pk_machine_of(events);
    PK_EACH (known, &machine->pmus)
        if (strcmp(known->name, pmu) == 0)
            return encode_on_pmu(events, known, &parsed, spec);
    if (strpbrk(pmu, "()"))
        return NULL;
    PK_EACH (known, &machine->pmus) {
        pk_error *error =
            is_box_of(pmu, known->name) ? encode_on_pmu(events, known, &parsed, spec) : NULL;
        if (error)
            return error;
    }
    return NULL;
}

pk_error *pk_terms_apply(pk_events *events, const char *terms, pk_event_spec *spec)
{
    PK_AUTO_VECTOR pk_terms parsed = {0};
    pk_parse_terms(&events->texts, terms, &parsed);
    PK_EACH (encoding, &spec->encodings) {
        builder build = {events, NULL, spec, encoding, &parsed};
        PK_EACH (pmu, &pk_machine_of(events)->pmus)
            if (strcmp(pmu->name, encoding->pmu) == 0)
                build.pmu = pmu;
        PK_EACH (term, &parsed) {
            pk_error *error = set_term(&build, term);
            if (error)
                return error;
        }
    }
    return NULL;
}

/* The length of a PMU's name without the number of its box. */
static size_t kind_length(const char *name)
{
    size_t length = strlen(name);
    while (length && strchr("0123456789", name[length - 1]))
        length--;
    return length;
}

static bool are_alike(const pk_sysfs_pmu *a, const pk_sysfs_pmu *b)
{
    if (a->core || b->core)
        return a->core && b->core;
    return kind_length(a->name) == kind_length(b->name) &&
           strncmp(a->name, b->name, kind_length(a->name)) == 0;
}

pk_error *pk_sysfs_encode(pk_events *events, const char *name, pk_event_spec *spec)
{
    PK_AUTO_VECTOR pk_terms terms = {0};
    pk_push(&terms, (pk_term){.key = name});
    const pk_sysfs_pmu *first = NULL;
    PK_EACH (pmu, &pk_machine_of(events)->pmus) {
        PK_AUTO_FREE char *definition = read_definition(pmu, name);
        if (!definition)
            continue;
        if (first && !are_alike(first, pmu))
            return pk_fail_usage(PK_EVENTS_OPTION, "several PMUs have it: write %s/%s/ or %s/%s/",
                                 first->name, name, pmu->name, name);
        first = pmu;
        pk_error *error = encode_on_pmu(events, pmu, &terms, spec);
        if (error)
            return error;
    }
    return NULL;
}

void pk_sysfs_list(pk_events *events, pk_catalogue *catalogue)
{
    PK_EACH (pmu, &pk_machine_of(events)->pmus) {
        PK_AUTO(globfree) glob_t files = pk_glob(pmu->folder, "events/*");
        for (size_t i = 0; i < files.gl_pathc; i++) {
            const char *name = pk_base_name(files.gl_pathv[i]);
            PK_AUTO_FREE char *definition = read_definition(pmu, name);
            if (definition)
                pk_push(catalogue, (pk_catalogue_entry){
                                       .name = pk_events_text(events, "%s/%s/", pmu->name, name),
                                       .description = pk_intern(&events->texts, definition)});
        }
    }
}
