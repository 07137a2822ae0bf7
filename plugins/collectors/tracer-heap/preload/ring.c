/* It makes system calls directly, since a thread can be cancelled in their wrappers. */
#include "ring.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    NAP_MILLISECONDS = 10,
    MOST_NAPS = PATIENCE_SECONDS * 1000 / NAP_MILLISECONDS,
    UNLOCKED = 0,
    LOCKED,
    CONTENDED
};

process_state process;

/* Copied at the start, because a program may change its environment. */
static struct sockaddr_un door = {.sun_family = AF_UNIX};
static greeting hello;
static atomic_bool is_off;
static pid_t reader; /* 0 if it is outside our pid namespace */

bool ring_configure(bool has_own_allocator)
{
    const char *value = getenv(DOOR_VARIABLE);
    if (!value || strlen(value) != DOOR_NAME_SIZE + SECRET_SIZE ||
        madvise(&process, sizeof process, MADV_WIPEONFORK) != 0) {
        is_off = true;
        return false;
    }
    memcpy(door.sun_path + 1, value, DOOR_NAME_SIZE);
    memcpy(hello.secret, value + DOOR_NAME_SIZE, SECRET_SIZE);
    hello.has_own_allocator = has_own_allocator;
    return true;
}

/* A garbage collector may stop the holder with a signal, and then map memory itself. */
bool ring_lock(void)
{
    if (is_off)
        return false;
    if (atomic_compare_exchange_strong(&process.lock, &(unsigned){UNLOCKED}, LOCKED))
        return true;
    uint32_t turns = process.turns, naps = 0;
    while (!is_off && atomic_exchange(&process.lock, CONTENDED) != UNLOCKED) {
        futex_sleep(&process.lock, CONTENDED, NAP_MILLISECONDS);
        naps = turns == process.turns ? naps + 1 : 0;
        turns = process.turns;
        if (naps > 2 * MOST_NAPS && process.ring)
            process.ring->has_given_up = true;
        if (naps > 2 * MOST_NAPS)
            is_off = true;
    }
    return !is_off;
}

void ring_unlock(void)
{
    atomic_store_explicit(&process.turns, process.turns + 1, memory_order_relaxed);
    if (atomic_exchange(&process.lock, UNLOCKED) == CONTENDED)
        futex_wake(&process.lock);
}

/* ---- Calling profkit ---- */

/* Stacks hold secrets, and once the run has ended anyone may take the socket's name. */
static bool is_trusted(int line)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    reader = peer.pid;
    return peer.uid == 0 || peer.uid == geteuid();
}

static bool exchange(int line, int fds[2])
{
    struct timeval patience = {PATIENCE_SECONDS, 0};
    setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    hello.pid = process.pid = getpid();
    size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + DOOR_NAME_SIZE;
    if (TEMP_FAILURE_RETRY(syscall(SYS_connect, line, &door, size)) != 0 || !is_trusted(line) ||
        syscall(SYS_sendto, line, &hello, sizeof hello, MSG_NOSIGNAL, NULL, 0) != sizeof hello)
        return false;
    descriptors control = {0};
    struct msghdr answer = {.msg_iov = &(struct iovec){&(char){0}, 1},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(syscall(SYS_recvmsg, line, &answer, MSG_CMSG_CLOEXEC)) != 1 ||
        control.header.cmsg_len < CMSG_LEN(0))
        return false;
    memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return true;
}

/* Closes the descriptor. */
static void *map_shared(int fd, size_t size)
{
    if (fd < 0)
        return NULL;
    void *memory = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    syscall(SYS_close, fd);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

static bool call_profkit(void)
{
    int fds[2] = {-1, -1}, line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (line < 0)
        return false;
    exchange(line, fds);
    syscall(SYS_close, line);
    process.ring = map_shared(fds[0], sizeof(ring));
    process.bell = map_shared(fds[1], sizeof(bell));
    return process.ring && process.bell;
}

bool ring_is_open(void)
{
    /* If a child of vfork() made the call for us, its exec has closed the ring. */
    if (!is_off && process.ring && process.ring->is_closed) {
        syscall(SYS_munmap, process.ring, sizeof(ring));
        syscall(SYS_munmap, process.bell, sizeof(bell));
        process.ring = NULL;
    }
    if (!is_off && !process.ring)
        is_off = !call_profkit() || is_off;
    return !is_off;
}

/* ---- Writing ---- */

static void ring_bell(void)
{
    process.bell->strokes++;
    futex_wake(&process.bell->strokes);
}

/* It counts naps and not time, so that a stop of both processes is not taken for a hang. */
static bool wait_for_room(size_t room)
{
    ring *shared = process.ring;
    uint32_t heartbeat = 0, naps = 0;
    for (uint32_t tail; RING_SIZE - (shared->head - (tail = shared->tail)) < room;) {
        naps = heartbeat == process.bell->heartbeat ? naps + 1 : 0;
        heartbeat = process.bell->heartbeat;
        bool is_gone = naps > 1 && reader && kill(reader, 0) != 0 && errno == ESRCH;
        if (is_gone || naps > MOST_NAPS) {
            shared->has_given_up = true;
            is_off = true;
        }
        if (is_off || shared->is_closed)
            return false;
        shared->is_waiting = true;
        ring_bell();
        futex_sleep(&shared->tail, tail, NAP_MILLISECONDS);
    }
    return true;
}

entry *ring_begin(uint32_t kind, size_t room)
{
    if (!wait_for_room(room))
        return NULL;
    struct timespec now;
    clock_gettime(process.ring->clock, &now);
    entry *begun = (entry *)(process.ring->bytes + process.ring->head % RING_SIZE);
    begun->size = kind == ENTRY_FREED ? SHORT_ENTRY_SIZE : sizeof *begun;
    memset(&begun->address, 0, begun->size - offsetof(entry, address));
    begun->kind = kind;
    begun->time = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    return begun;
}

void ring_commit(const entry *written)
{
    ring *shared = process.ring;
    uint32_t size = written->size, used = shared->head - shared->tail;
    shared->head += size;
    if (used < RING_SIZE / 8 && used + size >= RING_SIZE / 8)
        ring_bell();
}

void ring_flush(void)
{
    wait_for_room(RING_SIZE);
}
