/*
 * Finds plugins: in the folders of PROFKIT_PLUGIN_PATH, then in the drop-in folder, then among the
 * bundled ones, which lie below it in a folder for each kind. A library is opened on first need.
 */
#ifndef CORE_PLUGIN_LOADER_H
#define CORE_PLUGIN_LOADER_H

#include "base/vector.h"
#include "plugin/plugin.h"

typedef PK_VECTOR(const struct plugin *) plugin_list;

struct loader {
    PK_VECTOR(char *) folders; /* the drop-in folder is the last */
    PK_VECTOR(struct plugin *) opened;
};

void loader_init(struct loader *loader);
void loader_deinit(struct loader *loader);

/* A name with a slash is a path. */
pk_error *loader_find(struct loader *loader, uint32_t kind, const char *name,
                      const struct plugin **plugin);

/* Adds the usable plugins of a kind in search order, without those hidden by an earlier name. */
void loader_list(struct loader *loader, uint32_t kind, plugin_list *plugins);

/* The symbolizers with a priority, highest first. */
void loader_default_symbolizers(struct loader *loader, plugin_list *plugins);

/* The processors that can join a run unlisted, by priority. */
void loader_default_processors(struct loader *loader, plugin_list *plugins);

/* The collectors that offer an extension: vendors' before bundled ones, then by priority. */
void loader_offers(struct loader *loader, const char *extension, bool bundled_too,
                   plugin_list *plugins);

#endif
