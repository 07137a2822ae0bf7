/*
 * Preloaded into a launched command and its children. In Node.js it turns on V8's log of code, and
 * has that written to memory which profkit can read. In any other program it does nothing.
 *
 * NODE_OPTIONS cannot do this safely. The flags that it allows make V8 abort where /tmp is
 * read-only, and write a log to standard output where the working folder is.
 */
#include "protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define OPTIONAL __attribute__((weak, visibility("default")))

/* Only fopen64() below ever sees it. */
#define LOG_NAME "/dev/null/profkit"

/*
 * With the last two, each interpreted function has its own copy of the interpreter's entry, so that
 * a return address tells which it is; and code stays where it was logged.
 */
#define FLAGS                                                                              \
    "--log-code --log-source-position --no-logfile-per-isolate --logfile=" LOG_NAME " " \
    "--interpreted-frames-native-stack --no-compact-code-space"

OPTIONAL void node_module_register(void *module);
OPTIONAL const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv");
OPTIONAL void v8_set_flags(const char *flags) __asm__("_ZN2v82V818SetFlagsFromStringEPKc");

/* Copied at the start, because a script may change its environment. */
static struct sockaddr_un address;
static socklen_t address_size;

/* ---- Talking to profkit ---- */

/* The log holds the program's source, and once the run has ended anyone may take the name. */
static bool is_trusted(int line)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

/* It never waits. -1 if profkit is not there. */
static int call_profkit(void)
{
    int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (line < 0 ||
        (connect(line, (struct sockaddr *)&address, address_size) == 0 && is_trusted(line)))
        return line;
    close(line);
    return -1;
}

/* `log` may be -1. */
static bool greet(int log)
{
    int line = call_profkit();
    if (line < 0)
        return false;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    greeting hello = {.time = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec};
    memcpy(hello.version, v8_version(), strnlen(v8_version(), sizeof hello.version - 1));
    descriptor_message control = {.header = {.cmsg_len = CMSG_LEN(sizeof log),
                                             .cmsg_level = SOL_SOCKET,
                                             .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &log, sizeof log);
    struct msghdr message = {.msg_iov = &(struct iovec){&hello, sizeof hello},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = log < 0 ? 0 : sizeof control};
    bool is_sent = sendmsg(line, &message, MSG_NOSIGNAL) > 0;
    close(line);
    return is_sent;
}

/* ---- The log of each isolate ---- */

static int create_memory_file(void)
{
    return (int)syscall(SYS_memfd_create, "v8-log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

/* Without a file V8 would write to standard output. So if nobody reads, it gets one that is full. */
static FILE *open_log(const char *mode)
{
    int log = create_memory_file();
    if (log < 0)
        return NULL;
    if (flock(log, LOCK_EX) != 0 || !greet(log))
        syscall(SYS_fcntl, log, F_ADD_SEALS, F_SEAL_GROW);
    return fdopen(log, mode);
}

/* On a 64-bit system fopen() is the same function, which spares us dlsym(). */
EXPORTED FILE *fopen64(const char *restrict path, const char *restrict mode)
{
    return address_size && path && strcmp(path, LOG_NAME) == 0 ? open_log(mode) : fopen(path, mode);
}

/* ---- Whether to turn it on ---- */

static bool is_flag(const char *text, const char *name)
{
    for (; *name; text++, name++)
        if (*text != *name && (*text != '_' || *name != '-'))
            return false;
    return !*text || strchr("-_= \"", *text);
}

/* The user's own profile or log is left as it is, and a snapshot fits only the flags it was made with. */
static bool has_conflicting_flag(const char *text)
{
    static const char *const FLAG_NAMES[] = {
        "--perf-prof",  "--perf-basic-prof", "--prof",           "--cpu-prof",     "--log-all",
        "--log-code",   "--log-deopt",       "--log-ic",         "--log-maps",     "--logfile",
        "--log-timer",  "--log-function",    "--snapshot-blob",  "--build-snapshot",
        "--experimental-sea-config",         "--build-sea"};
    for (; text && (text = strstr(text, "--")); text++)
        for (size_t i = 0; i < sizeof FLAG_NAMES / sizeof *FLAG_NAMES; i++)
            if (is_flag(text, FLAG_NAMES[i]))
                return true;
    return false;
}

static bool is_plain_node(int count, char **arguments)
{
    /* Programs that embed it, such as Electron, set up V8 in their own ways. */
    const char *slash = count ? strrchr(arguments[0], '/') : NULL;
    if (!count || strncmp(slash ? slash + 1 : arguments[0], "node", strlen("node")) != 0)
        return false;
    for (int i = 1; i < count; i++)
        if (arguments[i][0] == '-' && has_conflicting_flag(arguments[i]))
            return false;
    return !has_conflicting_flag(getenv("NODE_OPTIONS"));
}

static bool is_known_version(void)
{
    unsigned major = 0;
    for (const char *digit = v8_version(); *digit >= '0' && *digit <= '9'; digit++)
        major = major * 10 + (unsigned)(*digit - '0');
    return major >= OLDEST_V8 && major <= NEWEST_V8;
}

static bool succeeds(int fd)
{
    return fd >= 0 && close(fd) == 0;
}

/* Only glibc gives a constructor its arguments, and only with it does V8 call fopen64(). */
OPTIONAL const char *gnu_get_libc_version(void);

/* V8 has no constructors of its own, so its flags can be set this early. */
__attribute__((constructor)) static void turn_on_log(int count, char **arguments)
{
    if (!node_module_register || !v8_version || !v8_set_flags || !gnu_get_libc_version)
        return;
    const char *name = getenv(SOCKET_VARIABLE);
    if (!name || !is_plain_node(count, arguments))
        return;
    int saved_errno = errno;
    address_size = socket_address(name, &address);
    if (!is_known_version())
        greet(-1);
    else if (succeeds(create_memory_file()) && succeeds(call_profkit()))
        v8_set_flags(FLAGS);
    errno = saved_errno;
}

/* Otherwise a child that was built with AddressSanitizer refuses to run beside any preload. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
