#include "log_keeper.h"

#include "events/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    /* A process closes the log when it calls exec, and Valgrind then opens it again. */
    EXEC_MILLISECONDS = 2000,
    STEP_MILLISECONDS = 50,
    READ_SIZE = 1 << 16
};

void remove_folder(const char *folder)
{
    PK_AUTO(globfree) glob_t files = pk_glob(folder, "*");
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    rmdir(folder);
}

static int open_log(const char *folder)
{
    PK_AUTO_FREE char *path = pk_format("%s/" LOG_NAME, folder);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* False if it is empty and has no writer. */
static bool discard_log(int log)
{
    char text[READ_SIZE];
    ssize_t got;
    while ((got = read(log, text, sizeof text)) > 0)
        continue;
    return got < 0 && errno == EAGAIN;
}

bool log_has_writers(const char *folder)
{
    PK_AUTO_CLOSE int log = open_log(folder);
    return discard_log(log);
}

/* It must hold nothing of profkit's: a pipe that it kept open would never end for its reader. */
static void detach(int lifeline)
{
    setsid();
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    if (chdir("/") != 0)
        _exit(EXIT_FAILURE);
}

static _Noreturn void keep(const char *folder, int lifeline)
{
    detach(lifeline);
    int log = open_log(folder);
    poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
    for (int idle = 0; idle < EXEC_MILLISECONDS && access(folder, F_OK) == 0;) {
        bool has_writers = discard_log(log);
        idle = has_writers ? 0 : idle + STEP_MILLISECONDS;
        poll(&(struct pollfd){.fd = log, .events = POLLIN}, has_writers,
             has_writers ? EXEC_MILLISECONDS : STEP_MILLISECONDS);
    }
    remove_folder(folder);
    _exit(EXIT_SUCCESS);
}

pk_error *log_keeper_start(const char *folder, int *lifeline)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return pk_fail_errno(errno, "cannot make a pipe");
    PK_AUTO_CLOSE int theirs = ends[0];
    *lifeline = ends[1];
    /* Forked twice, so that it is not a child that profkit has to wait for. */
    pid_t child = fork();
    if (child == 0 && (child = fork()) != 0)
        _exit(child < 0);
    if (child == 0)
        keep(folder, theirs);
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        return pk_fail("cannot start a process (see `ulimit -u`)");
    return NULL;
}
