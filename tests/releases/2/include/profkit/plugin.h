/*
 * Include this header to write a plugin: a shared library that exports one constant.
 *
 *     PK_PLUGIN = {
 *         .size = sizeof(pk_plugin), .abi = PK_ABI, .kind = PK_EXPORTER,
 *         .name = "csv", .summary = "Report items as comma-separated values",
 *         .create = create, .destroy = free, .exporter = &exporter,
 *     };
 *
 * It links nothing of profkit. Read abi.h first.
 */
#ifndef PROFKIT_PLUGIN_H
#define PROFKIT_PLUGIN_H

#include "collector.h"
#include "command.h"
#include "exporter.h"
#include "host.h"
#include "processor.h"
#include "runtime.h"
#include "symbolizer.h"

enum pk_plugin_kind {
    PK_COLLECTOR = 1,
    PK_SYMBOLIZER = 2,
    PK_EXPORTER = 3,
    PK_PROCESSOR = 4, /* [2] */
    PK_COMMAND = 5,   /* [2] */
    PK_RUNTIME = 6    /* [2] */
};

/* An optional ability: a constant, growable struct, found by a name that ends in its number. */
typedef struct pk_extension {
    const char *name; /* "profkit.unwinder/1"; begin your own with your organisation's name */
    const void *table;
} pk_extension;

typedef struct pk_plugin {
    uint32_t size;
    uint32_t abi;  /* PK_ABI */
    uint32_t kind; /* enum pk_plugin_kind */
    /*
     * A pipeline that lists no symbolizers gets those with a priority above 0, highest first. The
     * bundled ones lie between 100 and 900. It also ranks offers of one extension, and the
     * processors that join a run unlisted.
     */
    int32_t priority;
    const char *name;    /* lower case, digits, hyphens. It is found fastest in NAME.so */
    const char *summary; /* one line with no full stop */
    const char *version; /* the plugin's own; or NULL */
    pk_array options;    /* pk_option */
    pk_array extensions; /* pk_extension */

    /*
     * Makes an instance, which every other call gets as `self`. Check options here and touch
     * nothing: `profkit check` calls it too. If NULL, `self` is the instance's `const pk_host *`.
     */
    pk_error *(*create)(const pk_host *host, void **self);
    void (*destroy)(void *self); /* optional; not called if create failed */

    /* The one that `kind` names. A collector that only offers extensions has none. */
    const pk_collector *collector;
    const pk_symbolizer *symbolizer;
    const pk_exporter *exporter;
    const pk_processor *processor; /* [2] */
    const pk_command *command;     /* [2] */
    const pk_runtime *runtime;     /* [2] */
} pk_plugin;

#define PK_PLUGIN_SYMBOL "profkit_plugin"

#if defined(__cplusplus)
#define PK_PLUGIN extern "C" __attribute__((visibility("default"))) const pk_plugin profkit_plugin
#else
#define PK_PLUGIN __attribute__((visibility("default"))) const pk_plugin profkit_plugin
#endif

#endif
