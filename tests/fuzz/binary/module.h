/* The input as a module, for the targets `binary` and `stack-copy`. */
#ifndef PROFKIT_TESTS_FUZZ_BINARY_MODULE_H
#define PROFKIT_TESTS_FUZZ_BINARY_MODULE_H

#include "rig.h"

#include "base/memory.h"

#include <fcntl.h>
#include <profkit/plugin.h>

/* The seeds have their code within this many bytes from their start. */
#define CODE_REACH 2048

extern const pk_plugin profkit_plugin;

static pk_module module = {.size = sizeof module,
                           .identity = {.kind = PK_MODULE_FILE, .path = "input"},
                           .name = "input",
                           .fd = -1};

/* Every path leads to the input: it is its own debug, dwz, .dwo and .dwp file. */
int open_input(int folder, const char *path) __asm__("__wrap_pk_open_regular");
int open_input(int folder, const char *path)
{
    (void)folder, (void)path;
    return open(rig_file(module.image.rows, module.image.count), O_RDONLY | O_CLOEXEC);
}

static void ignore_text(const pk_host *host, uint32_t number, const char *text)
{
    (void)host, (void)number, (void)text;
}

static void ignore_progress(const pk_host *host, const char *activity, uint64_t done,
                            uint64_t total)
{
    (void)host, (void)activity, (void)done, (void)total;
}

static const pk_value *option_that_is_off(const pk_host *host, const char *name)
{
    (void)host, (void)name;
    static const pk_value off;
    return &off;
}

static const pk_module *only_module(const pk_host *host, uint32_t id)
{
    (void)host, (void)id;
    return &module;
}

/* An instance of the plugin that the target is linked with. */
static void *instance_for(const uint8_t *data, size_t size)
{
    static const pk_host host = {.size = sizeof host,
                                 .log = ignore_text,
                                 .explain = ignore_text,
                                 .progress = ignore_progress,
                                 .option = option_that_is_off,
                                 .module = only_module};
    module.image = (pk_array){data, size, 1};
    void *instance = NULL;
    if (profkit_plugin.create(&host, &instance))
        abort();
    return instance;
}

#endif
