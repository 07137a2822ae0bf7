#include "plugin/loader.h"

#include "base/system.h"
#include "config/value.h"
#include "support/log.h"

#include <dirent.h>

void loader_init(struct loader *loader)
{
    *loader = (struct loader){0};
    PK_AUTO_FREE char *path = pk_strdup(getenv("PROFKIT_PLUGIN_PATH") ?: "");
    /* An empty entry is not the working directory, as it would be in PATH. */
    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            pk_push(&loader->folders, pk_strdup(folder));

    PK_AUTO_FREE char *executable = realpath("/proc/self/exe", NULL);
    int folder_length = executable ? (int)(pk_base_name(executable) - executable) : 0;
    PK_AUTO_FREE char *own = pk_format("%.*s" PLUGINS_FROM_BIN, folder_length, executable ?: "");
    const char *drop_in = executable ? own : PLUGINS_AS_INSTALLED;
    pk_push(&loader->folders, realpath(drop_in, NULL) ?: pk_strdup(drop_in));
}

void loader_deinit(struct loader *loader)
{
    PK_EACH (folder, &loader->folders)
        free(*folder);
    PK_EACH (plugin, &loader->opened)
        plugin_destroy(*plugin);
    pk_vector_clear(&loader->folders);
    pk_vector_clear(&loader->opened);
}

static const struct plugin *open_once(struct loader *loader, const char *path, bool bundled)
{
    PK_EACH (known, &loader->opened)
        if (strcmp((*known)->path, path) == 0)
            return *known;
    struct plugin *plugin = plugin_open(path);
    plugin->bundled = bundled;
    if (plugin->problem)
        log_write(PK_LOG_INFO, "not a usable plugin: %s", plugin->problem->message);
    else
        log_write(PK_LOG_DEBUG, "loaded %s", path);
    return *pk_push(&loader->opened, plugin);
}

/* The folders to search for a kind are numbered; the last number is that of the bundled ones. */
static char *search_folder(const struct loader *loader, uint32_t kind, uint32_t number)
{
    if (number < loader->folders.count)
        return pk_strdup(loader->folders.rows[number]);
    return pk_format("%s/%ss", loader->folders.rows[number - 1], plugin_kind_name(kind));
}

static const struct plugin *named(const plugin_list *plugins, const char *name)
{
    PK_EACH (plugin, plugins)
        if (strcmp((*plugin)->about.name, name) == 0)
            return *plugin;
    return NULL;
}

static int is_library(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && pk_ends_with(entry->d_name, ".so");
}

static void list_folders(struct loader *loader, uint32_t kind, bool bundled_too,
                         plugin_list *plugins)
{
    for (uint32_t number = 0; number < loader->folders.count + bundled_too; number++) {
        PK_AUTO_FREE char *folder = search_folder(loader, kind, number);
        PK_AUTO_FREE struct dirent **entries = NULL;
        int count = scandir(folder, &entries, is_library, alphasort);
        for (int i = 0; i < count; i++) {
            PK_AUTO_FREE char *path = pk_format("%s/%s", folder, entries[i]->d_name);
            free(entries[i]);
            const struct plugin *plugin = open_once(loader, path, number == loader->folders.count);
            if (!plugin->problem && plugin->about.kind == kind &&
                !named(plugins, plugin->about.name))
                pk_push(plugins, plugin);
        }
    }
}

void loader_list(struct loader *loader, uint32_t kind, plugin_list *plugins)
{
    list_folders(loader, kind, true, plugins);
}

static const struct plugin *find_by_file_name(struct loader *loader, uint32_t kind,
                                              const char *name)
{
    for (uint32_t number = 0; number <= loader->folders.count; number++) {
        PK_AUTO_FREE char *folder = search_folder(loader, kind, number);
        PK_AUTO_FREE char *path = pk_format("%s/%s.so", folder, name);
        if (access(path, F_OK) != 0)
            continue;
        const struct plugin *plugin = open_once(loader, path, number == loader->folders.count);
        if (plugin->problem || (plugin->about.kind == kind && !strcmp(plugin->about.name, name)))
            return plugin;
    }
    return NULL;
}

