#include "inbox.h"

#include "base/system.h"
#include "protocol.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>

/* A process may end without a sample. Its log is kept until none can be on its way. */
#define PATIENCE (10 * PK_SECOND)
/* Anyone on the machine can call. */
#define WAITING_LIMIT 1024

pk_error *inbox_open(const pk_host *host, inbox **opened)
{
    PK_AUTO_FREE inbox *self = PK_NEW(inbox);
    uint64_t random;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = pk_now(CLOCK_MONOTONIC);
    snprintf(self->name, sizeof self->name, "profkit-node-%016" PRIx64, random);
    struct sockaddr_un address;
    socklen_t size = socket_address(self->name, &address);
    PK_AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return pk_fail_errno(errno, "cannot make a socket for V8's logs");
    self->host = host;
    self->listener = pk_take_fd(&listener);
    *opened = PK_TAKE(self);
    return NULL;
}

/* Reopened, it does not share the writer's lock. Only a file in memory is sure never to block. */
static int reopen(int sent)
{
    if (fcntl(sent, F_GET_SEALS) < 0)
        return -1;
    PK_AUTO_FREE char *path = pk_format("/proc/self/fd/%d", sent);
    int wanted = fcntl(sent, F_GETFL) & O_ACCMODE;
    return wanted == O_RDWR ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
}

static void add_log(inbox *self, int caller, int sent, uint64_t began)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        self->logs.count == WAITING_LIMIT)
        return;
    int fd = reopen(sent);
    if (fd < 0)
        return;
    /* In a time namespace, its clock may be ahead. */
    pk_push(&self->logs, log_create(fd, peer.pid, PK_MIN(began, pk_now(CLOCK_MONOTONIC))));
    if (!self->has_announced)
        pk_log(self->host, PK_LOG_NOTICE,
               "Node.js runs with V8's log of code, turned on through LD_PRELOAD; its NODE_OPTIONS "
               "are kept, and no file is written. --no-runtimes leaves it alone");
    self->has_announced = true;
}

static void refuse(inbox *self, greeting *hello)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    hello->version[sizeof hello->version - 1] = '\0';
    if (!self->has_refused)
        pk_log(self->host, PK_LOG_NOTICE,
               "a Node.js with V8 %s has only native frames: the known versions of V8 are %d to %d",
               pk_text_printable(hello->version, &scratch), OLDEST_V8, NEWEST_V8);
    self->has_refused = true;
}

/* False if the caller has neither spoken nor hung up. */
static bool hear(inbox *self, int caller)
{
    greeting hello;
    descriptor_message control = {0};
    /* With room for just one descriptor, the kernel closes any others. */
    struct msghdr message = {.msg_iov = &(struct iovec){&hello, sizeof hello},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t got = recvmsg(caller, &message, MSG_CMSG_CLOEXEC);
    if (got < 0)
        return errno != EAGAIN;
    PK_AUTO_CLOSE int sent = -1;
    if (control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN(sizeof sent))
        memcpy(&sent, CMSG_DATA(&control.header), sizeof sent);
    if (got == sizeof hello && sent >= 0)
        add_log(self, caller, sent, hello.time);
    else if (got == sizeof hello && !(message.msg_flags & MSG_CTRUNC))
        refuse(self, &hello);
    return true;
}

static void drop_unwanted_logs(inbox *self)
{
    uint32_t left = 0;
    PK_EACH (log, &self->logs) {
        if (self->checked_at > (*log)->began + PATIENCE && log_is_closed(*log))
            log_destroy(*log);
        else
            self->logs.rows[left++] = *log;
    }
    self->logs.count = left;
}

void inbox_check(inbox *self)
{
    uint64_t before = self->checked_at;
    self->checked_at = pk_now(CLOCK_MONOTONIC);
    if (before / PK_SECOND != self->checked_at / PK_SECOND)
        drop_unwanted_logs(self);
    for (int caller;
         self->callers.count < WAITING_LIMIT &&
         (caller = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        pk_push(&self->callers, caller);
    uint32_t left = 0;
    PK_EACH (caller, &self->callers) {
        if (hear(self, *caller))
            close(*caller);
        else
            self->callers.rows[left++] = *caller;
    }
    self->callers.count = left;
}

v8_log *inbox_take(inbox *self, int32_t pid, uint64_t time)
{
    if (time > self->checked_at)
        inbox_check(self);
    PK_EACH (row, &self->logs) {
        v8_log *log = *row;
        /* A later one belongs to the program that the process is about to become. */
        if (log->pid == pid && log->began <= time) {
            *row = self->logs.rows[--self->logs.count];
            return log;
        }
    }
    return NULL;
}

void inbox_close(inbox *self)
{
    inbox_check(self);
    close(self->listener);
    PK_EACH (caller, &self->callers)
        close(*caller);
    PK_EACH (log, &self->logs)
        log_destroy(*log);
    pk_vector_clear(&self->callers);
    pk_vector_clear(&self->logs);
    free(self);
}
