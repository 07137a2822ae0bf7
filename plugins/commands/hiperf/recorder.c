#include "recorder.h"

#include "base/system.h"

#include <fcntl.h>
#include <profkit/client.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    POLL_MICROSECONDS = 5000
};

pk_error *recorder_folder(char **folder)
{
    *folder = pk_format("%s/profkit-hiperf-%u", pk_temporary_folder(), geteuid());
    struct stat status;
    if ((mkdir(*folder, S_IRWXU) != 0 && errno != EEXIST) || lstat(*folder, &status) != 0)
        return pk_fail_errno(errno, "cannot make the folder '%s'", *folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
        return pk_fail("'%s' is not a folder of yours alone; remove it, or set TMPDIR", *folder);
    return NULL;
}

static int32_t run(const struct recorder *recorder, const pk_invocation *invocation,
                   const pk_texts *words)
{
    pk_close_at_exit_(&recorder->private[0]);
    pk_close_at_exit_(&recorder->private[1]);
    if (recorder->log >= 0) {
        PK_AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (setsid() < 0 || nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
            dup2(recorder->log, STDOUT_FILENO) < 0 || dup2(recorder->log, STDERR_FILENO) < 0)
            return 1;
    }
    const char *head[] = {words->rows[0], "--paused", "--control", recorder->socket};
    PK_AUTO_VECTOR pk_texts all = {0};
    pk_append(&all, head, PK_COUNT_OF(head));
    pk_append(&all, words->rows + 1, words->count - 1);
    return invocation->run(PK_ARRAY_OF(&all));
}

bool recorder_has_ended(struct recorder *recorder, bool wait)
{
    int status;
    if (recorder->pid && waitpid(recorder->pid, &status, wait ? 0 : WNOHANG) == recorder->pid) {
        recorder->pid = 0;
        recorder->status = pk_shell_status(status);
    }
    return !recorder->pid;
}

pk_error *recorder_start(struct recorder *recorder, const pk_invocation *invocation,
                         const pk_texts *words)
{
    fflush(stdout);
    if ((recorder->pid = fork()) < 0)
        return pk_fail_errno(errno, "cannot start a process");
    if (recorder->pid == 0)
        exit(run(recorder, invocation, words));
    for (pk_error *silence; !recorder_has_ended(recorder, false) &&
                            (silence = pk_control(recorder->socket, "status", NULL));) {
        pk_error_destroy(silence);
        usleep(POLL_MICROSECONDS);
    }
    return NULL;
}

pk_error *recorder_output(const char *socket, const char *path)
{
    PK_AUTO_FREE char *saved = NULL;
    PK_AUTO_FREE char *old = pk_format("%s.old", path);
    pk_error *error = pk_control_output(socket, &saved);
    struct stat status;
    if (error)
        return error;
    bool is_taken = lstat(path, &status) == 0;
    if (is_taken && !S_ISREG(status.st_mode))
        return pk_fail("saved %s, but '%s' is no plain file, and stays as it is", saved, path);
    if ((is_taken && rename(path, old) != 0) || rename(saved, path) != 0)
        return pk_fail_errno(errno, "saved %s, but cannot name it '%s'", saved, path);
    return NULL;
}