static pk_error *not_found(struct loader *loader, uint32_t kind, const char *name,
                           const plugin_list *known)
{
    const char *kind_name = plugin_kind_name(kind);
    PK_AUTO_FREE char *bundled = search_folder(loader, kind, loader->folders.count);
    PK_AUTO_FREE char *left_out = pk_read_text("%s/%s.so.note", bundled, name);
    if (left_out)
        return pk_fail_usage(NULL, "%s", left_out);
    for (uint32_t other = PK_COLLECTOR; other <= PK_PROCESSOR; other++) {
        PK_AUTO_VECTOR plugin_list others = {0};
        loader_list(loader, other, &others);
        if (named(&others, name))
            return pk_fail_usage(NULL, "'%s' is no %s; it belongs under %ss", name, kind_name,
                                 plugin_kind_name(other));
    }
    if (pk_ends_with(name, ".so"))
        return pk_fail_usage(NULL, "no %s is named '%s'; to load a file, write ./%s", kind_name,
                             name, name);
    pk_nearest nearest = {.wanted = name};
    PK_EACH (plugin, known)
        pk_nearest_offer(&nearest, (*plugin)->about.name);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *cure = "`profkit plugins` lists them, and PROFKIT_PLUGIN_PATH adds folders";
    return pk_fail_usage(NULL, "no %s is named '%s'%s", kind_name, name,
                         suggestion(&nearest, cure, &scratch));
}

pk_error *loader_find(struct loader *loader, uint32_t kind, const char *name,
                      const struct plugin **plugin)
{
    const struct plugin *found =
        strchr(name, '/') ? open_once(loader, name, false) : find_by_file_name(loader, kind, name);
    if (!found) {
        PK_AUTO_VECTOR plugin_list known = {0};
        loader_list(loader, kind, &known);
        if (!(found = named(&known, name)))
            return not_found(loader, kind, name, &known);
    }
    if (found->problem)
        return pk_fail_usage(NULL, "%s %s", plugin_kind_name(kind), found->problem->message);
    if (found->about.kind != kind)
        return pk_fail_usage(NULL, "%s is no %s; it belongs under %ss", name,
                             plugin_kind_name(kind), plugin_kind_name(found->about.kind));
    *plugin = found;
    return NULL;
}

static int by_priority(const void *left, const void *right)
{
    const struct plugin *a = *(const struct plugin *const *)left;
    const struct plugin *b = *(const struct plugin *const *)right;
    return PK_COMPARE(b->about.priority, a->about.priority) ?: strcmp(a->about.name, b->about.name);
}

static int vendors_first(const void *left, const void *right)
{
    const struct plugin *a = *(const struct plugin *const *)left;
    const struct plugin *b = *(const struct plugin *const *)right;
    return a->bundled != b->bundled ? a->bundled - b->bundled : by_priority(left, right);
}

void loader_default_symbolizers(struct loader *loader, plugin_list *plugins)
{
    loader_list(loader, PK_SYMBOLIZER, plugins);
    pk_sort(plugins, by_priority);
    while (plugins->count && plugins->rows[plugins->count - 1]->about.priority <= 0)
        plugins->count--;
    PK_EACH (plugin, &loader->opened)
        if ((*plugin)->bundled && (*plugin)->problem && (*plugin)->problem->kind != PK_ERROR_USAGE)
            log_write(PK_LOG_WARNING, "going on without %s", (*plugin)->problem->message);
}

void loader_default_processors(struct loader *loader, plugin_list *plugins)
{
    PK_AUTO_VECTOR plugin_list processors = {0};
    loader_list(loader, PK_PROCESSOR, &processors);
    PK_EACH (plugin, &processors)
        if ((*plugin)->processor.flags & (PK_PROCESSOR_VIEW | PK_PROCESSOR_DEFAULT))
            pk_push(plugins, *plugin);
    pk_sort(plugins, by_priority);
}

void loader_offers(struct loader *loader, const char *extension, bool bundled_too,
                   plugin_list *plugins)
{
    PK_AUTO_VECTOR plugin_list collectors = {0};
    list_folders(loader, PK_COLLECTOR, bundled_too, &collectors);
    PK_EACH (plugin, &collectors)
        if (plugin_extension(*plugin, extension))
            pk_push(plugins, *plugin);
    pk_sort(plugins, vendors_first);
}
