#include "ptrace/call_rules.h"

#include "base/text.h"
#include "sampler/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#if defined(__x86_64__)
#define X86_ONLY(number) number
#else
#define X86_ONLY(number) NONE
#endif

#define EPOLL_LINK "anon_inode:[eventpoll]"
#define MOST_IN_ONE_CALL UINT64_C(0x7ffff000)

enum {
    NONE = -1,
    FUTEX_WAITV = 449,
    MEMORY_DEVICES = 1 /* the major number of /dev/zero and /dev/urandom */
};

enum kind {
    RESTARTED,  /* by the kernel, with the time that is left */
    EPOLL,      /* EINTR; its timeout is in milliseconds */
    TIMED,      /* EINTR; its timeout is a pointer */
    REPEATABLE, /* EINTR, or a part of its work */
    READS,      /* these three give EINTR on a socket that has a timeout */
    RECEIVES,
    ACCEPTS,
    WRITES, /* these three, and some reads, give a short count */
    SENDS,
    FILLS
};

enum data {
    NO_DATA,
    BUFFER,  /* an address and a size, after the descriptor */
    VECTOR,  /* likewise, of iovecs */
    MESSAGE, /* a msghdr */
    FILE_PART
};

static const struct rule {
    int number;
    int number_32; /* in 32-bit x86 */
    enum kind kind;
    int argument; /* the timeout, or the MSG_ flags */
    enum data data;
} RULES[] = {
    {SYS_restart_syscall, 0, RESTARTED, 0, NO_DATA},
    {SYS_futex, 240, RESTARTED, 0, NO_DATA},
    {NONE, 422, RESTARTED, 0, NO_DATA}, /* futex_time64 */
    {FUTEX_WAITV, FUTEX_WAITV, RESTARTED, 0, NO_DATA},
    {SYS_nanosleep, 162, RESTARTED, 0, NO_DATA},
    {SYS_clock_nanosleep, 267, RESTARTED, 0, NO_DATA},
    {NONE, 407, RESTARTED, 0, NO_DATA}, /* clock_nanosleep_time64 */
    {X86_ONLY(SYS_poll), 168, RESTARTED, 0, NO_DATA},
    {X86_ONLY(SYS_select), 142, RESTARTED, 0, NO_DATA},
    {X86_ONLY(SYS_pause), 29, RESTARTED, 0, NO_DATA},
    {SYS_ppoll, 309, RESTARTED, 0, NO_DATA},
    {SYS_pselect6, 308, RESTARTED, 0, NO_DATA},
    {SYS_wait4, 114, RESTARTED, 0, NO_DATA},
    {SYS_waitid, 284, RESTARTED, 0, NO_DATA},
    {SYS_rt_sigsuspend, 179, RESTARTED, 0, NO_DATA},
    {SYS_flock, 143, RESTARTED, 0, NO_DATA},
    {SYS_fcntl, 221, RESTARTED, 0, NO_DATA},
    {SYS_msgsnd, 400, RESTARTED, 0, NO_DATA},
    {SYS_msgrcv, 401, RESTARTED, 0, NO_DATA},
    {SYS_mq_timedsend, 279, RESTARTED, 0, NO_DATA},
    {SYS_mq_timedreceive, 280, RESTARTED, 0, NO_DATA},

    {X86_ONLY(SYS_epoll_wait), 256, EPOLL, 3, NO_DATA},
    {SYS_epoll_pwait, 319, EPOLL, 3, NO_DATA},
    {SYS_epoll_pwait2, 441, TIMED, 3, NO_DATA},
    {SYS_rt_sigtimedwait, 177, TIMED, 2, NO_DATA},
    {NONE, 421, TIMED, 2, NO_DATA}, /* rt_sigtimedwait_time64 */
    {SYS_semtimedop, 420, TIMED, 3, NO_DATA},
    {SYS_semop, NONE, REPEATABLE, 0, NO_DATA},
    {NONE, 117, REPEATABLE, 0, NO_DATA}, /* ipc */
    {NONE, 102, REPEATABLE, 0, NO_DATA}, /* socketcall */
    {SYS_io_getevents, 247, REPEATABLE, 0, NO_DATA},
    {SYS_io_uring_enter, 426, REPEATABLE, 0, NO_DATA},
    {SYS_splice, 313, REPEATABLE, 0, NO_DATA},
    {SYS_preadv2, 378, REPEATABLE, 0, NO_DATA},
    {SYS_pwritev2, 379, REPEATABLE, 0, NO_DATA},

    {SYS_read, 3, READS, 0, BUFFER},
    {SYS_readv, 145, READS, 0, VECTOR},
    {SYS_recvfrom, 371, RECEIVES, 3, BUFFER},
    {SYS_recvmsg, 372, RECEIVES, 2, NO_DATA},
    {SYS_accept, NONE, ACCEPTS, 0, NO_DATA},
    {SYS_accept4, 364, ACCEPTS, 0, NO_DATA},
    {SYS_write, 4, WRITES, 0, BUFFER},
    {SYS_writev, 146, WRITES, 0, VECTOR},
    {SYS_sendfile, 239, WRITES, 0, FILE_PART},
    {SYS_sendto, 369, SENDS, 3, BUFFER},
    {SYS_sendmsg, 370, SENDS, 2, MESSAGE},
    {SYS_sendmmsg, 345, SENDS, 3, NO_DATA},
    {SYS_recvmmsg, 337, SENDS, 3, NO_DATA},
    {SYS_connect, 362, SENDS, 0, NO_DATA},
    {SYS_getrandom, 355, FILLS, 0, BUFFER},
};

