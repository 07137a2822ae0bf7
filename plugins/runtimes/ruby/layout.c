#include "layout.h"

#include "base/memory.h"

static const struct layout layouts[] = {
    {.major = 3,
     .minor = 1,
     .embedded_text = 16,
     .singleton_bit = 12,
     .class_variables = 8,
     .location = 64,
     .line_shift = 1,
     .lines = 120,
     .frame_size = 64},
    {.major = 3,
     .minor = 3,
     .embedded_text = 24,
     .singleton_bit = 12,
     .class_path = 152,
     .class_attached = 128,
     .location = 64,
     .line_shift = 0,
     .lines = 112,
     .frame_size = 56},
    {.major = 3,
     .minor = 4,
     .embedded_text = 24,
     .singleton_bit = 13,
     .class_path = 152,
     .class_attached = 128,
     .location = 64,
     .line_shift = 0,
     .lines = 112,
     .frame_size = 56},
    {.major = 4,
     .minor = 0,
     .embedded_text = 24,
     .singleton_bit = 13,
     .class_path = 152,
     .class_attached = 136,
     .location = 64,
     .line_shift = 0,
     .lines = 112,
     .frame_size = 56},
};

static bool read_constant(const pk_process *process, const char *name, void *into, size_t room)
{
    uint64_t size = 0;
    uint64_t address = process->symbol(process, name, &size);
    return address && process->read(process, address, into, PK_MIN(size, room)) > 0;
}

pk_error *find_layout(const pk_process *process, const struct layout **layout)
{
    char engine[32] = "", version[32] = "";
    uint32_t api[2] = {0};
    int32_t patch_level = 0;
    if (!read_constant(process, "ruby_api_version", api, sizeof api))
        return NULL;
    read_constant(process, "ruby_engine", engine, sizeof engine - 1);
    read_constant(process, "ruby_version", version, sizeof version - 1);
    read_constant(process, "ruby_patchlevel", &patch_level, sizeof patch_level);
    if (strcmp(engine, "ruby") != 0)
        return pk_fail("its engine is '%s', and only CRuby is supported", engine);
    if (patch_level < 0)
        return pk_fail("Ruby %s is a development build, which is not supported", version);
    for (size_t i = 0; i < PK_COUNT_OF(layouts); i++)
        if (layouts[i].major == api[0] && layouts[i].minor == api[1])
            *layout = &layouts[i];
    return *layout ? NULL : pk_fail("Ruby %s is not a known version", version);
}
