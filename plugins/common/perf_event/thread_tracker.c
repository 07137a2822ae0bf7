#include "perf_event/thread_tracker.h"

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

bool pk_kernel_reports_exit_counts(const pk_target *target)
{
    pk_handle trial = {.cpu = sched_getcpu()};
    struct perf_event_attr attr = pk_dummy_attr(target->clock);
    attr.inherit = attr.inherit_stat = 1;
    PK_AUTO_CLOSE int fd = trial.fd = pk_perf_event_open(&attr, 0, trial.cpu, -1, 0);
    /* The ring's event is not inherited, so the kernel will not swap the two threads' contexts. */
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
 * An exiting thread writes to the rings of all CPUs, and the kernel only serialises the writers of
 * one event. Two events that shared a ring could corrupt it, so each request has its own rings.
 */
static int try_rings(pk_thread_tracker *self, const pk_attachment *counters, const pk_ids *cpus,
                     size_t size, bool prompt)
{
    pk_rings_clear(&self->tracking);
    pk_rings_clear(&self->exit_rings);
    pk_ring_shape shape = {size, prompt ? 1 : 0, counters->target->clock};
    int refusal = pk_rings_add(&self->tracking, shape, cpus);
    PK_EACH (request, &counters->requests)
        if (!refusal && request->attr.inherit_stat)
            refusal = pk_rings_add(&self->exit_rings, shape, cpus);
    return refusal;
}

pk_error *pk_thread_tracker_route_exit_counts(pk_thread_tracker *tracked,
                                              const pk_attachment *counters)
{
    uint32_t cpus = tracked->tracking.count;
    pk_rings of_request = {tracked->exit_rings.rows, cpus, cpus};
    PK_EACH (request, &counters->requests) {
        if (!request->attr.inherit_stat)
            continue;
        PK_EACH (handle, &counters->handles) {
            if (pk_handle_request(counters, handle) != request)
                continue;
            uint64_t id = pk_handle_id(handle);
            pk_table_put(&tracked->ids, &id, NULL)->handle = handle - counters->handles.rows;
            pk_error *error = pk_rings_route_handle(&of_request, handle);
            if (error)
                return error;
        }
        of_request.rows += cpus;
    }
    return NULL;
}

static pk_error *open_rings(pk_thread_tracker *self, const pk_attachment *counters, bool prompt)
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

static pk_known_thread *thread_of(pk_thread_tracker *self, int32_t pid, int32_t tid)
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

static void name_existing(pk_thread_tracker *self, int32_t pid)
{
    PK_AUTO_VECTOR pk_ids tids = {0};
    pk_list_ids(&tids, "/proc/%d/task", pid);
    PK_EACH (tid, &tids) {
        pk_thread_status status = pk_thread_status_of(*tid);
        name(thread_of(self, pid, *tid), status.comm, 0);
    }
}

pk_error *pk_thread_tracker_open(pk_thread_tracker *tracked, const pk_attachment *counters,
                                 bool prompt)
{
    tracked->tracker =
        (pk_attachment){.target = counters->target,
                        .later_requests = counters->per_cpu ? counters->requests.count : 0,
                        .per_cpu = true,
                        .whole_processes = true,
                        .may_repeat = true,
                        .always_on = true};
    struct perf_event_attr tracker = pk_tracker_attr(counters->target->clock);
    pk_request_helper(&tracked->tracker, "tracker", &tracker);
    pk_error *error = pk_attachment_open(&tracked->tracker);
    if (error || (error = open_rings(tracked, counters, prompt)))
        return error;
    PK_AUTO_VECTOR pk_ids pids = {0};
    pk_attachment_pids(&tracked->tracker, &pids);
    PK_EACH (pid, &pids)
        name_existing(tracked, *pid);
    return NULL;
}

static pk_cursor body_of(const struct perf_event_header *header)
{
    return pk_cursor_over(header + 1, header->size - sizeof *header, 0);
}

static void track(pk_thread_tracker *self, timed_record record)
{
    pk_cursor body = body_of(record.header);
    int32_t pid = (int32_t)pk_cursor_u32(&body);
    int32_t second = (int32_t)pk_cursor_u32(&body); /* a tid, or the parent's pid */
    if (record.header->type == PERF_RECORD_COMM) {
        name(thread_of(self, pid, second), pk_cursor_text(&body), record.time);
    } else if (record.header->type == PERF_RECORD_FORK) {
        pk_known_thread *thread = thread_of(self, pid, (int32_t)pk_cursor_u32(&body));
        const char *inherited = pk_thread_tracker_name(self, (int32_t)pk_cursor_u32(&body));
        name(thread, inherited ? inherited : "", record.time);
        thread->forked_at = record.time;
        pk_push(&self->task_events, (pk_task_event){thread->key, true, record.time});
    } else if (record.header->type == PERF_RECORD_EXIT) {
        pk_known_thread *thread = thread_of(self, pid, (int32_t)pk_cursor_u32(&body));
        thread->exited_at = record.time;
        pk_push(&self->task_events, (pk_task_event){thread->key, false, record.time});
    }
    self->overflowed |= record.header->type == PERF_RECORD_LOST;
}

static int compare_times(const void *a, const void *b)
{
    return PK_COMPARE(((const timed_record *)a)->time, ((const timed_record *)b)->time);
}

/* PERF_RECORD_LOST only comes before a later record, so a full ring counts as a loss too. */
static void take_records(pk_thread_tracker *self, pk_rings *rings)
{
    self->records.count = 0;
    PK_EACH (ring, rings) {
        self->overflowed |= pk_ring_room(ring) < LARGEST_RECORD;
        pk_ring_take(ring, 0, &self->records);
    }
}

static void read_tracking(pk_thread_tracker *self)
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

static void add_exit_count(pk_thread_tracker *self, pk_cursor body)
{
    pk_thread_reading exit_count = {.pid = (int32_t)pk_cursor_u32(&body)};
    exit_count.tid = (int32_t)pk_cursor_u32(&body);
    pk_cursor_copy(&body, &exit_count.reading, sizeof exit_count.reading);
    uint64_t id = pk_cursor_u64(&body);
    __auto_type known = pk_table_find(&self->ids, &id);
    if (known)
        pk_push(&self->exit_counts, exit_count)->handle = known->handle;
}

void pk_thread_tracker_read(pk_thread_tracker *tracked)
{
    tracked->task_events.count = tracked->exit_counts.count = 0;
    read_tracking(tracked);
    take_records(tracked, &tracked->exit_rings);
    PK_EACH_TAKEN(header, &tracked->records)
    {
        tracked->overflowed |= header->type == PERF_RECORD_LOST;
        if (header->type == PERF_RECORD_READ)
            add_exit_count(tracked, body_of(header));
    }
}

const char *pk_thread_tracker_name(const pk_thread_tracker *tracked, int32_t tid)
{
    const pk_known_thread *thread = pk_table_find(&tracked->threads, &tid);
    return thread && thread->comm[0] ? thread->comm : NULL;
}

void pk_thread_tracker_clear(pk_thread_tracker *tracked)
{
    pk_attachment_clear(&tracked->tracker);
    pk_rings_clear(&tracked->tracking);
    pk_rings_clear(&tracked->exit_rings);
    pk_table_clear(&tracked->ids);
    pk_vector_clear(&tracked->records);
    pk_vector_clear(&tracked->task_events);
    pk_vector_clear(&tracked->exit_counts);
    pk_table_clear(&tracked->threads);
}
