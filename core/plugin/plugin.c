#include "plugin/plugin.h"

#include "base/sized.h"
#include "base/system.h"
#include "config/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>

/* The least that a struct of ABI 1 holds. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

static const struct {
    const char *name;
    const char *const host_keys[4];
} KINDS[] = {
    [PK_COLLECTOR] = {"collector", {"plugin", "side"}},
    [PK_SYMBOLIZER] = {"symbolizer", {"plugin"}},
    [PK_EXPORTER] = {"exporter", {"plugin", "output", "report"}},
    [PK_PROCESSOR] = {"processor", {"plugin"}},
    [PK_COMMAND] = {"command", {NULL}},
    [PK_RUNTIME] = {"runtime", {NULL}},
};

const char *plugin_kind_name(uint32_t kind)
{
    return KINDS[kind].name;
}

const char *const *plugin_host_keys(uint32_t kind)
{
    return KINDS[kind].host_keys;
}

const void *plugin_extension(const struct plugin *plugin, const char *name)
{
    PK_EACH_ROW (pk_extension, extension, plugin->about.extensions)
        if (strcmp(extension->name, name) == 0)
            return extension->table;
    return NULL;
}

static bool is_name(const char *name)
{
    return name && *name && *name != '-' &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")];
}

static pk_error *check_array(pk_array array, size_t least_stride, const char *field)
{
    if (array.count && (!array.rows || array.stride < least_stride))
        return pk_fail("its %s have no rows or too small a stride; fill them in with PK_ARRAY()",
                       field);
    return NULL;
}

static pk_error *check_option(const pk_plugin *about, const pk_option *option)
{
    if (!is_name(option->name))
        return pk_fail("an option needs a name of lower-case letters, digits and hyphens");
    if (option->type < PK_OPTION_BOOL || option->type > PK_OPTION_TEXTS)
        return pk_fail("option %s has the unknown type %u", option->name, option->type);
    if (option->minimum > option->maximum)
        return pk_fail("option %s has a minimum above its maximum", option->name);
    if (options_find(about->options, option->name) != option)
        return pk_fail("option %s is there twice", option->name);
    for (const char *const *key = plugin_host_keys(about->kind); *key; key++)
        if (same_key(*key, option->name))
            return pk_fail("option %s has the name of one of the host's keys", option->name);

    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    pk_value value;
    return value_default(option, &arena, &value);
}

static pk_error *check_tables(const pk_plugin *about)
{
    pk_error *error = check_array(about->options, SIZE_THROUGH(pk_option, maximum), "options");
    for (uint32_t i = 0; i < about->options.count && !error; i++)
        error = check_option(about, PK_ROW(pk_option, about->options, i));
    if (!error)
        error = check_array(about->extensions, SIZE_THROUGH(pk_extension, table), "extensions");
    if (error)
        return error;
    PK_EACH_ROW (pk_extension, extension, about->extensions)
        if (!extension->name || !extension->table || *(const uint32_t *)extension->table == 0)
            return pk_fail("an extension needs a name, and a table that starts with its size");
    return NULL;
}

static pk_error *take_operations(struct plugin *plugin)
{
    const pk_plugin *about = &plugin->about;
    if (about->kind == PK_COLLECTOR && about->collector)
        PK_COPY_SIZED(&plugin->collector, about->collector);
    if (about->kind == PK_SYMBOLIZER && about->symbolizer)
        PK_COPY_SIZED(&plugin->symbolizer, about->symbolizer);
    if (about->kind == PK_EXPORTER && about->exporter)
        PK_COPY_SIZED(&plugin->exporter, about->exporter);
    if (about->kind == PK_PROCESSOR && about->processor)
        PK_COPY_SIZED(&plugin->processor, about->processor);
    if (about->kind == PK_COMMAND && about->command)
        PK_COPY_SIZED(&plugin->command, about->command);
    if (about->kind == PK_RUNTIME && about->runtime)
        PK_COPY_SIZED(&plugin->runtime, about->runtime);

    const pk_runtime *runtime = &plugin->runtime;
    if (runtime->attach && (!runtime->language || !runtime->symbol))
        return pk_fail("its runtime needs a language, and a symbol to be known by");
    const pk_exporter *exporter = &plugin->exporter;
    bool works = plugin->collector.read || plugin->symbolizer.symbolize || exporter->report ||
                 exporter->records || exporter->source_records || plugin->processor.record ||
                 plugin->processor.stack || plugin->processor.report || plugin->command.execute ||
                 plugin->command.translate || runtime->attach;
    if (!works && (about->kind >= PK_EXPORTER || !about->extensions.count))
        return pk_fail("it has nothing to call; set .%s to a table with its .size and functions",
                       plugin_kind_name(about->kind));
    return NULL;
}

static pk_error *take_descriptor(struct plugin *plugin, const pk_plugin *theirs)
{
    if (theirs->size < SIZE_THROUGH(pk_plugin, abi) || theirs->abi == 0)
        return pk_fail("its descriptor needs .size = sizeof(pk_plugin) and .abi = PK_ABI");
    if (theirs->abi > PK_ABI)
        return pk_fail("it needs plugin ABI %u, and this profkit has ABI %d; upgrade profkit",
                       theirs->abi, PK_ABI);
    pk_plugin *about = &plugin->about;
    PK_COPY_SIZED(about, theirs);
    if (about->kind < PK_COLLECTOR || about->kind > PK_RUNTIME)
        return pk_fail("its kind must be one of enum pk_plugin_kind, such as PK_EXPORTER");
    if (!is_name(about->name))
        return pk_fail("it needs a name of lower-case letters, digits and hyphens");
    about->summary = about->summary ?: "";
    pk_error *error = check_tables(about);
    return error ? error : take_operations(plugin);
}

static pk_error *load(struct plugin *plugin)
{
    int fd = pk_open_regular(AT_FDCWD, plugin->path);
    if (fd < 0)
        return errno == EINVAL ? pk_fail("not a regular file")
                               : pk_fail_errno(errno, "cannot open it");
    close(fd); /* it may be the last one free, which dlopen needs */
    /* Never closed: errors and names may point into it, and leak traces need its symbols. */
    void *library = dlopen(plugin->path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *reason = dlerror();
        if (pk_starts_with(reason, plugin->path) && reason[strlen(plugin->path)] == ':')
            reason += strlen(plugin->path) + 2;
        PK_AUTO_FREE char *cure = pk_read_text("%s.note", plugin->path); /* if it is optional */
        return cure ? pk_fail_usage(NULL, "%s; %s", reason, cure)
                    : pk_fail("cannot be loaded as a shared library: %s", reason);
    }
    const pk_plugin *theirs = dlsym(library, PK_PLUGIN_SYMBOL);
    if (!theirs)
        return pk_fail("no entry point: it does not export " PK_PLUGIN_SYMBOL
                       "; define that with PK_PLUGIN");
    return take_descriptor(plugin, theirs);
}

struct plugin *plugin_open(const char *path)
{
    struct plugin *plugin = PK_NEW(struct plugin);
    /* Without a slash, dlopen would search the system's libraries. */
    plugin->path = pk_format("%s%s", strchr(path, '/') ? "" : "./", path);
    plugin->problem = pk_error_wrap(load(plugin), "%s", plugin->path);
    return plugin;
}

void plugin_destroy(struct plugin *plugin)
{
    pk_error_destroy(plugin->problem);
    free(plugin->path);
    free(plugin);
}
