/* A third party's reader for tests. Of a file that begins with ACME it makes one sample of its
 * size. */
#include <profkit/plugin.h>

static uint32_t accepts(pk_array first_bytes)
{
    return first_bytes.count >= strlen("ACME") && !memcmp(first_bytes.rows, "ACME", strlen("ACME"));
}

static pk_error *read_file(const pk_host *host, const char *path)
{
    FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
    if (!file)
        return pk_fail("cannot read %s", path);
    pk_source_record source = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE), path};
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT), .name = "bytes"};
    pk_raw_sample_record sample = {PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .samples = 1};
    while (fgetc(file) != EOF)
        sample.weight++;
    fclose(file);
    const pk_record *records[] = {&source.header, &event.header, &sample.header};
    return host->emit(host, (pk_array)PK_ARRAY(records));
}

static pk_error *read_all(void *self, uint32_t *finished)
{
    pk_array inputs = pk_option_list(self, "inputs");
    pk_error *error = NULL;
    for (uint32_t i = 0; i < inputs.count && !error; i++)
        error = read_file(self, pk_array_text(inputs, i));
    *finished = 1;
    return error;
}

static const pk_option OPTIONS[] = {{.name = "inputs", .type = PK_OPTION_TEXTS, .help = "Files"}};
static const pk_collector COLLECTOR = {.size = sizeof(pk_collector), .read = read_all};
static const pk_file_reader READER = {.size = sizeof READER, .accepts = accepts};
static const pk_extension EXTENSIONS[] = {{PK_FILE_READER, &READER}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "reader",
    .summary = "Weighs files that begin with ACME",
    .options = PK_ARRAY(OPTIONS),
    .extensions = PK_ARRAY(EXTENSIONS),
    .collector = &COLLECTOR,
};
