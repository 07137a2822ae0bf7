#include "cli/dispatch.h"
#include "live/launch.h"
#include "live/signals.h"
#include "run/run.h"
#include "support/cleanup.h"
#include "support/mapped_files.h"

#include <fcntl.h>

/* Through a link that has another tool's name, profkit is that tool's command. */
static char **words_of(int argc, char **argv)
{
    const char *name = argc ? pk_base_name(argv[0]) : "";
    if (strcmp(name, "hiperf") != 0 && strcmp(name, "cache_collect") != 0)
        return argv + PK_MIN(argc, 1);
    argv[0] = *name == 'h' ? "hiperf" : "cache-collect";
    return argv;
}

int main(int argc, char **argv)
{
    /* Otherwise the first files to be opened would stand in for closed standard streams. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return EXIT_FAILED;
    signals_install();
    mapped_files_guard();
    launch_init();
    atexit(cleanup_run);
    int status = dispatch(words_of(argc, argv));
    if (fflush(stdout) != 0 && errno != EPIPE && !status)
        return exit_status_of(pk_fail_errno(errno, "cannot write to standard output"));
    return status;
}
