#include "perf_writer/tracing.h"

#include "base/system.h"
#include "events/kernel.h"
#include "perf_writer/bytes.h"

#define TRACING_VERSION "0.6"

bool tracing_add(tracepoint_list *tracepoints, const char *name, uint64_t id)
{
    if (!tracepoints->folder)
        tracepoints->folder = pk_tracepoint_folder();
    char *format = pk_tracepoint_format(tracepoints->folder, name, id);
    if (format)
        pk_push(&tracepoints->known,
                (tracepoint){pk_format("%.*s", (int)strcspn(name, ":"), name), format});
    return format;
}

static void put_text(pk_bytes *out, const char *text)
{
    pk_append(out, text, strlen(text) + 1);
}

static void put_file(pk_bytes *out, const char *content)
{
    put_u64(out, strlen(content) + 1);
    pk_append(out, content, strlen(content));
    pk_push(out, '\n');
}

static void put_header_file(pk_bytes *out, const char *folder, const char *name)
{
    PK_AUTO_FREE char *content = pk_read_text("%s/%s", folder, name);
    put_text(out, name);
    put_file(out, content ? content : "");
}

bool tracing_put(const tracepoint_list *tracepoints, pk_bytes *out)
{
    if (tracepoints->known.count == 0)
        return false;
    put_text(out, PK_PERF_TRACING_MAGIC TRACING_VERSION);
    pk_push(out, 0); /* little-endian */
    pk_push(out, sizeof(long));
    put_u32(out, getpagesize());
    put_header_file(out, tracepoints->folder, "header_page");
    put_header_file(out, tracepoints->folder, "header_event");
    put_u32(out, 0); /* ftrace's own events */
    put_u32(out, tracepoints->known.count);
    PK_EACH (known, &tracepoints->known) {
        put_text(out, known->system);
        put_u32(out, 1);
        put_file(out, known->format);
    }
    put_u32(out, 0); /* kallsyms */
    put_u32(out, 0); /* printk formats */
    put_u64(out, 0); /* the names of processes */
    return true;
}

void tracing_clear(tracepoint_list *tracepoints)
{
    PK_EACH (known, &tracepoints->known) {
        free(known->system);
        free(known->format);
    }
    pk_vector_clear(&tracepoints->known);
    free(tracepoints->folder);
}