static const struct rule *rule_of(int64_t number, bool is_32_bit)
{
    for (size_t i = 0; number >= 0 && i < PK_COUNT_OF(RULES); i++)
        if ((is_32_bit ? X86_ONLY(RULES[i].number_32) : RULES[i].number) == number)
            return &RULES[i];
    return NULL;
}

/* ---- The file behind a call's first argument ---- */

struct file {
    char path[64];
    int fd;
    struct stat status; /* all 0 if there is none */
};

static struct file file_of(const pk_task *task, const pk_syscall *call)
{
    struct file file = {.fd = (int)call->arguments[0]};
    snprintf(file.path, sizeof file.path, "/proc/%d/fd/%d", task->tid, file.fd);
    /* It must not wait for a file server, which may be the very thread that we hold. */
    struct statx status;
    if (statx(AT_FDCWD, file.path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) == 0)
        file.status = (struct stat){.st_mode = status.stx_mode,
                                    .st_ino = status.stx_ino,
                                    .st_rdev = makedev(status.stx_rdev_major, 0)};
    return file;
}

static bool links_to(const struct file *file, const char *prefix)
{
    char link[32] = "";
    return readlink(file->path, link, sizeof link - 1) > 0 && pk_starts_with(link, prefix);
}

static bool blocks(const pk_task *task, const struct file *file)
{
    static const char key[] = "\nflags:";
    PK_AUTO_FREE char *info = pk_read_text("/proc/%d/fdinfo/%d", task->tid, file->fd);
    const char *flags = info ? strstr(info, key) : NULL;
    return flags && !(strtoul(flags + strlen(key), NULL, 8) & O_NONBLOCK);
}

static bool is_stream_socket(const struct file *file)
{
    char protocol[32] = "";
    getxattr(file->path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return pk_starts_with(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0;
}

/* A socket takes on the network class of whoever is handed it. */
static bool has_our_network_class(const pk_task *task)
{
    PK_AUTO_FREE char *theirs = pk_read_text("/proc/%d/cgroup", task->tid);
    PK_AUTO_FREE char *ours = pk_read_text("/proc/self/cgroup");
    return !theirs || !strstr(theirs, ":net_") || pk_same_text(theirs, ours);
}

/* False if that cannot be found out, as in a default container. */
static bool waits_plainly(const pk_task *task, const struct file *file)
{
    if (!has_our_network_class(task))
        return false;
    PK_AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, task->pid, 0);
    PK_AUTO_CLOSE int socket = (int)syscall(SYS_pidfd_getfd, process, file->fd, 0);
    struct timeval timeout;
    int least;
    return getsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, &(socklen_t){sizeof timeout}) ==
               0 &&
           getsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &least, &(socklen_t){sizeof least}) == 0 &&
           !timeout.tv_sec && !timeout.tv_usec && least <= 1;
}

