#include "upload.h"

#include "base/status.h"
#include "base/system.h"
#include "base/text.h"
#include "perf_data/recognize.h"
#include "schedule.h"
#include "signals.h"

#include <sys/wait.h>

#define PLACEHOLDER "{}"
enum {
    /* So many in a row, and the fault is taken to be the server's, not the files'. */
    MOST_FAULTS = 3,
    STATUS_SIGNALLED = 128
};

struct order {
    const struct uploader *uploader;
    const char *path;
    char *const *words;
};

static void split_command(pk_array command, pk_texts *words, pk_arena *arena)
{
    PK_EACH_ROW (const char *, text, command) {
        char *rest = pk_arena_text(arena, *text, strlen(*text));
        bool whole = command.count > 1 || access(rest, X_OK) == 0;
        for (const char *word; (word = strsep(&rest, whole ? "" : " "));)
            if (*word || whole)
                pk_push(words, word);
    }
}

static void put_in_path(pk_texts *words, const char *path, pk_arena *arena)
{
    bool placed = false;
    PK_EACH (word, words) {
        const char *hole = strstr(*word, PLACEHOLDER);
        if (!hole)
            continue;
        PK_AUTO_FREE char *filled =
            pk_format("%.*s%s%s", (int)(hole - *word), *word, path, hole + strlen(PLACEHOLDER));
        *word = pk_arena_text(arena, filled, strlen(filled));
        placed = true;
    }
    if (!placed)
        pk_push(words, path);
}

static int work(const void *context, struct job_result *result)
{
    const struct order *order = context;
    const struct uploader *self = order->uploader;
    self->invocation->restore();
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (self->pushing.url)
        return pushing_run(&self->pushing, self->invocation, order->path);
    execvp(order->words[0], order->words);
    result->exec_error = errno;
    _exit(PK_STATUS_FAILED);
}

static pk_error *start(struct uploader *self, const struct spooled_file *file)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts words = {0};
    split_command(self->command, &words, &arena);
    if (!words.count)
        return pk_fail("the command is empty");
    struct spool *spool = self->inventory->spool;
    /* Absolute, so that no command takes it for a flag or a host. */
    PK_AUTO_FREE char *folder = realpath(spool->path, NULL);
    PK_AUTO_FREE char *path = pk_format("%s/%s", folder ? folder : spool->path, file->name);
    put_in_path(&words, path, &arena);
    pk_push(&words, NULL);
    struct order order = {self, path, (char *const *)words.rows};
    pk_error *error = job_start(
        &self->job, &(struct job_plan){.work = work, .context = &order, .lock = spool->lock});
    if (error)
        return error;
    self->program = pk_strdup(self->pushing.url ? "push" : words.rows[0]);
    self->name = pk_strdup(file->name);
    self->ending = UPLOAD_NOT_ENDED;
    self->deadline = PK_MIN(time_after(pk_now(CLOCK_MONOTONIC), self->limit), self->stop_time);
    return NULL;
}

static void end_upload(struct uploader *self, enum upload_ending ending)
{
    if (self->ending != UPLOAD_NOT_ENDED && ending != UPLOAD_STOPPED)
        return;
    self->ending = ending;
    self->deadline = UINT64_MAX;
    job_end(&self->job);
}

static pk_error *explain(const struct uploader *self, const struct job_result *result)
{
    /* Ctrl-C reaches the command directly, and it may then exit with 0 without having finished. */
    if (self->ending == UPLOAD_STOPPED)
        return pk_fail("it was stopped with the daemon");
    if (result->was_ended && self->ending == UPLOAD_GAVE_WAY)
        return pk_fail("it gave way to a new file");
    if (result->was_ended)
        return pk_fail("it took longer than %s", pk_duration((double)self->limit).text);
    if (result->exec_error == ENOENT && !strchr(self->program, '/'))
        return pk_fail("%s: command not found%s", self->program,
                       access(self->program, X_OK) == 0 ? "; put ./ before a program in this folder"
                                                        : "");
    if (result->exec_error)
        return pk_fail_errno(result->exec_error, "cannot run %s", self->program);
    int status = WIFSIGNALED(result->status) ? STATUS_SIGNALLED + WTERMSIG(result->status)
                                             : WEXITSTATUS(result->status);
    return status ? pk_fail("%s exited with status %d", self->program, status) : NULL;
}

