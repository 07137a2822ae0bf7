#include "fixture.h"

#include "perf_event/access.h"
#include "unit.h"

#include <signal.h>
#include <sys/mman.h>

enum {
    REGION_PAGES = 64
};

static size_t pages_size(void)
{
    return (size_t)(CHAIN_LENGTH + 1) * REGION_PAGES * (size_t)getpagesize();
}

static void keep_sample(fixture *self, const pk_raw_sample_record *sample)
{
    self->samples++;
    if (sample->data_address - (uintptr_t)self->pages < pages_size())
        pk_table_put(&self->faults, &sample->header.tid, NULL)->samples++;
}

static pk_error *emit(const pk_host *host, pk_array batch)
{
    fixture *self = (fixture *)host;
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
    fixture *self = (fixture *)host;
    assert_true(time > self->watermark);
    self->watermark = time;
    return NULL;
}

static void log_message(const pk_host *host, uint32_t level, const char *message)
{
    if (level > PK_LOG_WARNING)
        return;
    ((fixture *)host)->warnings++;
    print_message("%s\n", message);
}

fixture *fixture_create(const char *events, bool whole_process)
{
    fixture *self = PK_NEW(fixture);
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
        fixture_destroy(self);
        print_message("perf_event_open is not allowed here\n");
        skip();
        return NULL;
    }
    return self;
}

void fixture_destroy(fixture *self)
{
    munmap(self->pages, pages_size());
    pk_events_clear(&self->events);
    pk_table_clear(&self->faults);
    pk_vector_clear(&self->counts);
    free(self);
}

/* A sanitizer's own pages would add faults. */
__attribute__((no_sanitize("address", "thread"))) void take_faults(const fixture *self,
                                                                   uint32_t region, uint32_t count)
{
    size_t page = (size_t)getpagesize();
    char *first = self->pages + (size_t)region * REGION_PAGES * page;
    for (uint32_t i = 0; i < count; i++) {
        if (i % REGION_PAGES == 0)
            madvise(first, REGION_PAGES * page, MADV_DONTNEED);
        *(volatile char *)(first + i % REGION_PAGES * page) = 1;
    }
}

static void *chain_member(void *argument);

static void chain_grow(thread_chain *self)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    pthread_t unused;
    if (pthread_create(&unused, &small, chain_member, self) != 0)
        abort();
    pthread_attr_destroy(&small);
}

static void *chain_member(void *argument)
{
    thread_chain *self = argument;
    uint32_t number = self->started++;
    self->threads[number] = pthread_self();
    self->tids[number] = gettid();
    usleep(100);
    if (number + 1 < CHAIN_LENGTH)
        chain_grow(self);
    pthread_barrier_wait(&self->release);
    take_faults(self->fixture, number + 1, CHAIN_FAULTS);
    return NULL;
}

void chain_start(thread_chain *self, const fixture *owner)
{
    *self = (thread_chain){.fixture = owner};
    pthread_barrier_init(&self->release, NULL, CHAIN_LENGTH + 1);
    chain_grow(self);
}

void chain_release_and_join(thread_chain *self)
{
    pthread_barrier_wait(&self->release);
    for (uint32_t i = 0; i < CHAIN_LENGTH; i++)
        pthread_join(self->threads[i], NULL);
    pthread_barrier_destroy(&self->release);
    /* A join returns before the kernel is done with the thread. */
    for (uint32_t i = 0; i < CHAIN_LENGTH; i++)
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
