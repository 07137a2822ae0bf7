/* A CPython process whose memory is the input. Its first word is Py_Version. */
#include "fake_process.h"
#include "rig.h"

#include <profkit/plugin.h>
#include <string.h>

extern const pk_plugin profkit_plugin;

/* The seeds use these addresses. */
static uint64_t symbol(const char *name)
{
    static const char *const names[] = {"Py_Version", "_PyRuntime", "PyCode_Type", "PyUnicode_Type",
                                        "PyBytes_Type"};
    for (uint64_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return 0x100000 + 8 * i;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fake_process process = {"python3", data, size, symbol, .thread_pointer = 0x7000};
    fake_process_run(profkit_plugin.runtime, &process);
    return 0;
}
