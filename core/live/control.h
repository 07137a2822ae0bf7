/*
 * The listening end of a control socket. A client connects, sends one command as a line, and gets
 * one line back once it has taken effect: "ok STATE", "ok PATH" or "error REASON".
 */
#ifndef CORE_LIVE_CONTROL_H
#define CORE_LIVE_CONTROL_H

#include <profkit/error.h>

enum control_command {
    CONTROL_NOTHING,
    CONTROL_START,
    CONTROL_PAUSE,
    CONTROL_STOP,
    CONTROL_STATUS,
    CONTROL_OUTPUT,
};

struct control {
    const char *path; /* NULL if there is no socket */
    int listener;
    int events;     /* readable when a client has connected or spoken */
    int client;     /* the one that waits for an answer, or -1 */
    int silent[64]; /* clients that have sent nothing yet, oldest first; one more ends the oldest */
    uint32_t silent_count;
};

#define CONTROL_NONE ((struct control){.events = -1, .client = -1})

/* Only the owner can use it. A socket that nobody listens on any more is replaced. */
pk_error *control_open(struct control *control, const char *path);
void control_close(struct control *control);

/* The command of a client that is waiting, which must then be answered. It never blocks. */
enum control_command control_receive(struct control *control);

/* Does nothing if no client waits. */
void control_answer(struct control *control, const char *outcome, const char *text);

#endif
