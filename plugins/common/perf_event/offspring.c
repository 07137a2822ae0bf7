#include "perf_event/offspring.h"

#include "perf_data/fields.h"
#include "perf_event/access.h"
#include "perf_event/plan.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    LARGEST_RING = 256 << 10, /* it is read ten times a second, and a record takes 48 bytes */
    RINGS_TOTAL = 32 << 20,
    LARGEST_RECORD = 256,
    NAP_MICROSECONDS = 50
};

typedef struct timed_record {
    uint64_t time;
    const struct perf_event_header *header;
} timed_record;

static void *tell_tid(void *tid)
{
    *(int32_t *)tid = gettid();
    return NULL;
}

bool pk_kernel_tells_legacies(const pk_target *target)
{
    pk_handle trial = {.cpu = sched_getcpu()};
    struct perf_event_attr attr = pk_dummy_attr(target->clock);
    attr.inherit = attr.inherit_stat = 1;
    PK_AUTO_CLOSE int fd = trial.fd = pk_perf_event_open(&attr, 0, trial.cpu, -1, 0);
    /* This one is not inherited, which keeps the thread from swapping its events with ours. */
    PK_AUTO(pk_rings_clear) pk_rings rings = {0};
    pk_ring_shape shape = {(size_t)getpagesize(), 0, target->clock};
    if (fd < 0 || pk_rings_add(&rings, shape, &(pk_ids){&trial.cpu, 1, 1}) != 0)
        return false;
    pk_error_destroy(pk_rings_route_handle(&rings, &trial));

    pthread_t thread;
    int32_t tid = 0;
    if (pthread_create(&thread, NULL, tell_tid, &tid) != 0)
        return false;
    pthread_join(thread, NULL);
    /* A join returns before the kernel is done with the thread. */
    while (tgkill(getpid(), tid, 0) == 0)
        usleep(NAP_MICROSECONDS);
    return rings.rows[0].control->data_head > 0;
}

/*
 * A thread writes its counts for every CPU from the one on which it ends, and the kernel only keeps
 * the writers of one event apart. So each request has rings of its own.
 */
static int try_rings(pk_offspring *self, const pk_attachment *counters, const pk_ids *cpus,
                     size_t size, bool prompt)
{
    pk_rings_clear(&self->tracking);
    pk_rings_clear(&self->endings);
    pk_ring_shape shape = {size, prompt ? 1 : 0, counters->target->clock};
    int refusal = pk_rings_add(&self->tracking, shape, cpus);
    PK_EACH (request, &counters->requests)
        if (!refusal && request->attr.inherit_stat)
            refusal = pk_rings_add(&self->endings, shape, cpus);
    return refusal;
}

pk_error *pk_offspring_claim_legacies(pk_offspring *offspring, const pk_attachment *counters)
{
    uint32_t cpus = offspring->tracking.count;
    pk_rings of_request = {offspring->endings.rows, cpus, cpus};
    PK_EACH (request, &counters->requests) {
        if (!request->attr.inherit_stat)
            continue;
        PK_EACH (handle, &counters->handles) {
            if (pk_handle_request(counters, handle) != request)
                continue;
            uint64_t id = pk_handle_id(handle);
            pk_table_put(&offspring->ids, &id, NULL)->handle = handle - counters->handles.rows;
            pk_error *error = pk_rings_route_handle(&of_request, handle);
            if (error)
                return error;
        }
        of_request.rows += cpus;
    }
    return NULL;
}

static pk_error *open_rings(pk_offspring *self, const pk_attachment *counters, bool prompt)
{
    PK_AUTO_VECTOR pk_ids cpus = {0};
    pk_error *error = pk_target_cpus(counters->target, true, &cpus);
    if (error)
        return error;
    pk_raise_limit(RLIMIT_MEMLOCK);
    size_t least = (size_t)getpagesize();
    size_t size = LARGEST_RING;
    while (size > least && size * counters->requests.count * cpus.count > RINGS_TOTAL)
        size /= 2;
    int refusal;
    while ((refusal = try_rings(self, counters, &cpus, size, prompt)) == ENOMEM && size > least)
        size /= 2;
    if (refusal == ENOMEM)
        return pk_fail("cannot lock the memory to follow each thread's counts: raise `ulimit -l` "
                       "or the sysctl kernel.perf_event_mlock_kb, or count fewer events");
    if (refusal)
        return pk_explain_refusal(refusal, &self->tracker.requests.rows[0].attr, 0);
    return pk_rings_route(&self->tracking, &self->tracker);
}

static pk_known_thread *thread_of(pk_offspring *self, int32_t pid, int32_t tid)
{
    pk_known_thread *thread = pk_table_put(&self->threads, &tid, NULL);
    thread->pid = pid;
    return thread;
}

static void name(pk_known_thread *thread, const char *comm, uint64_t time)
{
    if (time < thread->named_at)
        return;
    thread->named_at = time;
    snprintf(thread->comm, sizeof thread->comm, "%.*s", PK_COMM_SIZE - 1, comm);
}

