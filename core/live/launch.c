#include "live/launch.h"

#include "base/proc.h"
#include "live/signals.h"
#include "support/log.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};
enum {
    WAIT_STEP_MILLISECONDS = 20
};

/* A program that has had Ctrl-C from the terminal gets this long to act on it. */
#define INTERRUPT_GRACE (500 * PK_MILLISECOND)
/* Runtimes write their maps of JIT code as they shut down. */
#define TERMINATE_GRACE (5 * PK_SECOND)

static struct rlimit inherited_descriptors;
static struct rlimit inherited_locked_memory; /* collectors raise it for their rings */

void launch_init(void)
{
    getrlimit(RLIMIT_MEMLOCK, &inherited_locked_memory);
    getrlimit(RLIMIT_NOFILE, &inherited_descriptors);
    /* Each event takes a descriptor for each thread and CPU. */
    rlim_t most = inherited_descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

void launch_restore(void)
{
    signals_restore();
    setrlimit(RLIMIT_NOFILE, &inherited_descriptors);
    setrlimit(RLIMIT_MEMLOCK, &inherited_locked_memory);
}

static _Noreturn void be_held(int line, char *const *arguments, bool output_to_stderr)
{
    launch_restore();
    if (output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    /* If profkit dies or gives up, the line closes and the command never runs. */
    char go;
    if (read(line, &go, 1) == 1) {
        execvp(arguments[0], arguments);
        int number = errno;
        send(line, &number, sizeof number, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_FOUND);
}

pk_error *launch_hold(struct launch *launch, pk_array command, bool output_to_stderr)
{
    PK_AUTO_FREE const char **arguments = pk_allocate(command.count + 1, sizeof *arguments);
    for (uint32_t i = 0; i < command.count; i++)
        arguments[i] = pk_array_text(command, i);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pk_fail_errno(errno, "cannot launch %s", arguments[0]);
    PK_AUTO_CLOSE int ours = ends[0];
    PK_AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return pk_fail_errno(errno, "cannot launch %s", arguments[0]);
    if (pid == 0) {
        close(ours);
        be_held(theirs, (char *const *)arguments, output_to_stderr);
    }
    *launch = (struct launch){.pid = pid, .line = pk_take_fd(&ours)};
    return NULL;
}

static bool reap(struct launch *launch, int options)
{
    /* It only looks at first: the stops of a command that a collector traces are not ours. */
    siginfo_t event = {.si_code = CLD_TRAPPED};
    while (launch->pid && event.si_code == CLD_TRAPPED)
        if (waitid(P_PID, (id_t)launch->pid, &event, WEXITED | WNOWAIT | options) != 0)
            event = (siginfo_t){.si_code = CLD_EXITED};
        else if (options && (!event.si_pid || event.si_code == CLD_TRAPPED))
            return false;
    if (launch->pid && waitpid(launch->pid, NULL, 0) > 0)
        launch->status = event.si_status + (event.si_code == CLD_EXITED ? 0 : STATUS_SIGNALLED);
    launch->pid = 0;
    return true;
}

bool launch_has_ended(struct launch *launch)
{
    return reap(launch, WNOHANG);
}

static pk_error *fail_to_exec(struct launch *launch, const char *program, int number)
{
    launch->could_not_exec = true;
    launch->status = number == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    if (number == ENOENT && !strchr(program, '/'))
        return pk_fail("%s: command not found%s", program,
                       access(program, X_OK) == 0 ? "; put ./ before a program in this folder"
                                                  : "");
    return pk_fail_errno(number, "cannot run %s", program);
}

pk_error *launch_check(struct launch *launch, const char *program)
{
    if (strchr(program, '/'))
        return access(program, X_OK) == 0 ? NULL : fail_to_exec(launch, program, errno);
    PK_AUTO_FREE char *path = pk_find_on_path(program, F_OK);
    return path ? NULL : fail_to_exec(launch, program, ENOENT);
}

pk_error *launch_release(struct launch *launch, const char *program)
{
    PK_AUTO_CLOSE int line = pk_take_fd(&launch->line);
    int number;
    /* A successful exec closes the line. */
    if (send(line, "", 1, MSG_NOSIGNAL) != 1 || read(line, &number, sizeof number) <= 0)
        return NULL;
    reap(launch, 0);
    return fail_to_exec(launch, program, number);
}

static bool any_alive(const pk_ids *family)
{
    PK_EACH (pid, family)
        if (pk_proc_is_alive(*pid, true))
            return true;
    return false;
}

/* Another Ctrl-C cuts the wait short. */
static bool ends_within(const pk_ids *family, uint64_t grace)
{
    int requests = signals_stop_requests();
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + grace;
    while (any_alive(family)) {
        if (pk_now(CLOCK_MONOTONIC) > deadline || signals_stop_requests() != requests)
            return false;
        signals_wait(WAIT_STEP_MILLISECONDS);
    }
    return true;
}

static void signal_family(pk_ids *family, int number)
{
    pk_proc_add_descendants(family);
    PK_EACH (pid, family) {
        if (pk_proc_is_alive(*pid, true)) {
            kill(*pid, number);
            kill(*pid, SIGCONT);
        }
    }
}

bool launch_end(struct launch *launch)
{
    if (launch->line >= 0) {
        close(pk_take_fd(&launch->line));
        reap(launch, 0);
    }
    if (launch_has_ended(launch))
        return false;
    PK_AUTO_VECTOR pk_ids family = {0};
    pk_push(&family, launch->pid);
    if (signals_interrupted() && ends_within(&family, INTERRUPT_GRACE)) {
        reap(launch, 0);
        return false;
    }
    signal_family(&family, SIGTERM);
    if (!ends_within(&family, TERMINATE_GRACE)) {
        log_write(PK_LOG_HINT, "the command did not end on SIGTERM, and was killed");
        signal_family(&family, SIGKILL);
    }
    reap(launch, 0);
    launch->status = 0;
    return true;
}
