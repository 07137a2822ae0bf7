/*
 * What the two ends of `record --remote` say. The near end is the user's, and the far end records.
 *
 * The far end says HELLO. The near end answers with one line: the words of `record`, in hex, so
 * that no shell or terminal can change them. Each later byte from it is a Ctrl-C. The far end sends
 * frames: a kind in one byte, a size in four with the lowest first, and that many bytes.
 */
#ifndef REMOTE_PROTOCOL_H
#define REMOTE_PROTOCOL_H

#include "base/text.h"

#include <signal.h>

#define HELLO "profkit-remote/1"

enum frame_kind {
    FRAME_RECORDING = 'r',
    FRAME_STDOUT = 'o',
    FRAME_STDERR = 'e',
    FRAME_FILE = 'f',   /* a path within the folder of binaries */
    FRAME_BYTES = 'b',  /* more of that file; an empty frame ends it */
    FRAME_STATUS = 's', /* one byte: the recording is complete, and this is its exit status */
    FRAME_ALIVE = 'a',
    FRAME_END = 'z'
};

enum {
    FRAME_HEADER_SIZE = 5,
    FRAME_LIMIT = 64 << 10,
    ALIVE_MILLISECONDS = 1000
};

/* These two return false with errno. */
bool write_all(int fd, const void *bytes, size_t size);
bool frame_send(int fd, enum frame_kind kind, const void *bytes, uint32_t size);

uint32_t frame_size(const uint8_t *header);

void words_encode(pk_array words, pk_scratch *line);

/* The words stay in the line. */
void words_decode(char *line, pk_texts *words);

/* Blocks the signals that ask for a stop, and SIGCHLD, and returns a signalfd for them. */
int signals_open(void);

/* Returns the signal that has come, or 0. */
int signals_take(int fd);

#endif
