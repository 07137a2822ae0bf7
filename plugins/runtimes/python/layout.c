#include "layout.h"

#include "base/vector.h"

enum {
    OLDEST = 9,
    FIRST_PUBLISHED = 13,
    FINAL_RELEASE = 0xf,
    /* Words of _Py_DebugOffsets, which begins _PyRuntime. */
    PUBLISHED_WORDS = 128,
    COOKIE_WORD = 0,
    FREE_THREADED_WORD = 2
};

static const struct layout LAYOUTS[] = {
#include "layouts.inc"
};

static bool exports(const pk_process *process, const char *name)
{
    return process->symbol(process, name, NULL) != 0;
}

/* As in PY_VERSION_HEX. Versions before 3.11 are told by the functions that came with them. */
static uint64_t version_of(const pk_process *process)
{
    uint64_t address = process->symbol(process, "Py_Version", NULL), version = 0;
    if (address)
        return process->read(process, address, &version, sizeof version) ? version : 0;
    uint64_t minor = exports(process, "PyAIter_Check")   ? 10
                     : exports(process, "PyCMethod_New") ? 9
                                                         : 0;
    return 3 << 24 | minor << 16 | FINAL_RELEASE << 4;
}

/* Turns places in _Py_DebugOffsets into the offsets there. False if those are not mapped yet. */
static bool read_published(struct cpython *python)
{
    uint64_t words[PUBLISHED_WORDS];
    const pk_process *process = python->process;
    if (process->read(process, python->runtime, words, sizeof words) != sizeof words ||
        memcmp(&words[COOKIE_WORD], "xdebugpy", sizeof *words) != 0)
        return false;
    uint16_t fields[sizeof python->at / sizeof(uint16_t)];
    memcpy(fields, &python->at, sizeof fields);
    for (size_t i = 0; i < PK_COUNT_OF(fields); i++)
        fields[i] = fields[i] ? (uint16_t)words[fields[i] / sizeof *words] : 0;
    memcpy(&python->at, fields, sizeof fields);
    python->is_free_threaded = words[FREE_THREADED_WORD];
    return true;
}

pk_error *cpython_identify(const pk_process *process, struct cpython *python)
{
    *python = (struct cpython){.process = process,
                               .runtime = process->symbol(process, "_PyRuntime", NULL),
                               .code_type = process->symbol(process, "PyCode_Type", NULL),
                               .text_type = process->symbol(process, "PyUnicode_Type", NULL),
                               .bytes_type = process->symbol(process, "PyBytes_Type", NULL)};
    uint64_t version = version_of(process);
    unsigned major = version >> 24 & 0xff, minor = version >> 16 & 0xff;
    unsigned newest = PK_COUNT_OF(LAYOUTS) - 1;
    if (!version)
        return NULL;
    if (!minor)
        return pk_fail("it is older than CPython 3.%d, the oldest that profkit knows", OLDEST);
    if (major != 3 || minor < OLDEST || minor > newest)
        return pk_fail("it is CPython %u.%u, and profkit knows 3.%d to 3.%u", major, minor, OLDEST,
                       newest);
    if ((version >> 4 & 0xf) != FINAL_RELEASE)
        return pk_fail("it is a pre-release of CPython 3.%u", minor);
    if (exports(process, "PyModule_Create2TraceRefs") && minor < FIRST_PUBLISHED)
        return pk_fail("it is a build of CPython 3.%u with Py_TRACE_REFS", minor);
    if (!python->runtime || !python->code_type || !python->text_type || !python->bytes_type)
        return pk_fail("this build of CPython 3.%u does not export _PyRuntime and its types",
                       minor);
    python->at = LAYOUTS[minor];
    if (minor < FIRST_PUBLISHED || read_published(python))
        python->minor = minor;
    return NULL;
}
