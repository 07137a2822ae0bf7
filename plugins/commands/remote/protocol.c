#include "protocol.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>

bool write_all(int fd, const void *bytes, size_t size)
{
    for (const char *next = bytes; size;) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        /* ssh makes the standard error that it shares with us non-blocking. */
        if (written < 0) {
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
            continue;
        }
        next += written;
        size -= (size_t)written;
    }
    return true;
}

bool frame_send(int fd, enum frame_kind kind, const void *bytes, uint32_t size)
{
    uint8_t header[FRAME_HEADER_SIZE] = {(uint8_t)kind};
    memcpy(header + 1, &(uint32_t){htole32(size)}, sizeof size);
    return write_all(fd, header, sizeof header) && write_all(fd, bytes, size);
}

uint32_t frame_size(const uint8_t *header)
{
    uint32_t size;
    memcpy(&size, header + 1, sizeof size);
    return le32toh(size);
}

void words_encode(pk_array words, pk_scratch *line)
{
    PK_EACH_ROW (const char *, word, words) {
        for (const char *next = *word; *next; next++)
            pk_text_append(line, "%02x", (unsigned char)*next);
        pk_text_append(line, ",");
    }
    pk_text_append(line, "\n");
}

void words_decode(char *line, pk_texts *words)
{
    for (char *word; (word = strsep(&line, ",")) && line;) {
        size_t length = strlen(word) / 2;
        for (size_t i = 0; i < length; i++)
            word[i] = (char)strtoul((char[]){word[2 * i], word[2 * i + 1], '\0'}, NULL, 16);
        word[length] = '\0';
        pk_push(words, word);
    }
}

int signals_open(void)
{
    static const int AWAITED[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < PK_COUNT_OF(AWAITED); i++) {
        struct sigaction present; /* under nohup, SIGHUP stays ignored */
        if (sigaction(AWAITED[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)
            sigaddset(&set, AWAITED[i]);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int signals_take(int fd)
{
    struct signalfd_siginfo signal;
    return read(fd, &signal, sizeof signal) == sizeof signal ? (int)signal.ssi_signo : 0;
}
