/* Runs first_phase() until the file `next` exists, and then second_phase(), beside a steady thread.
 */
#include "busy.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

NOT_INLINED static void first_phase(void)
{
    BUSY_FOR(0.02);
}

NOT_INLINED static void second_phase(void)
{
    BUSY_FOR(0.021);
}

NOT_INLINED static void *steady(void *unused)
{
    prctl(PR_SET_NAME, "side\033[2J");
    while (access("end", F_OK) != 0) {
        BUSY_FOR(0.002);
        usleep(20000);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, steady, NULL);
    puts("what the target said");
    fflush(stdout);
    while (access("next", F_OK) != 0)
        first_phase();
    while (access("end", F_OK) != 0)
        second_phase();
    return pthread_join(thread, NULL);
}
