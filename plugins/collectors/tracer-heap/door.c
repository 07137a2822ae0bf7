#include "door.h"

#include "base/text.h"
#include "sampler/recipes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>

int share_memory(size_t size, void **memory)
{
    PK_AUTO_CLOSE int fd = memfd_create("profkit-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return -1;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return -1;
    *memory = mapped;
    return pk_take_fd(&fd);
}

static bool watch(const door *self, int fd)
{
    return epoll_ctl(self->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) ==
           0;
}

static bool bind_socket(door *self)
{
    uint8_t random[(DOOR_NAME_SIZE + SECRET_SIZE) / 2];
    if (getentropy(random, sizeof random) != 0)
        return false;
    memcpy(self->key, pk_hex(random, sizeof random).text, sizeof self->key);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, self->key, DOOR_NAME_SIZE);
    return bind(self->socket, (struct sockaddr *)&address,
                offsetof(struct sockaddr_un, sun_path) + 1 + DOOR_NAME_SIZE) == 0;
}

pk_error *door_open(door **opened)
{
    door *self = *opened = PK_NEW(door);
    self->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    self->woken = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    self->bell_file = share_memory(sizeof(bell), (void **)&self->bell);
    if (self->bell_file < 0 || !bind_socket(self) || listen(self->socket, SOMAXCONN) != 0 ||
        !watch(self, self->socket) || !watch(self, self->woken))
        return pk_fail_errno(errno, "cannot make a socket for the command to report its heap to");
    return NULL;
}

/* No descriptor can stand for a futex. */
static void *pass_on_strokes(void *instance)
{
    door *self = instance;
    for (uint32_t heard = 0; self->is_listening;) {
        futex_sleep(&self->bell->strokes, heard, PK_RUNTIME_DELAY_MILLISECONDS);
        heard = self->bell->strokes;
        eventfd_write(self->woken, 1);
    }
    return NULL;
}

pk_error *door_listen(door *self)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->is_listening = true;
    int refusal = pthread_create(&self->listener, NULL, pass_on_strokes, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    self->is_listening = !refusal;
    return refusal ? pk_fail_errno(refusal, "cannot start a thread (see `ulimit -u`)") : NULL;
}

bool door_next(door *self, visitor *found)
{
    eventfd_read(self->woken, &(eventfd_t){0});
    for (int line; (line = accept4(self->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        watch(self, *pk_push(&self->lines, line));
    for (uint32_t i = self->lines.count; i-- > 0;) {
        PK_AUTO_CLOSE int line = self->lines.rows[i];
        ssize_t got = recv(line, &found->hello, sizeof found->hello, 0);
        if (got < 0 && errno == EAGAIN) {
            pk_take_fd(&line);
            continue;
        }
        self->lines.rows[i] = self->lines.rows[--self->lines.count];
        epoll_ctl(self->poller, EPOLL_CTL_DEL, line, NULL);
        struct ucred peer;
        if (got == sizeof found->hello &&
            memcmp(found->hello.secret, self->key + DOOR_NAME_SIZE, SECRET_SIZE) == 0 &&
            getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0) {
            found->pid = peer.pid;
            found->line = pk_take_fd(&line);
            return true;
        }
    }
    return false;
}

void door_answer(const door *self, const visitor *caller, int ring_file)
{
    int fds[] = {ring_file, self->bell_file};
    descriptors control = {.header = {.cmsg_len = CMSG_LEN(sizeof fds),
                                      .cmsg_level = SOL_SOCKET,
                                      .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), fds, sizeof fds);
    struct msghdr answer = {.msg_iov = &(struct iovec){&(char){0}, 1},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    sendmsg(caller->line, &answer, MSG_NOSIGNAL);
}

void door_close(door *self)
{
    if (!self)
        return;
    if (atomic_exchange(&self->is_listening, false)) {
        self->bell->strokes++;
        futex_wake(&self->bell->strokes);
        pthread_join(self->listener, NULL);
    }
    int fds[] = {self->socket, self->poller, self->woken, self->bell_file};
    pk_append(&self->lines, fds, PK_COUNT_OF(fds));
    PK_EACH (fd, &self->lines)
        pk_close_at_exit_(fd);
    pk_vector_clear(&self->lines);
    if (self->bell)
        munmap(self->bell, sizeof(bell));
    free(self);
}
