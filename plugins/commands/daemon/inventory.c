#include "inventory.h"

#include "base/status.h"
#include "base/system.h"
#include "base/text.h"
#include "files.h"

#include <fcntl.h>
#include <sys/stat.h>

#define ORDER_FILE ".profkit-order"
#define ORDER_DRAFT ORDER_FILE ".new"

/* The files of one round, which are neighbours. */
struct spooled_round {
    struct spooled_file *first;
    struct spooled_file *end;
    uint64_t bytes;
    bool is_due;
    bool is_stuck;
};

static void files_clear(spooled_files *files)
{
    PK_EACH (file, files)
        free(file->name);
    pk_vector_clear(files);
}

void inventory_deinit(struct inventory *self)
{
    files_clear(&self->files);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct spooled_file *)a)->name, ((const struct spooled_file *)b)->name);
}

static int by_stem(const void *a, const void *b)
{
    const char *name = ((const struct spooled_file *)a)->name;
    return strncmp(name, ((const struct spooled_file *)b)->name, spool_stem_length(name));
}

static int by_arrival(const void *a, const void *b)
{
    int order = PK_COMPARE(((const struct spooled_file *)a)->arrival,
                           ((const struct spooled_file *)b)->arrival);
    return order ? order : by_name(a, b);
}

static void sort(spooled_files *files, int (*compare)(const void *, const void *))
{
    if (files->count)
        qsort(files->rows, files->count, sizeof *files->rows, compare);
}

static const struct spooled_file *search(const spooled_files *files, const struct spooled_file *key,
                                         int (*compare)(const void *, const void *))
{
    return files->count ? bsearch(key, files->rows, files->count, sizeof *key, compare) : NULL;
}

static void load_order(struct inventory *self)
{
    PK_AUTO_CLOSE int fd = pk_open_regular(self->spool->lock, ORDER_FILE);
    PK_AUTO_FCLOSE FILE *file = fd < 0 ? NULL : fdopen(pk_take_fd(&fd), "r");
    for (char stem[256]; file && fscanf(file, "%255s", stem) == 1;)
        if (spool_stem_length(stem))
            pk_push(&self->files,
                    (struct spooled_file){.name = pk_strdup(stem), .arrival = ++self->arrivals});
}

