#include "perf_event/thread_counters.h"

static void destroy(pk_counted_thread *thread)
{
    pk_attachment_clear(&thread->counters);
    free(thread);
}

void pk_thread_counters_add(pk_thread_counters *new_threads, int32_t tid, bool on)
{
    const pk_attachment *model = new_threads->model;
    pk_counted_thread *thread = PK_NEW(pk_counted_thread);
    *thread = (pk_counted_thread){
        .tid = tid,
        .target = {.size = sizeof thread->target,
                   .tids = {&thread->tid, 1, sizeof tid},
                   .cpus = model->target->cpus,
                   .clock = model->target->clock},
        .counters = {.target = &thread->target, .per_cpu = model->per_cpu, .threads_only = true}};
    pk_append(&thread->counters.requests, model->requests.rows, model->requests.count);
    pk_error *error = pk_attachment_open(&thread->counters);
    if (!error && on)
        error = pk_attachment_enable(&thread->counters);
    if (error || !thread->counters.handles.count) {
        destroy(thread);
        new_threads->missed += !error;
        if (error && new_threads->refused++ == 0)
            new_threads->refusal = error;
        else
            pk_error_destroy(error);
        return;
    }
    pk_push(&new_threads->running, thread);
    new_threads->opened++;
}

static void add_to_sums(const pk_thread_counters *new_threads, const pk_counted_thread *thread,
                        pk_count_sums *sums)
{
    PK_AUTO_VECTOR pk_thread_readings entries = {0};
    /* Only an inherited group can fail to be read. */
    pk_error_destroy(pk_read_counters(&thread->counters, &entries));
    pk_aggregate(new_threads->aggregation, &thread->counters, &entries, sums);
}

void pk_thread_counters_remove(pk_thread_counters *new_threads, int32_t tid, pk_count_sums *sums)
{
    PK_EACH (thread, &new_threads->running) {
        if ((*thread)->tid != tid)
            continue;
        add_to_sums(new_threads, *thread, sums);
        destroy(*thread);
        *thread = new_threads->running.rows[--new_threads->running.count];
        return;
    }
}

void pk_thread_counters_sum(const pk_thread_counters *new_threads, pk_count_sums *sums)
{
    PK_EACH (thread, &new_threads->running)
        add_to_sums(new_threads, *thread, sums);
}

pk_error *pk_thread_counters_switch(pk_thread_counters *new_threads, bool on)
{
    PK_EACH (thread, &new_threads->running) {
        pk_attachment *counters = &(*thread)->counters;
        pk_error *error = on ? pk_attachment_enable(counters) : pk_attachment_disable(counters);
        if (error)
            return error;
    }
    return NULL;
}

void pk_thread_counters_clear(pk_thread_counters *new_threads)
{
    PK_EACH (thread, &new_threads->running)
        destroy(*thread);
    pk_vector_clear(&new_threads->running);
    pk_error_destroy(PK_TAKE(new_threads->refusal));
}
