#include "paths.h"

#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat status;
    return pk_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

void append_file_name(pk_scratch *path, const char *name)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *printable = pk_text_printable(name, &scratch);
    for (; *printable; printable++) {
        char next = strchr("/:\\ ", *printable) ? '-' : *printable;
        /* A file whose name begins with a hyphen is taken for an option. */
        pk_text_append(path, "%c", next == '-' && !path->count ? '_' : next);
    }
}

char *profile_path(const char *output, const char *binary, bool several_binaries, const char *event,
                   const char *suffix)
{
    pk_scratch path = {0};
    if (strcmp(output, "-") != 0 && is_folder(output)) {
        if (strcmp(output, ".") != 0)
            pk_text_append(&path, "%s%s", output, pk_ends_with(output, "/") ? "" : "/");
        append_file_name(&path, binary);
    } else if (several_binaries || event) {
        size_t stem =
            strlen(output) - (pk_ends_with(output, FDATA_SUFFIX) ? strlen(FDATA_SUFFIX) : 0);
        pk_text_append(&path, "%.*s%s", (int)stem, output, several_binaries ? "." : "");
        append_file_name(&path, several_binaries ? binary : "");
    } else {
        return pk_strdup(output);
    }
    if (event) {
        pk_text_append(&path, ".");
        append_file_name(&path, event);
    }
    pk_text_append(&path, "%s", suffix);
    return path.rows;
}

char *cache_collect_path(const char *folder, int32_t pid, time_t time, const char *event)
{
    char date[32];
    strftime(date, sizeof date, "%Y%m%d_%H%M%S", localtime_r(&time, &(struct tm){0}));
    pk_scratch path = {0};
    if (strcmp(folder, ".") != 0)
        pk_text_append(&path, "%s/", folder);
    pk_text_append(&path, "%d_%s_", pid, date);
    append_file_name(&path, strcmp(event, "l2i-access") == 0   ? "l2i_cache"
                            : strcmp(event, "l2i-refill") == 0 ? "l2i_cache_refill"
                                                               : event);
    pk_text_append(&path, ".txt");
    return path.rows;
}
