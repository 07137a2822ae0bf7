#include "samples.h"

#include "base/system.h"
#include "syscalls.h"

#include <errno.h>
#include <signal.h>

static struct assembly *assembly_of(samples *self, int32_t tid)
{
    struct assembly *found = NULL;
    PK_EACH (assembly, &self->assemblies) {
        if (assembly->tid == tid)
            return assembly;
        found = found || assembly->tid ? found : assembly;
    }
    found = found ?: pk_push(&self->assemblies, (struct assembly){0});
    found->tid = tid;
    pk_capture_reset(&found->capture);
    found->captured.count = 0;
    return found;
}

static pk_array one_address(samples *self, uint64_t address)
{
    return (pk_array){
        memcpy(pk_batch_allocate(&self->batch, sizeof address), &address, sizeof address), 1,
        sizeof address};
}

static pk_array error_label(samples *self, uint32_t error)
{
    struct {
        pk_label label;
        pk_short_text name;
    } *made = pk_batch_allocate(&self->batch, sizeof *made);
    made->name = error_name(error);
    made->label = (pk_label){"errno", made->name.text};
    return (pk_array){&made->label, 1, sizeof made->label};
}

/* It has only its leaf so far. */
static pk_raw_sample_record sample_of(samples *self, const struct callee *callee, struct sum sum)
{
    pk_raw_sample_record sample = {{sizeof sample, PK_RECORD_RAW_SAMPLE,
                                    sum.ended_at + self->clock_offset, callee->pid, callee->tid,
                                    .cpu = -1},
                                   .event = self->first_event + callee->is_syscall,
                                   .weight = sum.length,
                                   .samples = sum.calls};
    if (callee->is_syscall) {
        sample.kernel_stack = one_address(self, syscall_address(callee->number));
        sample.labels = callee->error ? error_label(self, callee->error) : (pk_array){0};
    } else {
        sample.user_stack = one_address(self, callee->address);
        self->totals[callee->number].calls += sum.calls;
        self->totals[callee->number].length += sum.length;
    }
    return sample;
}

static pk_error *emit_call(samples *self, struct call call, struct assembly *assembly)
{
    pk_raw_sample_record sample =
        sample_of(self, &call.callee, (struct sum){1, call.length, call.ended_at});
    sample.header.cpu = (int32_t)call.cpu;
    /* An exit has the stack that the entry had, and may lie in a function that was jumped to. */
    if (!call.callee.is_syscall) {
        call.registers[REGS_PC] = call.callee.address;
        sample.header.flags |= PK_SAMPLE_KEEPS_LEAF;
    }
    if (self->tracing->stack_limit) {
        pk_bpf_add_registers(&self->batch, call.registers, &sample);
        pk_capture_lend(&assembly->capture, SP_IN(call.registers), &sample);
        sample.captured = pk_captured_or_nothing(assembly->captured.rows, assembly->captured.count);
    }
    assembly->tid = 0;
    pk_batch_add(&self->batch, &sample.header);
    return pk_batch_emit(&self->batch, self->host);
}

/* A result below 0 ends the reading, which a busy target would otherwise keep going. */
static int take_record(void *instance, void *bytes, size_t size)
{
    samples *self = instance;
    const struct record *record = bytes;
    struct assembly *assembly = assembly_of(self, record->tid);
    (void)size;
    if (record->kind == RECORD_STACK)
        memcpy(pk_capture_add(&assembly->capture, record->address, record->size), record + 1,
               record->size);
    else if (record->kind == RECORD_CAPTURED)
        pk_append(&assembly->captured, record + 1, record->size);
    else if ((self->error = emit_call(self, *(const struct call *)bytes, assembly)) ||
             ((const struct call *)bytes)->ended_at > self->read_until)
        return -1;
    return 0;
}

pk_error *samples_open(samples *self, const struct bpf_object *object)
{
    self->sums = bpf_object__find_map_fd_by_name(object, "sums");
    self->ring =
        ring_buffer__new(bpf_object__find_map_fd_by_name(object, "ring"), take_record, self, NULL);
    return self->ring ? NULL : pk_fail_errno(errno, "cannot map the ring of calls");
}

pk_error *samples_read(samples *self)
{
    self->read_until = pk_now(CLOCK_MONOTONIC);
    self->clock_offset =
        self->clock == CLOCK_MONOTONIC ? 0 : pk_now(self->clock) - self->read_until;
    ring_buffer__consume(self->ring);
    return PK_TAKE(self->error);
}

/* ---- Sums ---- */

static void add_sum(samples *self, const struct callee *callee)
{
    struct sum now;
    if (bpf_map_lookup_elem(self->sums, callee, &now) != 0)
        return;
    struct sum *emitted = &pk_table_put(&self->summed, callee, NULL)->emitted;
    if (now.calls == emitted->calls)
        return;
    pk_raw_sample_record sample = sample_of(
        self, callee,
        (struct sum){now.calls - emitted->calls, now.length - emitted->length, now.ended_at});
    sample.truncation = self->tracing->stack_limit ? PK_TRUNCATED_TOO_FREQUENT : PK_STACK_WHOLE;
    pk_batch_add(&self->batch, &sample.header);
    *emitted = now;
}

/* Only a thread that has ended can no longer add to its sums. */
static void forget_ended_threads(samples *self)
{
    __typeof__(self->summed) kept = {0};
    PK_EACH (row, &self->summed) {
        if (kill(row->key.tid, 0) == 0 || errno != ESRCH) {
            *pk_table_put(&kept, &row->key, NULL) = *row;
            continue;
        }
        add_sum(self, &row->key);
        bpf_map_delete_elem(self->sums, &row->key);
    }
    pk_table_clear(&self->summed);
    self->summed = kept;
}

pk_error *samples_read_sums(samples *self)
{
    struct callee key;
    for (const void *last = NULL; bpf_map_get_next_key(self->sums, last, &key) == 0; last = &key)
        add_sum(self, &key);
    if (self->summed.count > MOST_SUMS / 4)
        forget_ended_threads(self);
    return pk_batch_emit(&self->batch, self->host);
}

void samples_close(samples *self)
{
    ring_buffer__free(self->ring);
    pk_batch_clear(&self->batch);
    PK_EACH (assembly, &self->assemblies) {
        pk_capture_clear(&assembly->capture);
        pk_vector_clear(&assembly->captured);
    }
    pk_vector_clear(&self->assemblies);
    pk_table_clear(&self->summed);
}
