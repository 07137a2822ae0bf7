#include "control.h"

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum {
    POLL_MILLISECONDS = 5,
    ROUNDS = 4 /* a process that keeps forking cannot hold us for ever */
};

typedef struct request {
    uint32_t program;
    pid_t vgdb;
} request;

typedef enum presence {
    GONE,          /* a process that was killed logged nothing */
    NOT_LISTENING, /* it is still starting, or its id is another's by now */
    LISTENING
} presence;

/* One that listens has mapped a file of vgdb's from our folder. */
static presence presence_of(const simulation *run, const program *code)
{
    PK_AUTO_FREE char *maps = code->ended ? NULL : pk_read_text("/proc/%d/maps", code->pid);
    if (!maps || !*maps)
        return GONE;
    return strstr(maps, run->folder) ? LISTENING : NOT_LISTENING;
}

static pk_error *spawn_vgdb(const simulation *run, int32_t pid, instrumentation wanted, pid_t *vgdb)
{
    PK_AUTO_FREE char *prefix = pk_format("--vgdb-prefix=%s/vgdb", run->folder);
    PK_AUTO_FREE char *process = pk_format("--pid=%d", pid);
    bool on = wanted == INSTRUMENTATION_ON;
    char *arguments[] = {"vgdb",
                         prefix,
                         process,
                         "--wait=2",
                         "--max-invoke-ms=10",
                         "--cmd-time-out=20",
                         "-c",
                         "v.set log_output", /* or the dump would be announced to vgdb */
                         "-c",
                         on ? "zero" : "instrumentation off",
                         "-c",
                         on ? "instrumentation on" : "dump " AT_PAUSE,
                         NULL};

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    /* In a process group of its own, Ctrl-C does not reach it. */
    posix_spawnattr_t settings;
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &no_signals);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(vgdb, arguments[0], &files, &settings, arguments, environ);
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    return failure ? pk_fail_errno(failure, "cannot run vgdb, which comes with valgrind") : NULL;
}

/* The process logs while it obeys, and would block if nobody read. */
static pk_error *await_answer(simulation *run, request asked, instrumentation wanted)
{
    pk_error *error = NULL;
    int status = 0;
    for (pid_t ended = 0; !ended;) {
        ended = waitpid(asked.vgdb, &status, WNOHANG);
        if (!ended)
            poll(&(struct pollfd){.fd = run->log, .events = POLLIN}, 1, POLL_MILLISECONDS);
        if (!error)
            error = simulation_follow(run);
        /* vgdb would wait for its time limit. */
        if (!ended && presence_of(run, &run->programs.rows[asked.program]) != LISTENING)
            kill(asked.vgdb, SIGKILL);
    }
    program *code = &run->programs.rows[asked.program];
    code->state = wanted;
    if (status == 0 && wanted == INSTRUMENTATION_ON) {
        code->has_undumped_counts = !code->ended;
        code->inherits = false;
    } else if (status != 0 && presence_of(run, code) == LISTENING) {
        pk_log(run->host, PK_LOG_WARNING,
               "process %d did not answer vgdb, so its simulation was not switched %s in time",
               code->pid, wanted == INSTRUMENTATION_ON ? "on" : "off");
    }
    return error;
}

static pk_error *switch_once(simulation *run, instrumentation wanted, bool *all_switched)
{
    PK_AUTO_VECTOR PK_VECTOR(request) requests = {0};
    pk_error *error = simulation_follow(run);
    PK_EACH (code, &run->programs) {
        if (error || code->state == wanted)
            continue;
        presence found = presence_of(run, code);
        if (found == GONE)
            code->state = wanted;
        if (found != LISTENING)
            continue;
        request asked = {.program = (uint32_t)(code - run->programs.rows)};
        error = spawn_vgdb(run, code->pid, wanted, &asked.vgdb);
        if (!error)
            pk_push(&requests, asked);
        code->state = INSTRUMENTATION_UNKNOWN;
    }
    PK_EACH (asked, &requests) {
        pk_error *failure = await_answer(run, *asked, wanted);
        if (error)
            pk_error_destroy(failure);
        else
            error = failure;
    }
    *all_switched = !requests.count;
    return error;
}

pk_error *control_switch(simulation *run, instrumentation wanted)
{
    pk_error *error = NULL;
    bool all_switched = false;
    for (int round = 0; !error && !all_switched && round < ROUNDS; round++)
        error = switch_once(run, wanted, &all_switched);
    return error;
}