static bool write_draft(const spooled_files *files, int folder)
{
    unlinkat(folder, ORDER_DRAFT, 0);
    int fd = openat(folder, ORDER_DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream)
        return false;
    PK_EACH (file, files)
        if (file == files->rows || file->arrival != file[-1].arrival)
            fprintf(stream, "%.*s\n", (int)spool_stem_length(file->name), file->name);
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

void inventory_save_order(const struct inventory *self)
{
    int folder = self->spool->lock;
    if (folder < 0)
        return;
    bool names_tell = true;
    for (uint32_t i = 1; i < self->files.count; i++)
        names_tell &= by_name(&self->files.rows[i - 1], &self->files.rows[i]) < 0;
    if (names_tell)
        unlinkat(folder, ORDER_FILE, 0);
    else if (!write_draft(&self->files, folder) ||
             renameat(folder, ORDER_DRAFT, folder, ORDER_FILE) != 0)
        pk_log(self->spool->host, PK_LOG_WARNING,
               "cannot write '%s/" ORDER_FILE
               "', so a later daemon may take new profiles for old: %s",
               self->spool->path, strerror(errno));
    unlinkat(folder, ORDER_DRAFT, 0);
}

bool inventory_check_folder(struct inventory *self)
{
    if (!pk_log_failure(self->spool->host, spool_ensure(self->spool)))
        return true;
    files_clear(&self->files);
    return false;
}

/* A round writes no links, FIFOs or devices, and an upload command must not follow or open one. */
static bool is_profile(const char *name, const char *path)
{
    struct stat status;
    return spool_stem_length(name) && lstat(path, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

pk_error *inventory_refresh(struct inventory *self, const char *latest)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts names = {0};
    pk_error *error = list_names(self->spool->path, &names, &arena);
    if (error)
        return error;
    if (!self->files.count)
        load_order(self);
    PK_AUTO(files_clear) spooled_files known = self->files;
    self->files = (spooled_files){0};
    sort(&known, by_name);
    uint64_t last_arrival = self->arrivals + names.count + 1;
    PK_EACH (name, &names) {
        PK_AUTO_FREE char *path = pk_format("%s/%s", self->spool->path, *name);
        if (!is_profile(*name, path))
            continue;
        const struct spooled_file key = {.name = (char *)*name};
        const struct spooled_file *same = search(&known, &key, by_name);
        const struct spooled_file *sibling = search(&known, &key, by_stem);
        if (!sibling)
            sibling = search(&self->files, &key, by_stem);
        struct spooled_file file = same ? *same : key;
        file.name = pk_strdup(*name);
        file.size = tree_size(path);
        if (sibling)
            file.arrival = sibling->arrival;
        else
            file.arrival =
                latest && pk_starts_with(*name, latest) ? last_arrival : ++self->arrivals;
        pk_push(&self->files, file);
    }
    self->arrivals = last_arrival;
    sort(&self->files, by_arrival);
    inventory_save_order(self);
    return NULL;
}

struct spooled_file *inventory_find(const struct inventory *self, const char *name)
{
    PK_EACH (file, &self->files)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

/* Begin with a zeroed round. */
static bool next_round(const spooled_files *files, struct spooled_round *round)
{
    struct spooled_file *first = round->end ? round->end : files->rows;
    if (!files->count || first == files->rows + files->count)
        return false;
    *round = (struct spooled_round){.first = first, .end = first};
    for (; round->end < files->rows + files->count && round->end->arrival == first->arrival;
         round->end++) {
        round->bytes += round->end->size;
        round->is_due |= round->end->is_due;
        round->is_stuck |= round->end->is_stuck;
    }
    return true;
}

/* What cannot be removed does not count: the others would have to go in its place. */
static bool counts(const struct inventory *self, const struct spooled_round *round, uint64_t spared)
{
    return round->first->arrival != spared && round->bytes <= self->bounds.bytes &&
           !round->is_stuck;
}

static struct amount measure(const struct inventory *self, uint64_t spared)
{
    struct amount amount = {0};
    for (struct spooled_round round = {0}; next_round(&self->files, &round);) {
        if (counts(self, &round, spared)) {
            amount.rounds++;
            amount.bytes += round.bytes;
        }
    }
    return amount;
}

void inventory_begin_allowance(struct inventory *self)
{
    self->allowance = measure(self, 0);
}

void inventory_end_allowance(struct inventory *self)
{
    self->allowance = (struct amount){0};
}

/* Logs the reason, if there is one, and leaves the row without a name for forget_removed. */
static void remove_file(const struct inventory *self, struct spooled_file *file, uint32_t level,
                        const char *reason)
{
    PK_AUTO_FREE char *path = pk_format("%s/%s", self->spool->path, file->name);
    int number = remove_tree(path);
    if (number && !file->is_stuck)
        pk_log(self->spool->host, PK_LOG_WARNING, "cannot remove '%s': %s", path, strerror(number));
    file->is_stuck = number;
    if (number)
        return;
    if (reason)
        pk_log(self->spool->host, level, "removed %s, %s%s", file->name, reason,
               self->is_uploaded ? "; it was never uploaded" : "");
    free(PK_TAKE(file->name));
}

static void forget_removed(spooled_files *files)
{
    uint32_t kept = 0;
    PK_EACH (file, files)
        if (file->name)
            files->rows[kept++] = *file;
    files->count = kept;
}

static void remove_round(const struct inventory *self, const struct spooled_round *round,
                         uint32_t level, const char *reason)
{
    for (struct spooled_file *file = round->first; file < round->end; file++)
        remove_file(self, file, level, reason);
}

static void remove_oversized(struct inventory *self, uint64_t spared)
{
    for (struct spooled_round round = {0}; next_round(&self->files, &round);) {
        bool awaits_upload = round.is_due && round.end == self->files.rows + self->files.count;
        if (round.bytes <= self->bounds.bytes || round.first->arrival == spared || awaits_upload)
            continue;
        PK_AUTO_FREE char *reason = pk_format(
            "since its round of %s is larger than the %s that the spool keeps; raise --keep-bytes",
            pk_byte_size(round.bytes).text, pk_byte_size(self->bounds.bytes).text);
        remove_round(self, &round, PK_LOG_WARNING, reason);
    }
    forget_removed(&self->files);
}

static void remove_oldest(struct inventory *self, uint64_t spared)
{
    struct amount amount = measure(self, spared);
    for (struct spooled_round round = {0}; next_round(&self->files, &round);) {
        bool too_many = amount.rounds > PK_MAX(self->bounds.rounds, self->allowance.rounds);
        if (!too_many && amount.bytes <= PK_MAX(self->bounds.bytes, self->allowance.bytes))
            break;
        if (round.first->arrival == spared || round.bytes > self->bounds.bytes)
            continue;
        if (counts(self, &round, spared)) {
            amount.rounds--;
            amount.bytes -= round.bytes;
        }
        PK_AUTO_FREE char *reason = pk_format("the oldest: the spool keeps at most %s%s",
                                              too_many ? pk_grouped(self->bounds.rounds).text
                                                       : pk_byte_size(self->bounds.bytes).text,
                                              too_many ? " profiles" : "");
        remove_round(self, &round, self->is_uploaded ? PK_LOG_WARNING : PK_LOG_HINT, reason);
    }
    forget_removed(&self->files);
}

void inventory_trim(struct inventory *self, const char *in_use)
{
    PK_EACH (file, &self->files)
        if (file->was_sent)
            remove_file(self, file, PK_LOG_HINT, NULL);
    forget_removed(&self->files);
    const struct spooled_file *file = in_use ? inventory_find(self, in_use) : NULL;
    uint64_t spared = file ? file->arrival : 0;
    remove_oversized(self, spared);
    remove_oldest(self, spared);
}
