#include "upload.h"

#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/wait.h>

#define PLACEHOLDER "{}"
#define TERMINATE_GRACE (5 * PK_SECOND)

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

/* The command leads a process group, so that its children can be ended with it. */
static pk_error *launch(const struct daemon *daemon, char *const *words, pid_t *pid)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return pk_fail_errno(errno, "cannot launch %s", words[0]);
    PK_AUTO_CLOSE int ours = ends[0];
    PK_AUTO_CLOSE int theirs = ends[1];
    if ((*pid = fork()) < 0)
        return pk_fail_errno(errno, "cannot launch %s", words[0]);
    int number;
    if (*pid == 0) {
        setpgid(0, 0);
        daemon->invocation->restore();
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(words[0], words);
        number = errno;
        _exit(write(theirs, &number, sizeof number) < 0);
    }
    /* A successful exec closes the pipe. */
    close(pk_take_fd(&theirs));
    if (read(ours, &number, sizeof number) <= 0)
        return NULL;
    waitpid(*pid, NULL, 0);
    if (number == ENOENT && !strchr(words[0], '/'))
        return pk_fail("%s: command not found%s", words[0],
                       access(words[0], X_OK) == 0 ? "; put ./ before a program in this folder"
                                                   : "");
    return pk_fail_errno(number, "cannot run %s", words[0]);
}

/* Another request to stop cuts the wait short. */
static bool ends_within(struct daemon *daemon, pid_t pid, uint64_t limit, int *status)
{
    uint32_t requests = daemon->signals.stop_requests;
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + limit;
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (daemon->signals.stop_requests != requests || pk_now(CLOCK_MONOTONIC) >= deadline)
            return false;
        signals_wait_until(&daemon->signals, deadline);
    }
    return true;
}

/* Sets `*hopeless` if the next file would fare no better. */
static pk_error *run_command(struct daemon *daemon, pk_array command, const char *path,
                             uint64_t time_limit, bool *hopeless)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts words = {0};
    split_command(command, &words, &arena);
    *hopeless = true;
    if (!words.count)
        return pk_fail("the command is empty");
    put_in_path(&words, path, &arena);

    pk_push(&words, NULL);

    pid_t pid = 0;
    pk_error *error = launch(daemon, (char *const *)words.rows, &pid);
    if (error)
        return error;
    uint32_t requests = daemon->signals.stop_requests;
    int status = 0;
    if (!ends_within(daemon, pid, time_limit, &status)) {
        bool stopped = daemon->signals.stop_requests != requests;
        kill(-pid, SIGTERM);
        ends_within(daemon, pid, TERMINATE_GRACE, &status);
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return stopped ? pk_fail("it was stopped with the daemon")
                       : pk_fail("it took longer than %s", pk_duration((double)time_limit).text);
    }
    *hopeless = false;
    status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return status ? pk_fail("%s exited with status %d", words.rows[0], status) : NULL;
}

void upload_spool(struct daemon *daemon, pk_array command, uint64_t time_limit)
{
    PK_AUTO(spooled_files_clear) spooled_files files = {0};
    spool_list(&daemon->spool, &files);
    bool hopeless = false;
    for (uint32_t i = 0; i < files.count && !hopeless; i++) {
        const struct spooled_file *file = &files.rows[i];
        /* Absolute, so that no command takes it for a flag or a host. */
        PK_AUTO_FREE char *path = realpath(file->path, NULL);
        pk_error *error =
            run_command(daemon, command, path ? path : file->path, time_limit, &hopeless);
        if (error) {
            pk_log(daemon->host, PK_LOG_WARNING,
                   "the upload of %s failed, and will be tried again: %s", file->name,
                   error->message);
            pk_error_destroy(error);
        } else {
            remove_tree(file->path);
            pk_log(daemon->host, PK_LOG_HINT, "uploaded %s", file->name);
        }
    }
}
