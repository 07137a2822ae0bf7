#include "event_names.h"

#include "base/text.h"
#include "events/kernel.h"

/* Kinds of name_key beyond the types of event, which are 32 bits wide. */
#define BY_ID (UINT64_C(1) << 32)
#define BY_INDEX (UINT64_C(2) << 32)

static void set_name(recording *file, name_key key, const char *name)
{
    if (*name)
        pk_table_put(&file->event_names->given, &key, NULL)->name = recording_keep(file, name);
}

void event_names_set_by_id(recording *file, uint64_t id, const char *name)
{
    set_name(file, (name_key){BY_ID, id}, name);
}

void event_names_set_by_config(recording *file, uint32_t type, uint64_t config, const char *name)
{
    set_name(file, (name_key){type, config}, name);
}

void event_names_set_by_index(recording *file, uint32_t index, const char *name)
{
    set_name(file, (name_key){BY_INDEX, index}, name);
}

static char *given_name(const recording *file, uint32_t stream, uint64_t first_id)
{
    const struct perf_event_attr *attr = &file->decoder.streams.rows[stream].attr;
    const name_key keys[] = {{BY_ID, first_id}, {attr->type, attr->config}, {BY_INDEX, stream}};
    for (size_t i = 0; i < PK_COUNT_OF(keys); i++) {
        __auto_type given = pk_table_find(&file->event_names->given, &keys[i]);
        if (given)
            return pk_strdup(given->name);
    }
    const char *scope = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
    pk_short_text generic = pk_generic_event_name(attr->type, attr->config);
    if (*generic.text)
        return pk_format("%s%s", generic.text, scope);
    if (attr->type == PERF_TYPE_RAW)
        return pk_format("r%llx%s", attr->config, scope);
    return pk_format("type%u:config0x%llx", attr->type, attr->config);
}

/*
 * A CPU with several types of core has an event for each. They get one name, so that the host
 * merges them: cpu_atom/cycles/u becomes cycles:u. NULL for any other event.
 */
static char *name_without_core_type(const char *name)
{
    static const char *const cores[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv7_",
                                        "armv8_",    "armv9_",    "apple_"};
    const char *open = strchr(name, '/');
    const char *close = strrchr(name, '/');
    for (size_t i = 0; i < PK_COUNT_OF(cores) && open != close && open + 1 != close; i++)
        if (pk_starts_with(name, cores[i]))
            return pk_format("%.*s%s%s", (int)(close - open - 1), open + 1, close[1] ? ":" : "",
                             close + 1);
    return NULL;
}

/* Two events that a file gives the same name are still two, and must not be summed. */
const char *event_names_choose(recording *file, uint32_t stream, uint64_t first_id)
{
    const struct perf_event_attr *attr = &file->decoder.streams.rows[stream].attr;
    PK_AUTO_FREE char *given = given_name(file, stream, first_id);
    PK_AUTO_FREE char *merged = name_without_core_type(given);
    const char *name = merged ? merged : given;

    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    uint32_t core_type = is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;
    PK_AUTO_FREE char *key = pk_format("%u %s", core_type, given);
    pk_pool *taken = &file->event_names->taken;
    uint32_t before = taken->texts.count;
    if (pk_pool_number(taken, key, strlen(key)) == before ||
        is_software_event(attr, PERF_COUNT_SW_DUMMY))
        return recording_keep(file, name);
    PK_AUTO_FREE char *numbered = pk_format("%s#%u", name, stream + 1);
    return recording_keep(file, numbered);
}

void event_names_clear(event_names *names)
{
    pk_table_clear(&names->given);
    pk_pool_clear(&names->taken);
}
