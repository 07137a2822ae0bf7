#include "far.h"

#include "base/status.h"
#include "base/system.h"
#include "protocol.h"

#include <fcntl.h>
#include <fts.h>
#include <poll.h>
#include <sys/wait.h>
#include <termios.h>

/* The pipes from a child, in the order of KINDS, and then the other things to watch. */
enum {
    PIPE_STDOUT,
    PIPE_STDERR,
    PIPE_RECORDING,
    PIPES,
    WATCH_LINK = PIPES,
    WATCH_SIGNALS,
    WATCHED
};

static const enum frame_kind KINDS[PIPES] = {FRAME_STDOUT, FRAME_STDERR, FRAME_RECORDING};

struct far {
    const pk_invocation *invocation;
    int signals;
    bool is_cut_off;
    uint64_t recorded; /* bytes */
    FILE *copy;        /* of the recording, to find its binaries by; NULL if there is no room */
};

static void send_frame(struct far *self, enum frame_kind kind, const void *bytes, size_t size)
{
    self->is_cut_off = self->is_cut_off || !frame_send(STDOUT_FILENO, kind, bytes, (uint32_t)size);
}

static void warn(struct far *self, pk_error *error)
{
    PK_AUTO_FREE char *line =
        pk_format("profkit: warning: no binaries are fetched: %s\n", error->message);
    send_frame(self, FRAME_STDERR, line, PK_MIN(strlen(line), FRAME_LIMIT));
    pk_error_destroy(error);
}

/* Returns what read() did. */
static ssize_t forward(struct far *self, int fd, enum frame_kind kind)
{
    static char bytes[FRAME_LIMIT];
    ssize_t size = read(fd, bytes, sizeof bytes);
    if (size <= 0)
        return size;
    send_frame(self, kind, bytes, (size_t)size);
    self->recorded += kind == FRAME_RECORDING ? (size_t)size : 0;
    if (kind == FRAME_RECORDING && self->copy && !write_all(fileno(self->copy), bytes, size)) {
        warn(self, pk_fail_temporary(errno));
        fclose(PK_TAKE(self->copy));
    }
    return size;
}

/* It has a process group, so that a Ctrl-C can reach it and its target as a terminal's would. */
static int32_t run_child(const struct far *self, int pipes[PIPES][2], pk_texts *words)
{
    PK_AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (setsid() < 0 || nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(pipes[PIPE_STDOUT][1], STDOUT_FILENO) < 0 ||
        dup2(pipes[PIPE_STDERR][1], STDERR_FILENO) < 0)
        return 1;
    for (int i = 0; i < PIPES; i++)
        close(pipes[i][0]);
    PK_AUTO_FREE char *output =
        pk_format("--set=perfdata.output=/proc/self/fd/%d", pipes[PIPE_RECORDING][1]);
    if (!words->rows[1])
        words->rows[1] = output;
    return self->invocation->run(PK_ARRAY_OF(words));
}

static void watch_link(struct far *self, const struct pollfd *watched, pid_t child)
{
    char request;
    int signal = signals_take(self->signals);
    self->is_cut_off |= signal && signal != SIGCHLD;
    if (watched[WATCH_LINK].revents && read(STDIN_FILENO, &request, 1) == 1)
        kill(getpgid(child) == child ? -child : child, SIGINT);
    else if (watched[WATCH_LINK].revents)
        self->is_cut_off = true;
}

/* Returns the child's status as from waitpid. */
static int relay(struct far *self, struct pollfd *watched, pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (poll(watched, WATCHED, ALIVE_MILLISECONDS) == 0)
            send_frame(self, FRAME_ALIVE, NULL, 0);
        for (int i = 0; i < PIPES; i++)
            if (watched[i].revents && forward(self, watched[i].fd, KINDS[i]) == 0)
                close(pk_take_fd(&watched[i].fd));
        watch_link(self, watched, child);
        /* Nobody is left to stop the run. */
        if (self->is_cut_off && pk_take_fd(&watched[WATCH_LINK].fd) >= 0)
            kill(child, SIGTERM);
    }
    /* A pipe holds at most this much. What the target left running may go on writing. */
    for (int i = 0; i < PIPES; i++)
        for (int round = 0; round < (1 << 20) / FRAME_LIMIT && watched[i].fd >= 0; round++)
            forward(self, watched[i].fd, KINDS[i]);
    return status;
}

