#include "strangers.h"

#include "base/proc.h"
#include "protocol.h"

#define LEAST_PAUSE (100 * PK_MILLISECOND)
#define PAUSE_FACTOR 100 /* times as long as a look takes */

void strangers_look(strangers *self, const pk_host *host)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC), began = pk_now(CLOCK_THREAD_CPUTIME_ID);
    if (now < self->next_look)
        return;
    PK_AUTO_VECTOR pk_ids family = {0};
    pk_ids suspects = {0};
    pk_push(&family, self->command);
    pk_proc_add_descendants(&family);
    PK_EACH (pid, &family) {
        PK_AUTO_FREE char *maps = pk_read_text("/proc/%d/maps", *pid);
        if (!maps || !*maps || strstr(maps, PRELOAD_NAME))
            continue;
        /* A program that has just started has no library yet. */
        pk_push(&suspects, *pid);
        PK_AUTO_FREE char *name = pk_read_text("/proc/%d/comm", *pid);
        if (name && pk_ids_contain(&self->suspects, *pid))
            pk_log(host, PK_LOG_WARNING,
                   "the heap of %s is not recorded: it is linked statically or set-user-ID, or it "
                   "was started without LD_PRELOAD",
                   name);
    }
    pk_vector_clear(&self->suspects);
    self->suspects = suspects;
    self->next_look =
        now + PK_MAX(LEAST_PAUSE, PAUSE_FACTOR * (pk_now(CLOCK_THREAD_CPUTIME_ID) - began));
}