static void warn(const struct uploader *self, const char *name, pk_error *error)
{
    pk_log(self->inventory->spool->host, PK_LOG_WARNING,
           "the upload of %s failed, and will be tried again: %s", name, error->message);
    pk_error_destroy(error);
}

/* Until the next round has ended. */
static void give_up(const struct uploader *self)
{
    PK_EACH (file, &self->inventory->files)
        file->is_due = false;
}

static void conclude(struct uploader *self, const struct job_result *result)
{
    PK_AUTO_FREE char *name = PK_TAKE(self->name);
    struct spooled_file *file = inventory_find(self->inventory, name);
    pk_error *error = explain(self, result);
    free(PK_TAKE(self->program));
    bool timed_out = result->was_ended && self->ending == UPLOAD_TIMED_OUT;
    self->timeouts = timed_out ? self->timeouts + 1 : 0;
    self->failures = error ? self->failures + 1 : 0;
    if (file) {
        file->last_try = pk_now(CLOCK_MONOTONIC);
        file->is_due = error && self->ending == UPLOAD_GAVE_WAY;
        file->has_timed_out |= timed_out;
        file->was_sent = !error;
    }
    if (error)
        warn(self, name, error);
    else
        pk_log(self->inventory->spool->host, PK_LOG_HINT, "uploaded %s", name);
    if (timed_out)
        inventory_end_allowance(self->inventory);
    uint32_t faults = self->pushing.url ? self->failures : self->timeouts;
    if (result->exec_error || faults >= MOST_FAULTS || self->ending == UPLOAD_STOPPED)
        give_up(self);
}

/*
 * The file that has waited longest for a try, so none starves. After a timeout it is the newest of
 * equals, which gets past any number of old files that hang.
 */
static struct spooled_file *choose(const struct uploader *self)
{
    struct spooled_file *best = NULL;
    PK_EACH (file, &self->inventory->files)
        if (file->is_due && (!best || file->last_try < best->last_try ||
                             (self->timeouts && file->last_try == best->last_try)))
            best = file;
    return best;
}

static void start_next(struct uploader *self)
{
    const struct spooled_file *file = choose(self);
    pk_error *error = file ? start(self, file) : NULL;
    if (error) {
        warn(self, file->name, error);
        give_up(self);
    }
}

/* Trims first, or a file that always hangs would always be the one that is spared. */
static void go_on(struct uploader *self)
{
    inventory_trim(self->inventory, self->name);
    if (!self->name)
        start_next(self);
    if (!self->name) {
        inventory_end_allowance(self->inventory);
        inventory_trim(self->inventory, NULL);
    }
}

static bool can_send(const struct uploader *self, const struct spooled_file *file)
{
    PK_AUTO_FREE char *path = pk_format("%s/%s", self->inventory->spool->path, file->name);
    return !self->pushing.url || pk_perf_holds_recording(path);
}

void uploader_after_round(struct uploader *self)
{
    bool wanted = self->command.count && pk_now(CLOCK_MONOTONIC) < self->stop_time;
    bool any_new = false;
    self->failures = 0;
    PK_EACH (file, &self->inventory->files) {
        file->is_due = wanted && !file->was_sent && can_send(self, file);
        any_new |= file->is_due && !file->last_try;
    }
    if (self->name) {
        const struct spooled_file *current = inventory_find(self->inventory, self->name);
        if (any_new && current && current->has_timed_out)
            end_upload(self, UPLOAD_GAVE_WAY);
    } else if (wanted) {
        inventory_begin_allowance(self->inventory);
    }
    go_on(self);
}

void uploader_stop(struct uploader *self)
{
    self->stop_time = 0;
    if (self->name)
        end_upload(self, UPLOAD_STOPPED);
}

void uploader_poll(struct uploader *self)
{
    struct job_result result;
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (!job_reap(&self->job, &result)) {
        if (self->name && now >= self->deadline)
            end_upload(self, now >= self->stop_time ? UPLOAD_STOPPED : UPLOAD_TIMED_OUT);
        return;
    }
    if (signals_stop_is_pending())
        self->ending = UPLOAD_STOPPED;
    conclude(self, &result);
    if (inventory_check_folder(self->inventory))
        go_on(self);
}
