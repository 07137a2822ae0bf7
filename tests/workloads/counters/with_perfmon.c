/* Runs a command as the user nobody, with CAP_PERFMON alone. Usage: with_perfmon COMMAND... */
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

int main(int argc, char **argv)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    __u32 mask = CAP_TO_MASK(CAP_PERFMON);
    sets[CAP_TO_INDEX(CAP_PERFMON)] = (struct __user_cap_data_struct){mask, mask, mask};
    if (argc > 1 && prctl(PR_SET_KEEPCAPS, 1) == 0 && setuid(NOBODY) == 0 &&
        syscall(SYS_capset, &header, sets) == 0 &&
        prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0) == 0)
        execvp(argv[1], argv + 1);
    return 1;
}
