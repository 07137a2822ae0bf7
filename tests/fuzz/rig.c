#include "rig.h"

#include "config/yaml_file.h"
#include "run/run.h"

#include <sys/mman.h>

struct loader rig_loader;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    loader_init(&rig_loader);
    for (uint32_t kind = PK_COLLECTOR; kind <= PK_PROCESSOR; kind++) {
        PK_AUTO_VECTOR plugin_list plugins = {0};
        loader_list(&rig_loader, kind, &plugins);
    }
    return 0;
}

const char *rig_file(const uint8_t *data, size_t size)
{
    static int fd = -1;
    static char *path;
    if (fd < 0) {
        fd = memfd_create("input", MFD_CLOEXEC);
        path = pk_format("/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, (off_t)size) != 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    return path;
}

void rig_run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PK_AUTO_FREE char *text = NULL;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);

    PK_AUTO(document_deinit) struct document document = {0};
    PK_AUTO(plan_deinit) struct plan plan = {0};
    pk_error *error = yaml_read_text(&document, "pipeline", text, (size_t)size, &document.root);
    if (exit_status_of(error ? error : plan_build(&plan, &document, &rig_loader)) != EXIT_OK)
        abort();
    run_plan(&plan, false);
}

void rig_import(const char *collector, const uint8_t *data, size_t size)
{
    const struct plugin *plugin = NULL;
    if (exit_status_of(loader_find(&rig_loader, PK_COLLECTOR, collector, &plugin)) != EXIT_OK)
        abort();
    const pk_file_reader *reader = plugin_extension(plugin, PK_FILE_READER);
    reader->recognizes((pk_array){data, (uint32_t)size, 1});
    /* The other symbolizers would open whatever paths it holds. */
    rig_run("collectors: [{plugin: %s, inputs: [%s]}]\n"
            "symbolizers: [embedded]\n"
            "exporters:\n"
            "  - {plugin: text, output: /dev/null, report: {sort: [tid, srcline, labels]}}\n"
            "  - {plugin: folded, output: /dev/null}\n"
            "  - {plugin: perfdata, output: /dev/null}\n",
            collector, rig_file(data, size));
}
