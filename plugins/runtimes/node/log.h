/* Follows the log of one isolate while V8 writes it. What has been read is given back as memory. */
#ifndef PROFKIT_RUNTIMES_NODE_LOG_H
#define PROFKIT_RUNTIMES_NODE_LOG_H

#include "isolate.h"

typedef struct v8_log {
    int fd;
    int32_t pid;
    uint64_t began;   /* on CLOCK_MONOTONIC, as is the next */
    uint64_t read_at; /* all that was written before then is in `text` */
    uint64_t offset;  /* of the next byte to read */
    pk_scratch text;
    uint32_t used;     /* bytes of that */
    uint32_t searched; /* after those, this many have no newline */
    bool is_closed;    /* by its writer */
    isolate isolate;
} v8_log;

/* Takes `fd`. */
v8_log *log_create(int fd, int32_t pid, uint64_t began);

/* It also keeps a process that lives on from writing more. */
void log_destroy(v8_log *self);

bool log_is_closed(v8_log *self);

/* Gives `isolate` the lines up to a time. False once there will be no more. */
bool log_advance(v8_log *self, uint64_t time);

#endif
