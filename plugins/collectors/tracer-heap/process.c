#include "process.h"

#include <errno.h>
#include <sys/mman.h>

process *process_find(const heap_run *run, int32_t pid)
{
    PK_EACH (row, &run->processes)
        if ((*row)->pid == pid)
            return *row;
    return NULL;
}

void process_tell(heap_run *run, const process *self, uint64_t time, pk_heap_change change)
{
    pk_heap_change *data = pk_batch_allocate(&run->batch, sizeof *data);
    *data = change;
    pk_custom_record record = {
        {sizeof record, PK_RECORD_CUSTOM, time, self->pid, self->pid, .cpu = -1},
        PK_HEAP_CHANGE,
        {data, sizeof *data, 1}};
    pk_batch_add(&run->batch, &record.header);
}

void process_set_recipe(void *run, int32_t pid, const pk_recipe *recipe)
{
    const process *self = process_find(run, pid);
    if (!self)
        return;
    self->ring->recipe_number = 0;
    if (recipe) {
        self->ring->recipe = *recipe;
        self->ring->recipe_number = recipe->number;
    }
}

pk_error *process_describe(heap_run *run, process *self, int32_t tid, uint64_t time)
{
    pk_space_read(&self->space, &(pk_task){.pid = self->pid, .tid = tid});
    if (self->space.new_code.count)
        pk_describe_lines(&run->describer, &run->files, self->pid, tid, time,
                          self->space.new_code.rows);
    self->space.new_code.count = 0;
    return pk_batch_emit(&run->batch, run->host) ?: pk_runtimes_update(run->tracing->runtimes);
}

pk_error *process_admit(heap_run *run, const visitor *caller)
{
    void *memory = NULL;
    PK_AUTO_CLOSE int file = share_memory(sizeof(ring), &memory);
    if (file < 0) {
        pk_log(run->host, PK_LOG_WARNING, "the heap of a process is not recorded: %s",
               strerror(errno));
        return NULL;
    }
    process *self = *pk_push(&run->processes, PK_NEW(process));
    *self = (process){caller->pid, caller->pid != caller->hello.pid, .ring = memory};
    self->ring->bytes_per_sample = (uint64_t)pk_option_integer(run->host, "heap-every");
    self->ring->stack_limit = run->tracing->stack_limit;
    self->ring->clock = run->clock;

    uint64_t now = pk_now(run->clock);
    PK_AUTO_FREE char *name = pk_read_text("/proc/%d/comm", self->pid);
    if (caller->hello.has_own_allocator)
        pk_log(run->host, PK_LOG_WARNING,
               "%s has its own malloc, which cannot be interposed, so only its calls of mmap are "
               "recorded; link the allocator as a shared library",
               name ?: "a program");
    pk_thread_name_record exec = {{sizeof exec, PK_RECORD_THREAD_NAME, now, self->pid, self->pid,
                                   -1, .flags = PK_THREAD_EXEC},
                                  name ?: ""};
    if (!run->tracing->has_sampler)
        pk_batch_add(&run->batch, &exec.header);
    pk_error *error = process_describe(run, self, self->pid, now);
    if (!self->space.regions.count)
        pk_log(run->host, PK_LOG_WARNING,
               "the allocations of %s have no names: its mappings may not be read",
               name ?: "a program");
    pk_recipe recipe;
    if (run->tracing->runtimes->recipes &&
        pk_recipes_get(run->tracing->runtimes->recipes, self->pid, &recipe))
        process_set_recipe(run, self->pid, &recipe);
    door_answer(run->door, caller, file);
    return error;
}

void process_remove(heap_run *run, process *self)
{
    uint32_t place = 0;
    while (run->processes.rows[place] != self)
        place++;
    run->processes.rows[place] = run->processes.rows[--run->processes.count];
    self->ring->is_closed = true;
    futex_wake(&self->ring->tail);
    munmap(self->ring, sizeof(ring));
    pk_space_clear(&self->space);
    pk_vector_clear(&self->regions);
    pk_table_clear(&self->threads);
    free(self);
}
