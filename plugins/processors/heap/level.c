#include "level.h"

enum {
    FIRST_STEP = 10000, /* ns */
    MOST_STEPS = 4096
};

static void double_step(struct level *self)
{
    uint64_t *highest = self->highest.rows;
    for (uint32_t i = 0; i < self->highest.count; i++)
        highest[i / 2] = i % 2 ? PK_MAX(highest[i / 2], highest[i]) : highest[i];
    self->highest.count -= self->highest.count / 2;
    self->step *= 2;
}

void level_set(struct level *self, uint64_t time, uint64_t value)
{
    time = PK_MAX(time, self->time);
    self->step = self->step ?: FIRST_STEP;
    while (time / self->step >= MOST_STEPS)
        double_step(self);
    uint64_t last = time / self->step;
    pk_fill(&self->highest, last + 1);
    uint64_t *highest = self->highest.rows;
    for (uint64_t i = self->time / self->step; i <= last; i++)
        highest[i] = PK_MAX(highest[i], self->value);
    highest[last] = PK_MAX(highest[last], value);
    self->time = time;
    self->value = value;
}
