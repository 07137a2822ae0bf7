#include "daemon/upload.h"

#include "base/system.h"
#include "base/text.h"
#include "live/launch.h"
#include "support/log.h"
#include "live/signals.h"

#define PLACEHOLDER "{}"
enum {
    WAIT_STEP_MILLISECONDS = 200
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

/* Sets `*hopeless` if the next file would fare no better. */
static pk_error *run_command(pk_array command, const char *path, uint64_t time_limit,
                             bool *hopeless)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts words = {0};
    split_command(command, &words, &arena);
    *hopeless = true;
    if (!words.count)
        return pk_fail("the command is empty");
    put_in_path(&words, path, &arena);

    struct launch launch = LAUNCH_NONE;
    pk_error *error = launch_hold(&launch, PK_ARRAY_OF(&words), true);
    if (error || (error = launch_release(&launch, words.rows[0])))
        return error;
    int requests = signals_stop_requests();
    for (uint64_t deadline = pk_now(CLOCK_MONOTONIC) + time_limit; !launch_has_ended(&launch);) {
        bool stopped = signals_stop_requests() != requests;
        if (stopped || pk_now(CLOCK_MONOTONIC) > deadline) {
            launch_end(&launch);
            return stopped
                       ? pk_fail("it was stopped with the daemon")
                       : pk_fail("it took longer than %s", pk_duration((double)time_limit).text);
        }
        signals_wait(WAIT_STEP_MILLISECONDS);
    }
    *hopeless = false;
    return launch.status ? pk_fail("%s exited with status %d", words.rows[0], launch.status) : NULL;
}

void upload_spool(const struct spool *spool, pk_array command, uint64_t time_limit)
{
    PK_AUTO(spooled_files_clear) spooled_files files = {0};
    spool_list(spool, &files);
    bool hopeless = false;
    for (uint32_t i = 0; i < files.count && !hopeless; i++) {
        const struct spooled_file *file = &files.rows[i];
        /* Absolute, so that no command takes it for a flag or a host. */
        PK_AUTO_FREE char *path = realpath(file->path, NULL);
        pk_error *error = run_command(command, path ? path : file->path, time_limit, &hopeless);
        if (error) {
            log_write(PK_LOG_WARNING, "the upload of %s failed, and will be tried again: %s",
                      file->name, error->message);
            pk_error_destroy(error);
        } else {
            remove_tree(file->path);
            log_write(PK_LOG_HINT, "uploaded %s", file->name);
        }
    }
}
