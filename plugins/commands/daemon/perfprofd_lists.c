#include "perfprofd_lists.h"

#include "base/text.h"
#include "files.h"

#include <inttypes.h>

#define PREFIX "perf.data.encoded."
#define DIGITS "0123456789"

enum {
    MOST_DIGITS = 9 /* an uploader reads a number into an int */
};

char *profile_path(const struct conf *conf, uint64_t number)
{
    return pk_format("%s/" PREFIX "%" PRIu64, conf->destination, number);
}

static bool parse_number(const char *text, size_t length, uint64_t *number)
{
    *number = strtoull(text, NULL, 10);
    return length && length <= MOST_DIGITS && strspn(text, DIGITS) == length;
}

static pk_error *remove_processed(const struct conf *conf, const pk_host *host,
                                  struct backlog *backlog)
{
    PK_AUTO_FREE char *path = pk_format("%s/perfprofd_processed.txt", conf->folder);
    PK_AUTO_FCLOSE FILE *list = fopen(path, "re");
    if (!list)
        return errno == ENOENT ? NULL : pk_fail_errno(errno, "cannot read %s", path);
    PK_AUTO_FREE char *line = NULL;
    size_t room = 0;
    size_t first_bad_line = 0;
    ssize_t size;
    for (size_t place = 1; (size = getline(&line, &room, list)) > 0; place++) {
        /* Read up to its zero byte, UTF-16's 12 would remove file 1. */
        if (strlen(line) < (size_t)size) {
            pk_log(host, PK_LOG_WARNING,
                   "%s:%zu: it has zero bytes, as UTF-16 does, so the rest is ignored; save it as "
                   "UTF-8",
                   path, place);
            break;
        }
        char *rest = line + pk_mark_length(line);
        for (const char *word; (word = strsep(&rest, " \t\r\n"));) {
            uint64_t number;
            if (!parse_number(word, strlen(word), &number)) {
                if (*word && !first_bad_line)
                    first_bad_line = place;
                continue;
            }
            backlog->next = PK_MAX(backlog->next, number + 1);
            PK_AUTO_FREE char *sent = profile_path(conf, number);
            if (unlink(sent) != 0 && errno != ENOENT)
                return pk_fail_errno(errno, "cannot remove %s", sent);
        }
    }
    if (first_bad_line)
        pk_log(
            host, PK_LOG_WARNING,
            "%s:%zu: a word that is not a file's number is ignored; write one number on each line",
            path, first_bad_line);
    return NULL;
}

static int ascending(const void *a, const void *b)
{
    return PK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The uploader never sees half a list. */
static pk_error *write_produced(const struct conf *conf, const pk_numbers *numbers)
{
    PK_AUTO_FREE char *path = pk_format("%s/perfprofd_produced.txt", conf->destination);
    PK_AUTO_FREE char *draft = pk_format("%s/.perfprofd_produced.txt", conf->destination);
    unlink(draft);
    PK_AUTO_FCLOSE FILE *list = fopen(draft, "wxe");
    if (!list)
        return pk_fail_errno(errno, "cannot write %s", path);
    PK_EACH (number, numbers)
        fprintf(list, "%" PRIu64 "\n", *number);
    if (fflush(list) != 0 || fsync(fileno(list)) != 0 || rename(draft, path) != 0)
        return pk_fail_errno(errno, "cannot write %s", path);
    return NULL;
}

pk_error *lists_update(const struct conf *conf, const pk_host *host, struct backlog *backlog)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    PK_AUTO_VECTOR pk_numbers numbers = {0};
    pk_error *error =
        remove_processed(conf, host, backlog) ?: list_names(conf->destination, &names, &arena);
    PK_EACH (name, &names) {
        uint64_t number;
        if (!pk_starts_with(*name, PREFIX) ||
            !parse_number(*name + strlen(PREFIX), strlen(*name) - strlen(PREFIX), &number))
            continue;
        pk_push(&numbers, number);
        backlog->next = PK_MAX(backlog->next, number + 1);
    }
    backlog->waiting = numbers.count;
    pk_sort(&numbers, ascending);
    return error ?: write_produced(conf, &numbers);
}
