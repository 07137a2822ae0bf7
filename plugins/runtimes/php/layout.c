#include "layout.h"

#include "base/memory.h"

static const struct layout layouts[] = {
    {.api = 20210902 /* 8.1 */,
     .current_frame = 488,
     .opline_count = 68,
     .oplines = 72,
     .file = 144,
     .first_line = 152,
     .last_line = 156},
    {.api = 20220829 /* 8.2 */,
     .current_frame = 488,
     .opline_count = 80,
     .oplines = 88,
     .file = 152,
     .first_line = 160,
     .last_line = 164},
    {.api = 20250925 /* 8.5 */,
     .current_frame = 512,
     .opline_count = 96,
     .oplines = 104,
     .file = 168,
     .first_line = 176,
     .last_line = 180},
};

pk_error *find_layout(const pk_process *process, const struct layout **layout)
{
    /* The first extension is PHP's core, and its entry describes the build. */
    uint64_t registry = process->symbol(process, "module_registry", NULL);
    if (!registry)
        return pk_fail("this PHP does not export module_registry, so its version is unknown");
    if (!read_number(process, registry + TABLE_USED, 4))
        return NULL;
    uint64_t core = read_number(process, read_number(process, registry + TABLE_BUCKETS, 8), 8);
    uint64_t api = read_number(process, core + MODULE_API, 4);
    if (!api)
        return NULL;

    char version[32] = "";
    process->read(process, read_number(process, core + MODULE_VERSION, 8), version,
                  sizeof version - 1);
    if (read_number(process, core + MODULE_ZTS, 1))
        return pk_fail("PHP %s is a thread-safe (ZTS) build, which is not supported", version);
    if (read_number(process, core + MODULE_DEBUG, 1))
        return pk_fail("PHP %s is a debug build, which is not supported", version);
    for (size_t i = 0; i < PK_COUNT_OF(layouts); i++)
        if (layouts[i].api == api)
            *layout = &layouts[i];
    return *layout ? NULL : pk_fail("PHP %s is not a known version", version);
}
