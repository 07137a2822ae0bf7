#include "tracing.h"

#include "base/text.h"
#include "event_names.h"
#define NAME_FIELD "name: "
#define ID_FIELD "\nID: "

static pk_cursor take_file(pk_cursor *data)
{
    return pk_cursor_part(data, pk_cursor_u64(data));
}

/* A format file starts with the lines "name: sched_switch" and "ID: 317". */
static void read_format(recording *file, const char *system, pk_cursor format)
{
    PK_AUTO_FREE char *text =
        pk_format("%.*s", (int)pk_cursor_left(&format), (const char *)format.next);
    char *id = strstr(text, ID_FIELD);
    if (!id || strncmp(text, NAME_FIELD, strlen(NAME_FIELD)) != 0)
        return;
    pk_fields_add_format(&file->fields, file->host, system, text);
    *id = '\0';
    PK_AUTO_FREE char *name = pk_format("%.255s:%s", system, text + strlen(NAME_FIELD));
    event_names_set_by_config(file, PERF_TYPE_TRACEPOINT, strtoull(id + strlen(ID_FIELD), NULL, 10),
                              name);
}

static void read_system(recording *file, const char *system, pk_cursor *data)
{
    for (uint32_t left = pk_cursor_u32(data); left > 0 && !data->failed; left--)
        read_format(file, system, take_file(data));
}

void tracing_read_formats(recording *file, pk_cursor *data)
{
    const char *magic = PK_PERF_TRACING_MAGIC;
    const uint8_t *start = memmem(data->next, pk_cursor_left(data), magic, strlen(magic));
    if (!start)
        return;
    pk_cursor_bytes(data, start - data->next);
    pk_cursor_text(data); /* the magic and the version */
    pk_cursor_u16(data);  /* the byte order and the size of a long */
    pk_cursor_u32(data);  /* the page size */
    for (int header = 0; header < 2; header++) {
        pk_cursor_text(data);
        take_file(data);
    }
    read_system(file, "ftrace", data);
    for (uint32_t left = pk_cursor_u32(data); left > 0 && !data->failed; left--)
        read_system(file, pk_cursor_text(data), data);
}
