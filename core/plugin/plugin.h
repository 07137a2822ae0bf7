/* One plugin library, opened and checked against the ABI. */
#ifndef CORE_PLUGIN_PLUGIN_H
#define CORE_PLUGIN_PLUGIN_H

#include <profkit/plugin.h>
#include <stdbool.h>

/* The descriptors are the host's own copies, so every field is there whatever the plugin's age. */
struct plugin {
    char *path;
    bool bundled;
    pk_error *problem; /* why it cannot be used; or NULL */
    pk_plugin about;
    pk_collector collector;
    pk_symbolizer symbolizer;
    pk_exporter exporter;
    pk_processor processor;
    pk_command command;
    pk_runtime runtime;
};

/* Always gives a plugin: look at its `problem`. */
struct plugin *plugin_open(const char *path);
void plugin_destroy(struct plugin *plugin);

/* The table of an extension, or NULL. */
const void *plugin_extension(const struct plugin *plugin, const char *name);

/* "collector" */
const char *plugin_kind_name(uint32_t kind);

/* The keys that the host reads from a pipeline entry of this kind, ended by NULL. */
const char *const *plugin_host_keys(uint32_t kind);

#endif
