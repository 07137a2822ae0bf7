#include "schedule.h"

#include "base/table.h"

void schedule_init(struct schedule *schedule, uint64_t now, uint64_t interval, uint64_t seed)
{
    *schedule = (struct schedule){.interval = interval, .next_interval = now};
    /* Hashed, since neighbouring seeds would otherwise begin with nearly the same number. */
    uint64_t state = pk_hash(&seed, sizeof seed);
    memcpy(schedule->random, &state, sizeof schedule->random);
}

struct turn schedule_next(struct schedule *schedule, uint64_t now, uint64_t duration)
{
    struct turn turn = {0};
    if (now > schedule->next_interval)
        turn.missed = (now - schedule->next_interval) / schedule->interval;
    schedule->next_interval += turn.missed * schedule->interval;
    uint64_t slack = schedule->interval > duration ? schedule->interval - duration : 0;
    turn.offset = (uint64_t)(erand48(schedule->random) * (double)slack);
    turn.start = schedule->next_interval + turn.offset;
    schedule->next_interval += schedule->interval;
    return turn;
}
