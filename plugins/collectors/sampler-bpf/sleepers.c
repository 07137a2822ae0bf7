#include "sleepers.h"

#include "base/system.h"
#include "base/table.h"
#include "sampler/capture.h"
#include "sampler/remote.h"
#include "sampler/waited.h"
#include "waits.h"

/* A thread may wake while its stack is read, so each group is checked before it is emitted. */
#define GROUP_BYTES (64 << 20)

struct sleeper {
    const struct thread_state *state;
    pk_capture capture;
    pk_bytes captured;
};

typedef PK_VECTOR(struct sleeper) sleepers;

static pk_array states_in(const pk_bytes *listing)
{
    return (pk_array){listing->rows, listing->count / sizeof(struct thread_state),
                      sizeof(struct thread_state)};
}

static void add_user_stack(pk_batch *batch, struct sleeper *sleeper, pk_raw_sample_record *sample)
{
    const struct thread_state *state = sleeper->state;
    pk_bpf_add_registers(batch, state->registers, sample);
    pk_capture_lend(&sleeper->capture, state->facts.sp, sample);
    sample->captured = PK_ARRAY_OF(&sleeper->captured);
}

static pk_error *emit_group(const struct sleepers_request *request, sleepers *group, uint64_t time,
                            uint64_t monotonic)
{
    PK_AUTO_VECTOR pk_bytes listing = {0};
    pk_error *error = pk_bpf_iterate(request->program->object, "list_waiters", &listing);
    PK_AUTO_TABLE PK_TABLE(struct {
        int32_t key;
        uint64_t all_switches;
    }) still_off = {0};
    PK_EACH_ROW (struct thread_state, state, states_in(&listing))
        if (!state->is_on_cpu)
            pk_table_put(&still_off, &state->tid, NULL)->all_switches = state->all_switches;

    PK_AUTO(pk_batch_clear) pk_batch batch = {0};
    PK_EACH (sleeper, group) {
        const struct thread_state *state = sleeper->state;
        pk_raw_sample_record sample = {
            {sizeof sample, PK_RECORD_RAW_SAMPLE, time, state->pid, state->tid, .cpu = -1},
            .event = request->event,
            .weight = state->waits.switches};
        __auto_type now = pk_table_find(&still_off, &state->tid);
        bool is_intact = now && !state->is_on_cpu && now->all_switches == state->all_switches;
        if (is_intact && request->has_stacks)
            sample.kernel_stack =
                (pk_array){state->kernel_stack, state->kernel_depth, sizeof(uint64_t)};
        if (is_intact && state->facts.sp && request->has_stacks)
            add_user_stack(&batch, sleeper, &sample);
        waits_add_rest(&batch, &sample.header, state->waits, false);
        if (state->left_at) {
            uint64_t end = PK_MAX(monotonic, PK_MAX(state->left_at, state->woken_at) + 1);
            waits_add(&batch, &sample.header,
                      (pk_waited){end - state->left_at, PK_WAITED_GOES_ON,
                                  .runnable = state->woken_at ? end - state->woken_at : 0});
            pk_batch_add(&batch, &sample.header);
        }
        error = error ? error : pk_batch_emit(&batch, request->host);
        pk_capture_clear(&sleeper->capture);
        pk_vector_clear(&sleeper->captured);
    }
    group->count = 0;
    return error;
}

pk_error *sleepers_begin(const struct sleepers_request *request)
{
    pk_record header = {.time = pk_now(request->clock), .pid = -1, .tid = -1, .cpu = -1};
    PK_AUTO_VECTOR pk_bytes running = {0};
    pk_error *error = pk_bpf_iterate(request->program->object, "begin_waits", &running);
    PK_AUTO(pk_batch_clear) pk_batch batch = {0};
    waits_add(&batch, &header, (pk_waited){1, .flags = PK_WAITED_UNLESS_HEARD_OF});
    for (const int32_t *ids = (const void *)running.rows; running.count;
         ids += 2, running.count -= 2 * sizeof *ids) {
        header.pid = ids[0];
        header.tid = ids[1];
        waits_add(&batch, &header, (pk_waited){1, .flags = PK_WAITED_RUNS});
    }
    return error ? error : pk_batch_emit(&batch, request->host);
}

pk_error *sleepers_emit(const struct sleepers_request *request)
{
    uint64_t time = pk_now(request->clock), monotonic = pk_now(CLOCK_MONOTONIC);
    PK_AUTO_VECTOR pk_bytes listing = {0};
    pk_error *error = pk_bpf_iterate(request->program->object, "list_waiters", &listing);
    if (error)
        return error;

    PK_AUTO_VECTOR sleepers group = {0};
    size_t bytes = 0;
    PK_EACH_ROW (struct thread_state, state, states_in(&listing)) {
        struct sleeper *sleeper = pk_push(&group, (struct sleeper){.state = state});
        pk_thread_facts facts = state->facts;
        facts.limit = request->stack_limit;
        if (state->left_at && facts.sp && request->has_stacks) {
            pk_copy_stacks(state->tid, facts, &sleeper->capture);
            pk_recipes_capture(request->recipes, state->pid, state->tid, facts.thread_pointer,
                               &sleeper->captured);
        }
        if ((bytes += sleeper->capture.bytes.count) < GROUP_BYTES)
            continue;
        bytes = 0;
        if ((error = emit_group(request, &group, time, monotonic)))
            return error;
    }
    return group.count ? emit_group(request, &group, time, monotonic) : NULL;
}
