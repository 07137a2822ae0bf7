#include "import/collector.h"

#include "import/amounts.h"
#include "import/emit.h"
#include "import/input.h"

#include <sys/stat.h>

typedef struct collector {
    const pk_import_format *format;
    const pk_host *host;
    pk_array inputs;
    pk_bytes *contents; /* by input; what cannot be read twice is kept here */
    uint32_t next;
    pk_import_precision precision;
    pk_import sums; /* the events of all files, which the host will add up */
} collector;

static void parse_input(collector *self, uint32_t index, pk_import *import)
{
    pk_bytes *content = &self->contents[index];
    import->host = self->host;
    import->path = pk_array_text(self->inputs, index);
    if (!content->count)
        import->error = pk_import_load(import->path, self->format->size_limit, content);
    if (!import->error && pk_import_is_utf16(content))
        pk_import_fail(import, "it is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`");
    if (!import->error)
        self->format->parse(import, pk_import_skip_mark(content));
    pk_import_leave_place(import);
}

/* Several files must agree on their decimals before the first is emitted. */
static pk_error *measure_inputs(void *instance, const pk_target *target)
{
    (void)target;
    collector *self = instance;
    if (!self->format->has_amounts || self->inputs.count == 1)
        return NULL;
    for (uint32_t i = 0; i < self->inputs.count; i++) {
        PK_AUTO(pk_import_clear) pk_import import = {.amounts_only = true};
        parse_input(self, i, &import);
        if (import.error)
            return pk_error_wrap(PK_TAKE(import.error), "%s", import.path);
        pk_import_measure_amounts(&import, &self->precision);
        struct stat status;
        if (strcmp(import.path, "-") != 0 && stat(import.path, &status) == 0 &&
            S_ISREG(status.st_mode))
            pk_vector_clear(&self->contents[i]);
    }
    return NULL;
}

static pk_error *add_to_sums(pk_import *sums, const pk_import *import)
{
    PK_EACH (event, &import->events)
        pk_import_add_to_totals(
            sums, pk_import_add_event(sums, event->record.name, event->record.unit, 0),
            event->total, event->count);
    return pk_error_wrap(PK_TAKE(sums->error), "with the files before it");
}

static pk_error *read_input(void *instance, uint32_t *finished)
{
    collector *self = instance;
    self->host->progress(self->host, "reading", self->next, self->inputs.count);
    PK_AUTO(pk_import_clear) pk_import import = {0};
    parse_input(self, self->next, &import);
    pk_vector_clear(&self->contents[self->next]);
    *finished = ++self->next == self->inputs.count;
    if (self->inputs.count == 1)
        pk_import_measure_amounts(&import, &self->precision);
    pk_import_convert_amounts(&import, self->precision);
    pk_error *error = import.error ? PK_TAKE(import.error) : add_to_sums(&self->sums, &import);
    return pk_error_wrap(error ? error : pk_import_emit(&import), "%s", import.path);
}

const pk_collector pk_import_collector = {
    .size = sizeof(pk_collector), .open = measure_inputs, .read = read_input};

const pk_option pk_import_options[1] = {
    {.name = "inputs",
     .type = PK_OPTION_TEXTS,
     .help = "A file, which may be gzipped, or - for standard input; several are merged"},
};

pk_error *pk_import_create(const pk_import_format *format, const pk_host *host, void **instance)
{
    pk_array inputs = pk_option_list(host, "inputs");
    if (!inputs.count)
        return pk_fail_usage("inputs", "name at least one file");
    collector *self = *instance = PK_NEW(collector);
    *self = (collector){format, host, inputs,
                        .contents = pk_allocate(inputs.count, sizeof *self->contents)};
    return NULL;
}

void pk_import_destroy(void *instance)
{
    collector *self = instance;
    for (uint32_t i = 0; i < self->inputs.count; i++)
        pk_vector_clear(&self->contents[i]);
    free(self->contents);
    pk_import_clear(&self->sums);
    free(self);
}

/* UTF-16 is not read, but its ASCII is enough to know the format by, and so to name the cause. */
static void keep_ascii(pk_bytes *head)
{
    uint32_t kept = 0;
    PK_EACH (byte, head)
        if ((*byte >= ' ' && *byte <= '~') || *byte == '\n')
            head->rows[kept++] = *byte;
    head->rows[head->count = kept] = '\0';
}

bool pk_import_recognizes(const pk_import_format *format, pk_array first_bytes)
{
    PK_AUTO_VECTOR pk_bytes head = {0};
    pk_import_unpack_head(first_bytes, &head);
    if (format->is_text && pk_import_is_utf16(&head))
        keep_ascii(&head);
    return format->recognizes(pk_import_skip_mark(&head));
}
