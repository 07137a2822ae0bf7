/* Tracepoints, whose numbers are in tracefs. */
#include "events/sources.h"

#include "events/kernel.h"

#include <errno.h>

char *pk_tracepoint_folder(void)
{
    static const char *const mounts[] = {"sys/kernel/tracing", "sys/kernel/debug/tracing"};
    int cause = 0;
    for (size_t i = 0; i < PK_COUNT_OF(mounts); i++) {
        char *folder = pk_format("%s/%s/events", pk_machine_root(), mounts[i]);
        if (access(folder, R_OK | X_OK) == 0)
            return folder;
        cause = cause ? cause : errno;
        free(folder);
    }
    errno = cause;
    return NULL;
}

const char *pk_tracepoints_missing(void)
{
    PK_AUTO_FREE char *folder = pk_tracepoint_folder();
    if (folder)
        return NULL;
    if (errno == EACCES)
        return "tracepoints are named in /sys/kernel/tracing, which this user may not read: run "
               "as root";
    return "tracepoints need tracefs: as root, run `mount -t tracefs nodev /sys/kernel/tracing`";
}

void pk_tracepoint_encode(const char *name, pk_event_spec *spec)
{
    const char *colon = strchr(name, ':');
    PK_AUTO_FREE char *folder = colon ? pk_tracepoint_folder() : NULL;
    if (!folder)
        return;
    PK_AUTO_FREE char *text =
        pk_read_text("%s/%.*s/%s/id", folder, (int)(colon - name), name, colon + 1);
    uint64_t id;
    if (text && pk_parse_number(text, &id))
        pk_push(&spec->encodings, pk_encoding_for_type(PERF_TYPE_TRACEPOINT, "tracepoint", id));
}

void pk_tracepoints_list(pk_events *events, const char *pattern, pk_catalogue *catalogue)
{
    const char *colon = strchr(pattern, ':');
    PK_AUTO_FREE char *folder = colon ? pk_tracepoint_folder() : NULL;
    if (!folder)
        return;
    PK_AUTO_FREE char *paths = pk_format("%.*s/%s/id", (int)(colon - pattern), pattern, colon + 1);
    PK_AUTO(globfree) glob_t found = pk_glob(folder, paths);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *rest = found.gl_pathv[i] + strlen(folder) + 1;
        const char *subsystem = strsep(&rest, "/");
        const char *name = pk_events_text(events, "%s:%s", subsystem, strsep(&rest, "/"));
        pk_push(catalogue, (pk_catalogue_entry){.name = name});
    }
}

char *pk_tracepoint_format(const char *folder, const char *name, uint64_t id)
{
    PK_AUTO_FREE char *system = pk_strdup(name);
    char *rest = system;
    strsep(&rest, ":");
    const char *event = strsep(&rest, ":");
    PK_AUTO_FREE char *format =
        folder && event ? pk_read_text("%s/%s/%s/format", folder, system, event) : NULL;
    PK_AUTO_FREE char *id_line = pk_format("\nID: %ju\n", (uintmax_t)id);
    return format && strstr(format, id_line) ? PK_TAKE(format) : NULL;
}