/* ---- Stopping and restarting ---- */

static bool may_stop_reader(const pk_task *task, const pk_syscall *call)
{
    struct file file = file_of(task, call);
    if (S_ISSOCK(file.status.st_mode))
        return waits_plainly(task, &file);
    return S_ISFIFO(file.status.st_mode) || links_to(&file, "anon_inode:") ||
           links_to(&file, "/dev/pts/");
}

bool pk_may_stop_in(const pk_task *task, const pk_syscall *call)
{
    const struct rule *rule = rule_of(call->number, call->is_32_bit);
    if (!rule)
        return false;
    uint64_t argument = call->arguments[rule->argument];
    switch (rule->kind) {
    case RESTARTED:
        return true;
    /* With no timeout to begin anew, our own restart is as good as the kernel's. */
    case EPOLL:
        return (int32_t)argument < 0;
    case TIMED:
        return !argument;
    case RECEIVES:
        return !(argument & MSG_WAITALL) && may_stop_reader(task, call);
    case READS:
    case ACCEPTS:
        return may_stop_reader(task, call);
    case WRITES:
        return rule->data == BUFFER && call->arguments[2] <= PIPE_BUF &&
               S_ISFIFO(file_of(task, call).status.st_mode);
    default:
        return false;
    }
}

void pk_complete_call(const pk_task *task, pk_syscall *call, const pk_syscall *seen)
{
    const struct rule *rule = rule_of(call->number, call->is_32_bit);
    if (!call->lacks_first || !rule)
        return;
    if (seen->number == call->number && memcmp(call->arguments + 1, seen->arguments + 1,
                                               sizeof call->arguments - sizeof(uint64_t)) == 0) {
        *call = *seen;
        return;
    }
    PK_AUTO_VECTOR pk_ids descriptors = {0};
    if (rule->kind == EPOLL)
        pk_list_ids(&descriptors, "/proc/%d/fd", task->tid);
    uint32_t found = 0;
    PK_EACH (fd, &descriptors) {
        struct file file = file_of(task, &(pk_syscall){.arguments = {(uint64_t)*fd}});
        if (links_to(&file, EPOLL_LINK) && found++ == 0)
            call->arguments[0] = (uint64_t)*fd;
    }
    call->lacks_first = found != 1;
}

/* On arm64 the first argument is not quite certain, so it must be of the kind that fits. */
bool pk_may_restart(const pk_task *task, const pk_syscall *call)
{
    const struct rule *rule = rule_of(call->number, call->is_32_bit);
    if (!rule || rule->kind == RESTARTED)
        return false;
    if (rule->kind == TIMED || rule->kind == REPEATABLE)
        return true;
    struct file file = file_of(task, call);
    return rule->kind == EPOLL ? links_to(&file, EPOLL_LINK) : S_ISSOCK(file.status.st_mode);
}

/* ---- Short counts ---- */

static uint64_t word_at(const pk_task *task, const pk_syscall *call, uint64_t array, uint64_t index)
{
    uint64_t word = 0;
    size_t size = call->is_32_bit ? sizeof(uint32_t) : sizeof word;
    pk_read_memory(task->tid, array + index * size, &word, size);
    return word;
}

struct piece {
    uint64_t address;
    uint64_t size;
};

static struct piece rest_of_buffer(uint64_t address, uint64_t size, uint64_t done)
{
    return (struct piece){address + done, size > done ? size - done : 0};
}

static struct piece rest_of_vector(const pk_task *task, const pk_syscall *call, uint64_t vector,
                                   uint64_t count, uint64_t done)
{
    for (uint64_t i = 0; i < PK_MIN(count, IOV_MAX); i++) {
        uint64_t size = word_at(task, call, vector, 2 * i + 1);
        if (done < size)
            return rest_of_buffer(word_at(task, call, vector, 2 * i), size, done);
        done -= size;
    }
    return (struct piece){0};
}

