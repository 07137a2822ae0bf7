/* An exporter for tests. Each macro that is defined when it is built gives it one fault. */
#include <profkit/plugin.h>

#ifndef ABI
#define ABI PK_ABI
#endif
#ifndef SIZE
#define SIZE sizeof(pk_plugin)
#endif
#ifndef OPTION
#define OPTION "level"
#endif
#ifndef DEFAULT
#define DEFAULT "1"
#endif

static pk_error *create(const pk_host *host, void **self)
{
    *self = (void *)host;
#if defined(CRASHES)
    abort();
#elif defined(FAILS_TO_START)
    return pk_fail("the licence server is away");
#endif
    return NULL;
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    fprintf(host->output(host)->stream, "%u items\n", report->items.count);
#ifdef FAILS_TO_WRITE
    return pk_fail("gave up half way");
#endif
    return NULL;
}

static const pk_option OPTIONS[] = {
    {.name = OPTION, .type = PK_OPTION_INTEGER, .default_value = DEFAULT, .help = "Unused"},
};
static const pk_exporter EXPORTER = {.size = sizeof(pk_exporter), .report = export_report};

#ifdef NO_ENTRY_POINT
#define profkit_plugin misspelt
#endif

PK_PLUGIN = {
    .size = SIZE,
    .abi = ABI,
    .kind = PK_EXPORTER,
    .name = "faulty",
    .summary = "Fails as it was built to",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .exporter = &EXPORTER,
};