static void name_existing(pk_offspring *self, int32_t pid)
{
    PK_AUTO_VECTOR pk_ids tids = {0};
    pk_list_ids(&tids, "/proc/%d/task", pid);
    PK_EACH (tid, &tids) {
        pk_thread_status status = pk_thread_status_of(*tid);
        name(thread_of(self, pid, *tid), status.comm, 0);
    }
}

pk_error *pk_offspring_open(pk_offspring *offspring, const pk_attachment *counters, bool prompt)
{
    offspring->tracker =
        (pk_attachment){.target = counters->target,
                        .more_to_come = counters->per_cpu ? counters->requests.count : 0,
                        .per_cpu = true,
                        .whole_processes = true,
                        .may_repeat = true,
                        .always_on = true};
    struct perf_event_attr tracker = pk_tracker_attr(counters->target->clock);
    pk_request_helper(&offspring->tracker, "tracker", &tracker);
    pk_error *error = pk_attachment_open(&offspring->tracker);
    if (error || (error = open_rings(offspring, counters, prompt)))
        return error;
    PK_AUTO_VECTOR pk_ids pids = {0};
    pk_attachment_pids(&offspring->tracker, &pids);
    PK_EACH (pid, &pids)
        name_existing(offspring, *pid);
    return NULL;
}

static pk_cursor body_of(const struct perf_event_header *header)
{
    return pk_cursor_over(header + 1, header->size - sizeof *header, 0);
}

static void track(pk_offspring *self, timed_record record)
{
    pk_cursor body = body_of(record.header);
    int32_t pid = (int32_t)pk_cursor_u32(&body);
    int32_t second = (int32_t)pk_cursor_u32(&body); /* a tid, or the parent's pid */
    if (record.header->type == PERF_RECORD_COMM) {
        name(thread_of(self, pid, second), pk_cursor_text(&body), record.time);
    } else if (record.header->type == PERF_RECORD_FORK) {
        pk_known_thread *thread = thread_of(self, pid, (int32_t)pk_cursor_u32(&body));
        const char *inherited = pk_offspring_name(self, (int32_t)pk_cursor_u32(&body));
        name(thread, inherited ? inherited : "", record.time);
        thread->born_at = record.time;
        pk_push(&self->news, (pk_life_event){thread->key, true, record.time});
    } else if (record.header->type == PERF_RECORD_EXIT) {
        pk_known_thread *thread = thread_of(self, pid, (int32_t)pk_cursor_u32(&body));
        thread->ended_at = record.time;
        pk_push(&self->news, (pk_life_event){thread->key, false, record.time});
    }
    self->overflowed |= record.header->type == PERF_RECORD_LOST;
}

static int compare_times(const void *a, const void *b)
{
    return PK_COMPARE(((const timed_record *)a)->time, ((const timed_record *)b)->time);
}

/* The kernel tells of a loss only with its next record, and there may be none. */
static void take_records(pk_offspring *self, pk_rings *rings)
{
    self->records.count = 0;
    PK_EACH (ring, rings) {
        self->overflowed |= pk_ring_room(ring) < LARGEST_RECORD;
        pk_ring_take(ring, 0, &self->records);
    }
}

static void read_tracking(pk_offspring *self)
{
    take_records(self, &self->tracking);
    PK_AUTO_VECTOR PK_VECTOR(timed_record) records = {0};
    PK_EACH_TAKEN(header, &self->records)
    {
        pk_perf_stamp stamp;
        pk_perf_read_trailer(body_of(header), &self->tracker.requests.rows[0].attr, &stamp);
        pk_push(&records, (timed_record){stamp.time, header});
    }
    pk_sort(&records, compare_times);
    PK_EACH (record, &records)
        track(self, *record);
}

static void add_legacy(pk_offspring *self, pk_cursor body)
{
    pk_entry legacy = {.pid = (int32_t)pk_cursor_u32(&body)};
    legacy.tid = (int32_t)pk_cursor_u32(&body);
    pk_cursor_copy(&body, &legacy.reading, sizeof legacy.reading);
    uint64_t id = pk_cursor_u64(&body);
    __auto_type known = pk_table_find(&self->ids, &id);
    if (known)
        pk_push(&self->legacies, legacy)->handle = known->handle;
}

void pk_offspring_read(pk_offspring *offspring)
{
    offspring->news.count = offspring->legacies.count = 0;
    read_tracking(offspring);
    take_records(offspring, &offspring->endings);
    PK_EACH_TAKEN(header, &offspring->records)
    {
        offspring->overflowed |= header->type == PERF_RECORD_LOST;
        if (header->type == PERF_RECORD_READ)
            add_legacy(offspring, body_of(header));
    }
}

const char *pk_offspring_name(const pk_offspring *offspring, int32_t tid)
{
    const pk_known_thread *thread = pk_table_find(&offspring->threads, &tid);
    return thread && thread->comm[0] ? thread->comm : NULL;
}

void pk_offspring_clear(pk_offspring *offspring)
{
    pk_attachment_clear(&offspring->tracker);
    pk_rings_clear(&offspring->tracking);
    pk_rings_clear(&offspring->endings);
    pk_table_clear(&offspring->ids);
    pk_vector_clear(&offspring->records);
    pk_vector_clear(&offspring->news);
    pk_vector_clear(&offspring->legacies);
    pk_table_clear(&offspring->threads);
}
