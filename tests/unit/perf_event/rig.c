#include "rig.h"

#include "perf_event/access.h"
#include "unit.h"

#include <signal.h>
#include <sys/mman.h>

enum {
    LANE_PAGES = 64
};

static size_t pages_size(void)
{
    return (size_t)(CROWD_SIZE + 1) * LANE_PAGES * (size_t)getpagesize();
}

static void keep_sample(rig *self, const pk_raw_sample_record *sample)
{
    self->samples++;
    if (sample->data_address - (uintptr_t)self->pages < pages_size())
        pk_table_put(&self->faults, &sample->header.tid, NULL)->samples++;
}

static pk_error *emit(const pk_host *host, pk_array batch)
{
    rig *self = (rig *)host;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        const pk_loss_record *loss = (const pk_loss_record *)record;
        self->late += record->kind >= PK_RECORD_SPAN && record->time < self->watermark;
        if (record->kind == PK_RECORD_RAW_SAMPLE)
            keep_sample(self, (const pk_raw_sample_record *)record);
        else if (record->kind == PK_RECORD_LOSS && loss->event < PK_COUNT_OF(self->lost))
            self->lost[loss->event] += loss->lost;
        else if (record->kind == PK_RECORD_COUNT)
            pk_push(&self->counts, *(const pk_count_record *)record);
    }
    return NULL;
}

static pk_error *advance(const pk_host *host, uint64_t time)
{
    rig *self = (rig *)host;
    assert_true(time > self->watermark);
    self->watermark = time;
    return NULL;
}

static void log_message(const pk_host *host, uint32_t level, const char *message)
{
    if (level > PK_LOG_WARNING)
        return;
    ((rig *)host)->warnings++;
    print_message("%s\n", message);
}

rig *rig_create(const char *events, bool whole_process)
{
    rig *self = PK_NEW(rig);
    self->host =
        (pk_host){.size = sizeof self->host, .log = log_message, .emit = emit, .advance = advance};
    self->events.host = &self->host;
    self->id = getpid();
    self->target = (pk_target){.size = sizeof self->target, .clock = CLOCK_MONOTONIC};
    *(whole_process ? &self->target.pids : &self->target.tids) =
        (pk_array){&self->id, 1, sizeof self->id};
    self->pages =
        mmap(NULL, pages_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(self->pages, pages_size(), MADV_NOHUGEPAGE);
    assert_ok(pk_events_add(&self->events, events));
    if (!pk_event_opens(&self->events.list.rows[0], false)) {
        rig_destroy(self);
        print_message("perf_event_open is not allowed here\n");
        skip();
        return NULL;
    }
    return self;
}

void rig_destroy(rig *self)
{
    munmap(self->pages, pages_size());
    pk_events_clear(&self->events);
    pk_table_clear(&self->faults);
    pk_vector_clear(&self->counts);
    free(self);
}

/* A sanitizer's own pages would add faults. */
__attribute__((no_sanitize("address", "thread"))) void rig_fault(const rig *self, uint32_t lane,
                                                                 uint32_t count)
{
    size_t page = (size_t)getpagesize();
    char *first = self->pages + (size_t)lane * LANE_PAGES * page;
    for (uint32_t i = 0; i < count; i++) {
        if (i % LANE_PAGES == 0)
            madvise(first, LANE_PAGES * page, MADV_DONTNEED);
        *(volatile char *)(first + i % LANE_PAGES * page) = 1;
    }
}

static void *crowd_member(void *argument);

static void crowd_grow(crowd *self)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    pthread_t unused;
    if (pthread_create(&unused, &small, crowd_member, self) != 0)
        abort();
    pthread_attr_destroy(&small);
}

static void *crowd_member(void *argument)
{
    crowd *self = argument;
    uint32_t number = self->born++;
    self->threads[number] = pthread_self();
    self->tids[number] = gettid();
    usleep(100);
    if (number + 1 < CROWD_SIZE)
        crowd_grow(self);
    pthread_barrier_wait(&self->release);
    rig_fault(self->rig, number + 1, CROWD_FAULTS);
    return NULL;
}

void crowd_start(crowd *self, const rig *owner)
{
    *self = (crowd){.rig = owner};
    pthread_barrier_init(&self->release, NULL, CROWD_SIZE + 1);
    crowd_grow(self);
}

void crowd_release_and_join(crowd *self)
{
    pthread_barrier_wait(&self->release);
    for (uint32_t i = 0; i < CROWD_SIZE; i++)
        pthread_join(self->threads[i], NULL);
    pthread_barrier_destroy(&self->release);
    /* A join returns before the kernel is done with the thread. */
    for (uint32_t i = 0; i < CROWD_SIZE; i++)
        while (tgkill(getpid(), self->tids[i], 0) == 0)
            usleep(100);
}

uint32_t count_resources(void)
{
    PK_AUTO_VECTOR pk_ids descriptors = {0};
    pk_list_ids(&descriptors, "/proc/self/fd");
    PK_AUTO_FREE char *maps = pk_read_text("/proc/self/maps");
    uint32_t count = descriptors.count;
    for (const char *ring = maps; (ring = strstr(ring, "[perf_event]")); ring++)
        count++;
    return count;
}
