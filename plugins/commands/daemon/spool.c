#include "spool.h"

#include "base/system.h"
#include "base/text.h"
#include "files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define WORKSPACE_PREFIX ".unfinished-"
#define FINISHED_PREFIX ".finished-"
#define TIME_FORM "00000000T000000.000Z-"
enum {
    RANDOM_DIGITS = 12,
    LONGEST_HOST = 40,
    LOCK_TRIES = 100,
    LOCK_RETRY_MICROSECONDS = 10000
};

size_t spool_stem_length(const char *name)
{
    const char *next = name;
    for (const char *form = TIME_FORM; *form; form++, next++)
        if (*form == '0' ? !isdigit((unsigned char)*next) : *next != *form)
            return 0;
    next += strcspn(next, "-");
    if (*next != '-' || strspn(next + 1, "0123456789abcdef") != RANDOM_DIGITS)
        return 0;
    return (size_t)(next + 1 + RANDOM_DIGITS - name);
}

char *spool_new_stem(void)
{
    uint64_t now = pk_now(CLOCK_REALTIME);
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%Y%m%dT%H%M%S",
             gmtime_r(&(time_t){(time_t)(now / PK_SECOND)}, &parts));
    struct utsname machine = {0};
    uname(&machine);
    for (char *next = machine.nodename; *next; next++)
        if (!isalnum((unsigned char)*next))
            *next = '_';
    uint64_t random = now;
    if (getrandom(&random, sizeof random, 0) < 0)
        random ^= (uint64_t)getpid() << 24;
    return pk_format("%s.%03" PRIu64 "Z-%.*s-%0*" PRIx64, date, now / PK_MILLISECOND % 1000,
                     LONGEST_HOST, machine.nodename, RANDOM_DIGITS,
                     random & ((UINT64_C(1) << 4 * RANDOM_DIGITS) - 1));
}

char *spool_workspace(const struct spool *spool, const char *stem)
{
    return pk_format("%s/" WORKSPACE_PREFIX "%s", spool->path, stem);
}

/* The stem in the name of a round's hidden folder, or NULL for any other name. */
static const char *stem_after(const char *prefix, const char *name)
{
    if (!pk_starts_with(name, prefix))
        return NULL;
    const char *stem = name + strlen(prefix);
    return *stem && !stem[spool_stem_length(stem)] ? stem : NULL;
}

static pk_error *remove_unfinished(const struct spool *spool)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    pk_error *error = list_names(spool->path, &names, &arena);
    PK_EACH (name, &names) {
        if (!stem_after(WORKSPACE_PREFIX, *name))
            continue;
        PK_AUTO_FREE char *unfinished = pk_format("%s/%s", spool->path, *name);
        int number = remove_tree(unfinished);
        if (number)
            pk_log(spool->host, PK_LOG_WARNING, "cannot remove '%s': %s", unfinished,
                   strerror(number));
        else
            pk_log(spool->host, PK_LOG_HINT, "removed %s, which an earlier daemon left unfinished",
                   *name);
    }
    return error;
}

/* A daemon that is killed just after a fork leaves its lock with that child for a moment. */
static bool take_lock(int folder)
{
    for (int tries = 1; flock(folder, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return false;
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    return true;
}

static pk_error *take_folder(struct spool *spool)
{
    const char *path = spool->path;
    PK_AUTO_FREE char *inside = pk_format("%s/", path);
    pk_error *error = pk_make_folders(inside, spool->mode);
    if (error)
        return error;
    PK_AUTO_CLOSE int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || access(path, W_OK) != 0)
        return pk_fail_usage(NULL, "cannot use '%s' as the spool: %s", path, strerror(errno));
    if (!take_lock(lock))
        return errno == EWOULDBLOCK
                   ? pk_fail("another daemon is using the spool '%s'; stop it, or choose another",
                             path)
                   : pk_fail_errno(errno, "cannot lock the spool '%s'", path);
    spool->lock = pk_take_fd(&lock);
    return remove_unfinished(spool);
}

pk_error *spool_open(struct spool *spool, const pk_host *host, const char *path)
{
    *spool = (struct spool){.host = host, .path = path, .lock = -1, .mode = ACCESSPERMS};
    return take_folder(spool);
}

void spool_close(struct spool *spool)
{
    if (spool->lock >= 0)
        close(pk_take_fd(&spool->lock));
}

pk_error *spool_ensure(struct spool *spool)
{
    struct stat held;
    struct stat named;
    if (spool->lock >= 0 && fstat(spool->lock, &held) == 0) {
        if (stat(spool->path, &named) == 0 && named.st_dev == held.st_dev &&
            named.st_ino == held.st_ino)
            return NULL;
        /* A private spool stays private. */
        spool->mode = held.st_mode & ACCESSPERMS;
        pk_log(spool->host, PK_LOG_WARNING,
               "the spool '%s' was removed or replaced; opening it anew", spool->path);
    }
    spool_close(spool);
    return take_folder(spool);
}

static char *finished_folder(const struct spool *spool, const char *stem)
{
    return pk_format("%s/" FINISHED_PREFIX "%s", spool->path, stem);
}

pk_error *spool_commit(const struct spool *spool, const char *stem)
{
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    PK_AUTO_FREE char *finished = finished_folder(spool, stem);
    if (rmdir(workspace) == 0)
        return pk_fail("no exporter wrote a file");
    int number = sync_tree(workspace);
    if (!number)
        number = rename(workspace, finished) == 0 ? sync_file(spool->path) : errno;
    return number ? pk_fail_errno(number, "cannot write in '%s'", spool->path) : NULL;
}

bool spool_is_committed(const struct spool *spool, const char *stem)
{
    PK_AUTO_FREE char *finished = finished_folder(spool, stem);
    return access(finished, F_OK) == 0;
}

/* An exporter that names its own files may choose a name that another's output has. */
static char *unused_path(const struct spool *spool, const char *stem, const char *name)
{
    char *path = pk_starts_with(name, stem) ? pk_format("%s/%s", spool->path, name)
                                            : pk_format("%s/%s-%s", spool->path, stem, name);
    struct stat status;
    for (int copy = 2; lstat(path, &status) == 0; copy++) {
        free(path);
        path = pk_format("%s/%s-%d-%s", spool->path, stem, copy, name);
    }
    return path;
}

static pk_error *publish_round(const struct spool *spool, const char *stem)
{
    PK_AUTO_FREE char *finished = finished_folder(spool, stem);
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    pk_error *error = list_names(finished, &names, &arena);
    PK_EACH (name, &names) {
        PK_AUTO_FREE char *from = pk_format("%s/%s", finished, *name);
        PK_AUTO_FREE char *to = unused_path(spool, stem, *name);
        if (rename(from, to) != 0)
            return pk_fail_errno(errno, "cannot move '%s' into the spool, and will try again",
                                 from);
        pk_log(spool->host, PK_LOG_HINT, "spooled %s (%s)", pk_base_name(to),
               pk_byte_size(tree_size(to)).text);
    }
    rmdir(finished);
    return error;
}

pk_error *spool_publish(const struct spool *spool)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    pk_error *first = list_names(spool->path, &names, &arena);
    PK_EACH (name, &names) {
        const char *stem = stem_after(FINISHED_PREFIX, *name);
        pk_error *error = stem ? publish_round(spool, stem) : NULL;
        if (first)
            pk_error_destroy(error);
        else
            first = error;
    }
    return first;
}
