/*
 * Preloaded into a launched command and its children. In Node.js it turns on V8's log of code, and
 * has that written to memory which profkit can read. In any other program it does nothing.
 *
 * NODE_OPTIONS cannot do this safely. The flags that it allows make V8 abort where /tmp is
 * read-only, and write a log to standard output where the working folder is.
 */
#include "protocol.h"

#include <dlfcn.h>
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

/* Only open_file() below ever sees it. */
#define LOG_NAME "/dev/null/profkit"

/*
 * With the first two, each interpreted function has its own copy of the interpreter's entry, so
 * that a return address tells which it is; and code stays where it was logged. V8 ignores all that
 * follows a flag that it does not know, so the log's name comes before what turns it on.
 */
#define FLAGS(more)                                                                       \
    "--interpreted-frames-native-stack --no-compact-code-space --no-logfile-per-isolate " \
    "--logfile=" LOG_NAME " --log-code " more

OPTIONAL void node_module_register(void *module);
OPTIONAL const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv");
OPTIONAL void v8_set_flags(const char *flags) __asm__("_ZN2v82V818SetFlagsFromStringEPKc");

/* Before glibc 2.34, only a program that links libdl has dlsym(). */
#pragma weak dlsym
typedef FILE *opener(const char *path, const char *mode);
OPTIONAL opener glibc_fopen __asm__("_IO_fopen");

/* Copied at the start, because a script may change its environment. */
static struct sockaddr_un address;
static socklen_t address_size;
static bool is_logging;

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

/* Without a file V8 would write to standard output. So if nobody reads, it gets one that is full.
 */
static FILE *open_log(const char *mode)
{
    int log = (int)syscall(SYS_memfd_create, "v8-log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (log < 0)
        return NULL;
    if (!is_logging || flock(log, LOCK_EX) != 0 || !greet(log))
        syscall(SYS_fcntl, log, F_ADD_SEALS, F_SEAL_GROW);
    return fdopen(log, mode);
}

static FILE *open_file(const char *function, opener **next, const char *path, const char *mode)
{
    if (address_size && path && strcmp(path, LOG_NAME) == 0)
        return open_log(mode);
    opener *found = __atomic_load_n(next, __ATOMIC_RELAXED);
    if (!found) {
        found = dlsym ? (opener *)dlsym(RTLD_NEXT, function) : NULL;
        __atomic_store_n(next, found = found ?: glibc_fopen, __ATOMIC_RELAXED);
    }
    return found(path, mode);
}

/* Which of the two V8 calls depends on how it was built. */
EXPORTED opener our_fopen __asm__("fopen");
EXPORTED opener our_fopen64 __asm__("fopen64");

FILE *our_fopen(const char *restrict path, const char *restrict mode)
{
    static opener *next;
    return open_file("fopen", &next, path, mode);
}

FILE *our_fopen64(const char *restrict path, const char *restrict mode)
{
    static opener *next;
    return open_file("fopen64", &next, path, mode);
}

/* ---- Whether to turn it on ---- */

static bool is_flag(const char *text, const char *name)
{
    for (; *name; text++, name++)
        if (*text != *name && (*text != '_' || *name != '-'))
            return false;
    return !*text || strchr("-_= \"", *text);
}

/*
 * The user's own profile or log is left as it is, a snapshot fits only the flags that it was made
 * with, and without a JIT compiler there is no code to log.
 */
static bool has_conflicting_flag(const char *text)
{
    static const char *const FLAG_NAMES[] = {
        "--perf-prof",     "--perf-basic-prof", "--prof",
        "--cpu-prof",      "--log-all",         "--log-code",
        "--log-deopt",     "--log-ic",          "--log-maps",
        "--logfile",       "--log-timer",       "--log-function",
        "--snapshot-blob", "--build-snapshot",  "--experimental-sea-config",
        "--build-sea",     "--jitless"};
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

static unsigned major_version(void)
{
    unsigned major = 0;
    for (const char *digit = v8_version(); *digit >= '0' && *digit <= '9'; digit++)
        major = major * 10 + (unsigned)(*digit - '0');
    return major;
}

static const char *flags_for(unsigned major)
{
    if (major == 10)
        return FLAGS("--log-source-code");
    /* There the middle tier does not log what it has inlined, so its callees would vanish. */
    if (major == 12 || major == 13)
        return FLAGS("--log-source-position --no-maglev-inlining");
    return FLAGS("--log-source-position");
}

/* Another preload may come between V8 and the functions above. */
static bool opens_log(const char *function)
{
    opener *first = (opener *)dlsym(RTLD_DEFAULT, function);
    FILE *log = first ? first(LOG_NAME, "w+") : NULL;
    return log && fclose(log) == 0;
}

static bool profkit_answers(void)
{
    int line = call_profkit();
    return line >= 0 && close(line) == 0;
}

/* Only glibc gives a constructor its arguments. */
OPTIONAL const char *gnu_get_libc_version(void);

/* V8 has no constructors of its own, so its flags can be set this early. */
__attribute__((constructor)) static void turn_on_log(int count, char **arguments)
{
    if (!node_module_register || !v8_version || !v8_set_flags || !gnu_get_libc_version || !dlsym)
        return;
    const char *name = getenv(SOCKET_VARIABLE);
    if (!name || !is_plain_node(count, arguments))
        return;
    int saved_errno = errno;
    address_size = socket_address(name, &address);
    unsigned major = major_version();
    if (major < OLDEST_V8 || major > NEWEST_V8)
        greet(-1);
    else
        is_logging = opens_log("fopen") && opens_log("fopen64") && profkit_answers();
    if (is_logging)
        v8_set_flags(flags_for(major));
    errno = saved_errno;
}

/* Otherwise a child that was built with AddressSanitizer refuses to run beside any preload. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
