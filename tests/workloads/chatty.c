/* Computes for about a microsecond between quick system calls. Usage: chatty SECONDS */
#include "busy.h"

#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void compute(void)
{
    for (volatile int step = 0; step < 3000; step++)
        ;
}

int main(int count, char **arguments)
{
    for (double end = count > 1 ? strtod(arguments[1], NULL) : 1; thread_seconds() < end;) {
        for (int turn = 0; turn < 1000; turn++) {
            compute();
            getppid();
        }
    }
    return 0;
}
