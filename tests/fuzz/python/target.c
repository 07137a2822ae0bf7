/*
 * A CPython process whose memory is the input. That repeats through the whole address space, so any
 * word is a pointer into it. Its first word is Py_Version.
 */
#include "base/memory.h"
#include "fake_process.h"
#include "rig.h"

#include <profkit/plugin.h>
#include <string.h>

extern const pk_plugin profkit_plugin;

static struct {
    const uint8_t *bytes;
    size_t size;
} input;

static uint64_t read_input(uint64_t address, void *into, uint64_t size)
{
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t offset = (address + done) % input.size;
        part = PK_MIN(size - done, input.size - offset);
        memcpy((char *)into + done, input.bytes + offset, part);
    }
    return size;
}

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
    input.bytes = data;
    input.size = size;
    struct fake_process process = {"python3", read_input, symbol, .thread_pointer = 0x7000};
    if (size)
        fake_process_run(profkit_plugin.runtime, &process);
    return 0;
}
