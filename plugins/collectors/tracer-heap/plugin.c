/*
 * The tracer of --heap. The library in preload/ samples a process's allocations, and copies their
 * stacks into a ring. Each file of this folder uses only those before it:
 *
 *     protocol             what the library and the plugin tell each other
 *     command, strangers   programs that the library cannot be loaded into
 *     door                 where processes call
 *     regions, process     what is known of each
 *     entries              from its ring to records
 *     plugin               the run
 */
#include "command.h"
#include "entries.h"
#include "strangers.h"

#include "base/proc.h"
#include "preload/path.h"

#include <profkit/plugin.h>

#define LIFE_CHECK_INTERVAL (10 * PK_MILLISECOND)

struct tracer {
    heap_run run;
    strangers strangers;
    uint64_t next_life_check;
};

static void *create(const pk_tracing *tracing, uint32_t first_event)
{
    struct tracer *self = PK_NEW(struct tracer);
    const pk_host *host = &tracing->runtimes->host;
    self->run = (heap_run){tracing, host, first_event,
                           .describer = {.host = host, .batch = &self->run.batch}};
    return self;
}

static pk_error *refuse_target(void)
{
    return pk_fail("--heap preloads a library, so it cannot attach to what is running; give the "
                   "command to launch, as in `profkit record --heap -- COMMAND`");
}

static pk_error *wrap(void *instance, uint32_t target_flags, pk_array command, pk_array *wrapped)
{
    heap_run *run = instance;
    (void)wrapped;
    if (!(target_flags & PK_TARGET_LAUNCHED))
        return refuse_target();
    PK_AUTO_FREE char *preload = NULL;
    pk_error *error = command_check(pk_array_text(command, 0));
    if (error || (error = pk_find_preload(PRELOAD_NAME, &preload)) ||
        (error = door_open(&run->door)))
        return error;
    /* It must come before an allocator that the user preloads. */
    const char *theirs = getenv("LD_PRELOAD") ?: "";
    PK_AUTO_FREE char *both = pk_format("%s%s%s", preload, *theirs ? ":" : "", theirs);
    pk_preparations *variables = &run->tracing->runtimes->preparations;
    pk_preparations_set(variables, "LD_PRELOAD", both);
    pk_preparations_set(variables, DOOR_VARIABLE, run->door->key);
    return NULL;
}

static pk_error *open_target(void *instance, const pk_target *target)
{
    struct tracer *self = instance;
    heap_run *run = &self->run;
    if (!run->door)
        return refuse_target();
    run->clock = target->clock;
    self->strangers.command = *PK_ROW(int32_t, target->pids, 0);
    self->strangers.next_look = pk_now(CLOCK_MONOTONIC) + LIFE_CHECK_INTERVAL;
    if (run->tracing->runtimes->recipes)
        run->tracing->runtimes->recipes->listeners[PK_KEEPER_HEAP] =
            (pk_recipe_listener){process_set_recipe, run};
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                             .event = run->event, .name = PK_ALLOCATIONS, .unit = "bytes"};
    event.header.flags = PK_EVENT_SAMPLED | PK_EVENT_TRACED |
                         (pk_option_integer(run->host, "heap-every") == 1 ? PK_EVENT_EXACT : 0);
    return pk_emit(run->host, &event.header) ?: door_listen(run->door);
}

static void warn_if_cut_short(const heap_run *run, const process *owner)
{
    if (owner->ring->has_given_up)
        pk_log(run->host, PK_LOG_WARNING,
               "the heap of process %d is incomplete, because profkit or a thread stalled for %d "
               "seconds, or "
               "the process damaged its ring; what it freed after that shows as live",
               owner->pid, PATIENCE_SECONDS);
}

static pk_error *end_process(heap_run *run, process *owner, bool has_exited)
{
    pk_error *error = entries_read(run, owner);
    uint64_t now = pk_now(run->clock);
    process_tell(run, owner, now, (pk_heap_change){.kind = PK_HEAP_ENDED});
    pk_record gone = {sizeof gone, PK_RECORD_EXIT, now, owner->pid, owner->pid, .cpu = -1};
    if (has_exited && !run->tracing->has_sampler)
        pk_batch_add(&run->batch, &gone);
    warn_if_cut_short(run, owner);
    process_remove(run, owner);
    return error ?: pk_batch_emit(&run->batch, run->host);
}

