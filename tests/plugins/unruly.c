/* An exporter for tests of the daemon, which misbehaves as its options say. */
#include <profkit/plugin.h>
#include <stdbool.h>
#include <unistd.h>

#ifndef FLAGS
#define FLAGS 0
#endif

static bool does(const pk_host *host, const char *what)
{
    return strcmp(pk_option_text(host, "does"), what) == 0;
}

static void hang(void)
{
    FILE *file = fopen("hanging", "a");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    for (;;)
        pause();
}

static pk_error *create(const pk_host *host, void **self)
{
    *self = (void *)host;
    if (does(host, "hang-at-start"))
        hang();
    if (does(host, "crash-at-start"))
        abort();
    return NULL;
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    const pk_output *output = host->output(host);
    pk_error *error = NULL;
    if (does(host, "nothing") ||
        (FLAGS && (error = host->open_output(host, output->path, &output))))
        return error;
    fprintf(output->stream, "%*u\n", (int)pk_option_integer(host, "bytes") - 1,
            report->items.count);
    if (does(host, "hang"))
        hang();
    return NULL;
}

static pk_error *take_records(void *self, pk_array batch)
{
    (void)batch;
    /* The launched command writes this file. */
    if (access("launched", F_OK) == 0 && does(self, "crash"))
        abort();
    if (access("launched", F_OK) == 0 && does(self, "exit"))
        _exit(0);
    return NULL;
}

static const pk_option OPTIONS[] = {
    {.name = "does", .type = PK_OPTION_TEXT, .default_value = "write", .help = "How it behaves"},
    {.name = "bytes", .type = PK_OPTION_INTEGER, .default_value = "100", .help = "Its file's size"},
};

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = FLAGS,
    .default_output = "out.txt",
    .suffix = ".txt",
    .records = take_records,
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "unruly",
    .summary = "Hangs, crashes or writes as it is told",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .exporter = &EXPORTER,
};
