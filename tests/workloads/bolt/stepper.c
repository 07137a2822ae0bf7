/*
 * Single-steps a command from the first time that it stops itself to the second. It prints the
 * command's /proc/PID/maps, an empty line, and the address of each instruction.
 * Usage: stepper COMMAND...
 */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* The signal that it stopped with next, or 0. */
static int resume(pid_t child, int how)
{
    int status;
    if (ptrace(how, child, NULL, NULL) != 0 || waitpid(child, &status, 0) < 0)
        return 0;
    return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

static void print_maps(pid_t child)
{
    char line[4096];
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE *maps = fopen(line, "r");
    while (maps && fgets(line, sizeof line, maps))
        fputs(line, stdout);
    if (maps)
        fclose(maps);
    puts("");
}

static void print_address(pid_t child)
{
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    printf("%llx\n", registers.rip);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[1], argv + 1);
        _exit(127);
    }
    if (waitpid(child, NULL, 0) < 0 || resume(child, PTRACE_CONT) != SIGSTOP)
        return 1;
    print_maps(child);
    int stopped_by;
    while ((stopped_by = resume(child, PTRACE_SINGLESTEP)) == SIGTRAP)
        print_address(child);
    kill(child, SIGKILL);
    return stopped_by != SIGSTOP;
}