static pk_error *end_those_gone(struct tracer *self)
{
    heap_run *run = &self->run;
    pk_error *error = NULL;
    for (uint32_t i = run->processes.count; !error && i-- > 0;)
        if (!pk_proc_is_alive(run->processes.rows[i]->pid, true))
            error = end_process(run, run->processes.rows[i], true);
    self->next_life_check =
        pk_now(CLOCK_MONOTONIC) + LIFE_CHECK_INTERVAL * (1 + run->processes.count / 16);
    return error;
}

/* Those that are gone end first, or their memory and the newcomer's would add up in the peak. */
static pk_error *admit_visitors(struct tracer *self)
{
    heap_run *run = &self->run;
    pk_error *error = NULL;
    for (visitor caller; !error && door_next(run->door, &caller); close(caller.line)) {
        if (run->tracing->sampling->no_inherit && caller.pid != self->strangers.command)
            continue;
        error = run->processes.count < 16 ? end_those_gone(self) : NULL;
        process *earlier = process_find(run, caller.pid);
        if (!error && earlier)
            error = end_process(run, earlier, false);
        error = error ?: process_admit(run, &caller);
        run->door->bell->heartbeat++;
        run->calls++;
    }
    return error;
}

static pk_error *read_rings(heap_run *run)
{
    pk_error *error = NULL;
    PK_EACH (owner, &run->processes)
        error = error ?: entries_read(run, *owner);
    return error;
}

static pk_error *read_all(void *instance, uint32_t *finished)
{
    struct tracer *self = instance;
    heap_run *run = &self->run;
    (void)finished;
    run->door->bell->heartbeat++;
    pk_held_files_release(&run->files);
    if (!run->tracing->sampling->no_inherit)
        strangers_look(&self->strangers, run->host);
    pk_error *error = admit_visitors(self) ?: read_rings(run);
    return error || pk_now(CLOCK_MONOTONIC) < self->next_life_check ? error : end_those_gone(self);
}

static pk_error *set_observing(heap_run *run, bool is_observing)
{
    pk_error *error = read_rings(run);
    run->is_observing = is_observing;
    return error;
}

static pk_error *start(void *run)
{
    return set_observing(run, true);
}

static pk_error *stop(void *run)
{
    return set_observing(run, false);
}

static int32_t descriptor(void *run)
{
    return ((heap_run *)run)->door->poller;
}

static pk_error *finish(void *instance)
{
    heap_run *run = instance;
    PK_EACH (owner, &run->processes)
        warn_if_cut_short(run, *owner);
    pk_held_files_warn(&run->files, run->host);
    if (!run->calls)
        pk_log(run->host, PK_LOG_WARNING,
               "no heap was recorded: the command did not load profkit's library, as when it is "
               "linked statically, or has capabilities or another owner's rights");
    else if (!run->allocations)
        pk_log(run->host, PK_LOG_WARNING,
               "no allocation was sampled: the command allocated less than --heap-every, or not "
               "through malloc, new or mmap");
    return NULL;
}

static void destroy(void *instance)
{
    struct tracer *self = instance;
    heap_run *run = &self->run;
    if (run->tracing->runtimes->recipes)
        run->tracing->runtimes->recipes->listeners[PK_KEEPER_HEAP].changed = NULL;
    /* A process that finds its ring closed calls again, and must then find nobody. */
    door_close(run->door);
    while (run->processes.count)
        process_remove(run, run->processes.rows[0]);
    pk_vector_clear(&run->processes);
    pk_batch_clear(&run->batch);
    pk_table_clear(&run->describer.unreadable);
    pk_code_history_clear(&run->describer.code_history);
    pk_held_files_clear(&run->files);
    pk_vector_clear(&self->strangers.suspects);
    free(self);
}

static const pk_tracer TRACER = {.size = sizeof TRACER,
                                 .create = create,
                                 .destroy = destroy,
                                 .calls = {.size = sizeof(pk_collector),
                                           .wrap = wrap,
                                           .open = open_target,
                                           .start = start,
                                           .descriptor = descriptor,
                                           .read = read_all,
                                           .stop = stop,
                                           .finish = finish}};
static const pk_extension EXTENSIONS[] = {{PK_TRACER, &TRACER}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "tracer-heap",
    .summary = "For the collector sample: records allocations through a preloaded library",
    .extensions = PK_ARRAY(EXTENSIONS),
};
