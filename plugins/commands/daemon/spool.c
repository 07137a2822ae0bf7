#include "spool.h"

#include "base/system.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define WORKSPACE_PREFIX ".unfinished-"
#define TIME_FORM "00000000T000000.000Z-"
enum {
    RANDOM_DIGITS = 12,
    LONGEST_HOST = 40
};

/* Returns the bytes in a file or folder. */
static uint64_t walk(const char *path, bool removing)
{
    uint64_t size = 0;
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F)
            size += (uint64_t)entry->fts_statp->st_size;
        if (removing && entry->fts_info != FTS_D)
            remove(entry->fts_path);
    }
    if (tree)
        fts_close(tree);
    return size;
}

void remove_tree(const char *path)
{
    walk(path, true);
}

/* 0 if the name does not begin with a stem. */
static size_t stem_length(const char *name)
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

/* The names in a folder, sorted. They live in the arena. */
static void list_names(const char *path, pk_texts *names, pk_arena *arena)
{
    PK_AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            pk_push(names, pk_arena_text(arena, name, strlen(name)));
        free(entries[i]);
    }
}

static pk_error *make_folders(const char *path)
{
    PK_AUTO_FREE char *folder = pk_format("%s/", path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
            return pk_fail_errno(errno, "cannot make the folder '%s'", folder);
        *slash = '/';
    }
    return NULL;
}

pk_error *spool_open(struct spool *spool, const pk_host *host, const char *path)
{
    *spool = (struct spool){.host = host, .path = pk_strdup(path), .lock = -1};
    pk_error *error = make_folders(path);
    if (error)
        return error;
    spool->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->lock < 0 || access(path, W_OK) != 0)
        return pk_fail_usage(NULL, "cannot use '%s' as the spool: %s", path, strerror(errno));
    if (flock(spool->lock, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? pk_fail("another daemon is using the spool '%s'; stop it, or choose another",
                             path)
                   : pk_fail_errno(errno, "cannot lock the spool '%s'", path);

    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    list_names(path, &names, &arena);
    PK_EACH (name, &names) {
        if (!pk_starts_with(*name, WORKSPACE_PREFIX))
            continue;
        PK_AUTO_FREE char *unfinished = pk_format("%s/%s", path, *name);
        remove_tree(unfinished);
        pk_log(spool->host, PK_LOG_HINT, "removed %s, which an earlier daemon left unfinished",
               *name);
    }
    return NULL;
}

void spool_close(struct spool *spool)
{
    if (spool->lock >= 0)
        close(spool->lock);
    free(spool->path);
}

static bool make_durable(const char *path)
{
    PK_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

pk_error *spool_publish(const struct spool *spool, const char *stem)
{
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    list_names(workspace, &names, &arena);
    PK_EACH (name, &names) {
        PK_AUTO_FREE char *from = pk_format("%s/%s", workspace, *name);
        PK_AUTO_FREE char *to = pk_starts_with(*name, stem)
                                    ? pk_format("%s/%s", spool->path, *name)
                                    : pk_format("%s/%s-%s", spool->path, stem, *name);
        if (!make_durable(from) || rename(from, to) != 0)
            return pk_fail_errno(errno, "cannot write '%s'", to);
        pk_log(spool->host, PK_LOG_HINT, "spooled %s (%s)", pk_base_name(to),
               pk_byte_size(walk(to, false)).text);
    }
    rmdir(workspace);
    return make_durable(spool->path) ? NULL
                                     : pk_fail_errno(errno, "cannot write '%s'", spool->path);
}

void spool_list(const struct spool *spool, spooled_files *files)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    list_names(spool->path, &names, &arena);
    PK_EACH (name, &names) {
        if (!stem_length(*name))
            continue;
        char *path = pk_format("%s/%s", spool->path, *name);
        pk_push(files, (struct spooled_file){path, pk_base_name(path), stem_length(*name),
                                             walk(path, false)});
    }
}

void spooled_files_clear(spooled_files *files)
{
    PK_EACH (file, files)
        free(file->path);
    pk_vector_clear(files);
}

static bool begins_round(const spooled_files *files, const struct spooled_file *file)
{
    return file == files->rows || strncmp(file->name, file[-1].name, file->stem_length) != 0;
}

void spool_trim(const struct spool *spool, uint64_t most_rounds, uint64_t most_bytes)
{
    PK_AUTO(spooled_files_clear) spooled_files files = {0};
    spool_list(spool, &files);
    uint64_t rounds = 0;
    uint64_t bytes = 0;
    PK_EACH (file, &files) {
        rounds += begins_round(&files, file);
        bytes += file->size;
    }
    bool too_many = false;
    PK_EACH (file, &files) {
        if (begins_round(&files, file)) {
            too_many = rounds-- > most_rounds;
            if (!too_many && bytes <= most_bytes)
                return;
        }
        remove_tree(file->path);
        bytes -= file->size;
        pk_log(spool->host, PK_LOG_HINT, "removed %s, the oldest: the spool keeps at most %s%s",
               file->name, too_many ? pk_grouped(most_rounds).text : pk_byte_size(most_bytes).text,
               too_many ? " profiles" : "");
    }
}
