/* A collector for the files of one format. A plugin describes its format, and gets the rest. */
#ifndef PROFKIT_IMPORT_COLLECTOR_H
#define PROFKIT_IMPORT_COLLECTOR_H

#include "base/cursor.h"
#include "import/import.h"

#include <profkit/plugin.h>

/* The content that its calls get is unpacked, has no byte order mark, and is followed by a NUL. */
typedef struct pk_import_format {
    uint64_t size_limit;
    bool is_text;
    bool has_amounts; /* see amounts.h */
    bool (*recognizes)(pk_cursor head);
    void (*parse)(pk_import *import, pk_cursor content);
} pk_import_format;

extern const pk_collector pk_import_collector;
extern const pk_option pk_import_options[1];

pk_error *pk_import_create(const pk_import_format *format, const pk_host *host, void **instance);
void pk_import_destroy(void *instance);
bool pk_import_recognizes(const pk_import_format *format, pk_array first_bytes);

/* Defines the plugin. `title` is for the list of known formats. */
#define PK_IMPORT_PLUGIN(import_format, plugin_name, title, plugin_summary)    \
    static pk_error *create_(const pk_host *host, void **instance)             \
    {                                                                          \
        return pk_import_create(&(import_format), host, instance);             \
    }                                                                          \
    static uint32_t recognizes_(pk_array first_bytes)                          \
    {                                                                          \
        return pk_import_recognizes(&(import_format), first_bytes);            \
    }                                                                          \
    static const pk_file_reader reader_ = {                                    \
        .size = sizeof reader_, .recognizes = recognizes_, .format = (title)}; \
    static const pk_extension extensions_[] = {{PK_FILE_READER, &reader_}};    \
    PK_PLUGIN = {                                                              \
        .size = sizeof(pk_plugin),                                             \
        .abi = PK_ABI,                                                         \
        .kind = PK_COLLECTOR,                                                  \
        .name = (plugin_name),                                                 \
        .summary = (plugin_summary),                                           \
        .options = PK_ARRAY(pk_import_options),                                \
        .extensions = PK_ARRAY(extensions_),                                   \
        .create = create_,                                                     \
        .destroy = pk_import_destroy,                                          \
        .collector = &pk_import_collector,                                     \
    }

#endif
