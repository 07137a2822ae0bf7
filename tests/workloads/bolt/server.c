/* Forks a worker for each request, which prints its answer. Usage: server REQUESTS */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static unsigned handle_request(unsigned value)
{
    for (unsigned turn = 0; turn < 5000000; turn++)
        value = value & 4 ? (value ^ value >> 7) * 2654435761U + 1 : value * 3 + turn;
    return value;
}

int main(int argc, char **argv)
{
    for (long request = argc > 1 ? strtol(argv[1], NULL, 10) : 0; request > 0; request--) {
        if (fork() == 0)
            return printf("%u\n", handle_request((unsigned)request)) < 0;
        if (wait(NULL) < 0)
            return 1;
    }
    return 0;
}
