/*
 * How a Node.js process hands V8's logs to profkit. For each isolate it connects to a socket in the
 * abstract namespace, sends one greeting with the descriptor of a memfd, and hangs up. It holds a
 * flock on the memfd for as long as it may write there.
 */
#ifndef PROFKIT_RUNTIMES_NODE_PROTOCOL_H
#define PROFKIT_RUNTIMES_NODE_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SOCKET_VARIABLE "PROFKIT_NODE_SOCKET"

/* The versions of V8 whose flags and log are known: those of Node.js 18 to 26. */
#define OLDEST_V8 10
#define NEWEST_V8 14

/* It comes without a descriptor if the version is unknown. */
typedef struct greeting {
    uint64_t time; /* on CLOCK_MONOTONIC; the log's own times count from about then */
    char version[40];
} greeting;

typedef union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_message;

/* Returns the size of the address. */
static inline socklen_t socket_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strlen(name) < sizeof address->sun_path ? strlen(name) : 0;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

#endif