/* Runs one of profkit's commands. If its second word is NULL, that sets the recording's pipe. */
static int32_t run(struct far *self, pk_texts *words)
{
    int pipes[PIPES][2];
    struct pollfd watched[WATCHED] = {
        [WATCH_LINK] = {STDIN_FILENO, POLLIN, 0}, [WATCH_SIGNALS] = {self->signals, POLLIN, 0}};
    for (int i = 0; i < PIPES; i++) {
        if (pipe2(pipes[i], O_CLOEXEC) != 0 || fcntl(pipes[i][0], F_SETFL, O_NONBLOCK) != 0)
            return 1;
        watched[i] = (struct pollfd){pipes[i][0], POLLIN, 0};
    }
    pid_t child = fork();
    if (child == 0)
        exit(run_child(self, pipes, words));
    for (int i = 0; i < PIPES; i++)
        close(pipes[i][1]);
    int status = child < 0 ? W_EXITCODE(1, 0) : relay(self, watched, child);
    for (int i = 0; i < PIPES; i++)
        pk_close_at_exit_(&watched[i].fd);
    return pk_shell_status(status);
}

static void send_and_remove(struct far *self, char *folder)
{
    FTS *tree = fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        PK_AUTO_CLOSE int fd =
            entry->fts_info == FTS_F ? open(entry->fts_path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0) {
            const char *name = entry->fts_path + strlen(folder) + 1;
            send_frame(self, FRAME_FILE, name, strlen(name));
            ssize_t size = 1;
            while (size > 0 && !self->is_cut_off)
                size = forward(self, fd, FRAME_BYTES);
            if (size == 0)
                send_frame(self, FRAME_BYTES, NULL, 0);
        }
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
    }
    if (tree)
        fts_close(tree);
}

static void send_binaries(struct far *self)
{
    PK_AUTO_FREE char *folder = pk_format("%s/profkit-remote-XXXXXX", pk_temporary_folder());
    if (!mkdtemp(folder)) {
        warn(self, pk_fail_temporary(errno));
        return;
    }
    PK_AUTO_FREE char *input = pk_format("/proc/self/fd/%d", fileno(self->copy));
    const char *words[] = {"archive", "--quiet",  "--allow-empty", "--inputs",
                           input,     "--output", folder};
    run(self, &(pk_texts){words, PK_COUNT_OF(words), 0});
    send_and_remove(self, folder);
}

/* Byte by byte, since what follows the line is not part of it. */
static bool read_line(pk_scratch *line)
{
    for (char next; read(STDIN_FILENO, &next, 1) == 1;)
        if (!*pk_push(line, next == '\n' ? '\0' : next))
            return true;
    return false;
}

int32_t far_serve(const pk_invocation *invocation)
{
    /* Some links always have a terminal, which would echo and change bytes. */
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    PK_AUTO_VECTOR pk_scratch line = {0};
    if (!write_all(STDOUT_FILENO, HELLO "\n", strlen(HELLO "\n")) || !read_line(&line))
        return 1;
    PK_AUTO_VECTOR pk_texts words = {0};
    pk_push(&words, "record");
    pk_push(&words, NULL);
    words_decode(line.rows, &words);

    PK_AUTO_CLOSE int signals = signals_open();
    struct far self = {.invocation = invocation, .signals = signals};
    pk_error *error = pk_temporary_file(&self.copy);
    if (error)
        warn(&self, error);
    uint8_t status = (uint8_t)run(&self, &words);
    send_frame(&self, FRAME_STATUS, &status, sizeof status);
    if (self.copy && self.recorded && !self.is_cut_off)
        send_binaries(&self);
    send_frame(&self, FRAME_END, NULL, 0);
    pk_fclose_at_exit_(&self.copy);
    return self.is_cut_off;
}