static struct piece next_piece(const pk_task *task, const pk_syscall *call, const struct rule *rule,
                               uint64_t done)
{
    const uint64_t *arguments = call->arguments;
    switch (rule->data) {
    case BUFFER:
        return rule->kind == FILLS ? rest_of_buffer(arguments[0], arguments[1], done)
                                   : rest_of_buffer(arguments[1], arguments[2], done);
    case VECTOR:
        return rest_of_vector(task, call, arguments[1], arguments[2], done);
    case MESSAGE:
        return rest_of_vector(task, call, word_at(task, call, arguments[1], 2),
                              word_at(task, call, arguments[1], 3), done);
    case FILE_PART:
        return rest_of_buffer(0, arguments[3], done);
    default:
        return (struct piece){0};
    }
}

/* Whether nothing but a signal, an error or the end of the data ends the call early. */
static bool moves_all(const pk_task *task, const pk_syscall *call, const struct rule *rule)
{
    if (rule->kind == FILLS)
        return true;
    struct file file = file_of(task, call);
    mode_t mode = file.status.st_mode;
    uint64_t flags = call->arguments[rule->argument];
    switch (rule->kind) {
    case READS:
        return S_ISCHR(mode) && major(file.status.st_rdev) == MEMORY_DEVICES &&
               !links_to(&file, "/dev/kmsg");
    case RECEIVES:
        return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL &&
               is_stream_socket(&file) && blocks(task, &file);
    case SENDS:
        return !(flags & (MSG_DONTWAIT | MSG_ZEROCOPY | MSG_FASTOPEN)) && S_ISSOCK(mode) &&
               blocks(task, &file);
    default:
        if (rule->data == FILE_PART)
            return S_ISREG(mode) || (S_ISSOCK(mode) && blocks(task, &file));
        return (S_ISFIFO(mode) || S_ISSOCK(mode) || links_to(&file, "/dev/pts/") ||
                links_to(&file, "/dev/tty")) &&
               blocks(task, &file);
    }
}

bool pk_may_be_cut_short(const pk_task *task, const pk_syscall *call, int64_t result)
{
    const struct rule *rule = rule_of(call->number, call->is_32_bit);
    if (!rule || result == -EINTR)
        return rule != NULL;
    return rule->kind != READS &&
           (rule->kind != RECEIVES || call->arguments[rule->argument] & MSG_WAITALL) &&
           next_piece(task, call, rule, (uint64_t)result).size;
}

static int64_t number_for(const pk_syscall *call, int number)
{
    return call->is_32_bit ? rule_of(number, false)->number_32 : number;
}

bool pk_rest_of_call(const pk_task *task, const pk_syscall *call, uint64_t done, pk_syscall *rest)
{
    const struct rule *rule = rule_of(call->number, call->is_32_bit);
    if (!rule || done >= MOST_IN_ONE_CALL)
        return false;
    struct piece piece = next_piece(task, call, rule, done);
    if (!piece.size || !moves_all(task, call, rule))
        return false;
    piece.size = PK_MIN(piece.size, MOST_IN_ONE_CALL - done);
    *rest = *call;
    if (rule->data == FILE_PART) {
        rest->arguments[3] = piece.size;
        return true;
    }
    uint64_t *buffer = &rest->arguments[rule->kind == FILLS ? 0 : 1];
    buffer[0] = piece.address;
    buffer[1] = piece.size;
    /* The program's iovecs are not ours to change, so each goes in a call of its own. */
    if (rule->data == VECTOR)
        rest->number = number_for(call, rule->kind == READS ? SYS_read : SYS_write);
    if (rule->data == MESSAGE) {
        rest->number = number_for(call, SYS_sendto);
        rest->arguments[3] = call->arguments[rule->argument];
        rest->arguments[4] = rest->arguments[5] = 0;
    }
    return true;
}
