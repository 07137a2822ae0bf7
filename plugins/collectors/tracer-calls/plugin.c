/*
 * The tracer of --calls and --syscalls. Each file of this folder uses only those before it:
 *
 *     protocol, tracer.bpf         the programs that time calls, and what they send
 *     functions, exits, choice     which instructions of which files get a probe
 *     probes                       setting those
 *     syscalls, samples            from what is sent to records
 *     plugin                       the run
 */
#include "probes.h"
#include "samples.h"
#include "syscalls.h"

#include "base/system.h"
#include "perf_event/threads.h"

#include <errno.h>
#include <profkit/plugin.h>
#include <sys/timerfd.h>

#define SETTINGS ".data.settings"
#define DISTORTING_SHARE 0.1

PK_EMBED_BPF(BPF_OBJECT);

struct tracer {
    const pk_host *host;
    char *command; /* NULL unless it is the target */
    choice chosen;
    struct bpf_object *object;
    struct settings settings;
    struct tallies tallies; /* as they were read last */
    links links;
    samples samples;
    int timer;
    uint64_t probe_cost;
};

static void *create(const pk_tracing *tracing, uint32_t first_event)
{
    struct tracer *self = PK_NEW(struct tracer);
    self->host = &tracing->runtimes->host;
    self->samples = (samples){tracing, self->host, .first_event = first_event};
    self->timer = -1;
    return self;
}

static pk_error *wrap(void *instance, uint32_t target_flags, pk_array command, pk_array *wrapped)
{
    (void)wrapped;
    if (target_flags & PK_TARGET_LAUNCHED)
        ((struct tracer *)instance)->command = pk_strdup(pk_array_text(command, 0));
    return NULL;
}

/* ---- Opening ---- */

static struct bpf_program *named(const struct tracer *self, const char *name)
{
    return bpf_object__find_program_by_name(self->object, name);
}

static pk_error *update_settings(const struct tracer *self)
{
    return pk_bpf_put(self->object, SETTINGS, 0, &self->settings);
}

static void read_map(const struct tracer *self, const char *name, void *value)
{
    bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(self->object, name), &(uint32_t){0}, value);
}

static void set_recipe(void *instance, int32_t pid, const pk_recipe *recipe)
{
    struct tracer *self = instance;
    pk_bpf_set_recipe(self->object, pid, recipe);
    if (recipe && !self->settings.has_recipes++)
        pk_error_destroy(update_settings(self));
}

static pk_error *load(struct tracer *self, const pk_target *target)
{
    bool wants_syscalls = pk_option_integer(self->host, "syscalls");
    bpf_program__set_autoload(named(self, "on_syscall"), wants_syscalls);
    bpf_program__set_autoload(named(self, "on_syscall_exit"), wants_syscalls);
    bpf_program__set_autoload(named(self, "on_probe"), self->chosen.count);
    bpf_map__set_autocreate(bpf_object__find_map_by_name(self->object, "open_calls"),
                            self->chosen.count);
    bpf_map__set_max_entries(bpf_object__find_map_by_name(self->object, "target_ids"),
                             pk_bpf_room_for_ids(target));
    const pk_tracing *tracing = self->samples.tracing;
    self->settings = (struct settings){
        .stack_limit = tracing->stack_limit, .own_pid = getpid(), .is_held = self->command != NULL};
    if (target->cpus.count ||
        !pk_bpf_describe_target(target, tracing->sampling->no_inherit, &self->settings.target))
        return pk_fail("it follows processes or a cgroup of version 2, and no chosen CPUs");
    return pk_bpf_load(self->object) ?: update_settings(self) ?: pk_bpf_put_ids(self->object, target);
}

static pk_error *attach_to_kernel(struct tracer *self)
{
    struct bpf_program *each;
    bpf_object__for_each_program(each, self->object)
    {
        if (!bpf_program__autoload(each) ||
            bpf_program__expected_attach_type(each) != BPF_TRACE_RAW_TP)
            continue;
        if (!*pk_push(&self->links, bpf_program__attach(each)))
            return pk_fail_errno(errno, "cannot attach %s to the kernel", bpf_program__name(each));
    }
    PK_AUTO_VECTOR pk_bytes nothing = {0};
    pk_error *error = pk_bpf_iterate(self->object, "find_members", &nothing);
    read_map(self, SETTINGS, &self->settings);
    return error;
}

/* A probe cannot be inherited, so to cover a command's children it must be set in every process. */
static pk_error *set_probes(struct tracer *self, const pk_target *target)
{
    const struct bpf_program *program = named(self, "on_probe");
    if (!self->chosen.count)
        return NULL;
    self->probe_cost = probes_measure(&self->links, program, self->host);
    pk_array ids = target->tids.count ? target->tids : target->pids;
    if (!ids.count || (self->command && self->settings.target.inherits))
        return probes_set(&self->links, program, &self->chosen, ALL_PROCESSES);
    PK_AUTO_VECTOR pk_ids done = {0};
    pk_error *error = NULL;
    PK_EACH_ROW (int32_t, id, ids)
        if (!error && !pk_ids_contain(&done, pk_process_of(*id)))
            error = probes_set(&self->links, program, &self->chosen,
                               *pk_push(&done, pk_process_of(*id)));
    return error;
}

static pk_error *define_event(const struct tracer *self, bool is_syscall)
{
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                             .event = self->samples.first_event + is_syscall,
                             .name = is_syscall ? "syscall-time" : "call-time", .unit = "ns"};
    event.header.flags = PK_EVENT_SAMPLED | PK_EVENT_EXACT | PK_EVENT_TRACED | PK_EVENT_CALLS;
    return pk_emit(self->host, &event.header);
}

static pk_error *open_target(void *instance, const pk_target *target)
{
    struct tracer *self = instance;
    const char *flag = pk_option_list(self->host, "calls").count ? "--calls" : "--syscalls";
    pk_error *error = choice_make(&self->chosen, self->host, target, self->command);
    if (error)
        return error;
    if ((error = pk_bpf_open(PK_EMBEDDED_BPF, &self->object)) || (error = load(self, target)) ||
        (error = samples_open(&self->samples, self->object)) || (error = attach_to_kernel(self)) ||
        (error = set_probes(self, target)))
        return pk_error_wrap(error, "%s", flag);
    self->samples.clock = target->clock;
    pk_recipes *recipes = self->samples.tracing->runtimes->recipes;
    if (recipes)
        recipes->listeners[PK_KEEPER_CALLS] = (pk_recipe_listener){set_recipe, self};
    struct timespec interval = {.tv_nsec = PK_RUNTIME_DELAY_MILLISECONDS * PK_MILLISECOND / 2};
    self->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    timerfd_settime(self->timer, 0, &(struct itimerspec){interval, interval}, NULL);
    error = self->chosen.count ? define_event(self, false) : NULL;
    return error || !pk_option_integer(self->host, "syscalls") ? error : define_event(self, true);
}

/* ---- The run ---- */

static pk_error *start(void *instance)
{
    struct tracer *self = instance;
    self->settings.is_on = true;
    pk_error *error =
        pk_option_integer(self->host, "syscalls") ? syscalls_describe(self->host) : NULL;
    return error ?: update_settings(self);
}

static pk_error *stop(void *instance)
{
    struct tracer *self = instance;
    self->settings.is_on = false;
    return update_settings(self);
}

static int32_t descriptor(void *instance)
{
    return ((struct tracer *)instance)->timer;
}

static pk_error *read_calls(void *instance, uint32_t *finished)
{
    struct tracer *self = instance;
    (void)finished;
    uint64_t ticks;
    if (read(self->timer, &ticks, sizeof ticks) < 0 && errno != EAGAIN)
        return pk_fail_errno(errno, "cannot read a timer");
    struct tallies before = self->tallies;
    read_map(self, ".bss", &self->tallies);
    pk_error *error =
        self->tallies.summed != before.summed ? samples_read_sums(&self->samples) : NULL;
    for (uint32_t i = 0; !error && i < PK_COUNT_OF(before.lost); i++) {
        pk_loss_record loss = {PK_RECORD_HEADER(pk_loss_record, PK_RECORD_LOSS),
                               self->samples.first_event + i,
                               .lost = self->tallies.lost[i] - before.lost[i]};
        loss.header.time = pk_now(self->samples.clock);
        error = loss.lost ? pk_emit(self->host, &loss.header) : NULL;
    }
    return error ?: samples_read(&self->samples);
}

static void report_on(const struct tracer *self, uint32_t number)
{
    const pk_host *host = self->host;
    const char *name = self->chosen.rows[number].name;
    struct sum total = self->samples.totals[number];
    uint64_t entered = self->tallies.entered[number], early = self->tallies.left_early[number];
    if (entered > total.calls)
        pk_log(host, PK_LOG_NOTICE,
               "%s of %s calls of %s are not counted, because they did not return: an exception, "
               "longjmp or a jump through a table left them, or they were still running",
               pk_grouped(entered - total.calls).text, pk_grouped(entered).text, name);
    if (early)
        pk_log(host, PK_LOG_WARNING,
               "%s calls of %s ended by jumping to another library or through a pointer, and the "
               "time after that jump is missing",
               pk_grouped(early).text, name);
    if ((double)(self->probe_cost * total.calls) > DISTORTING_SHARE * (double)total.length)
        pk_log(host, PK_LOG_WARNING,
               "tracing distorts %s: its calls took %s on average, and the probes add at least %s "
               "to each",
               name, pk_duration((double)total.length / (double)total.calls).text,
               pk_duration((double)self->probe_cost).text);
}

static pk_error *finish(void *instance)
{
    struct tracer *self = instance;
    pk_error *error = read_calls(self, NULL);
    uint64_t entered = 0;
    for (uint32_t i = 0; i < self->chosen.count; i++) {
        report_on(self, i);
        entered += self->tallies.entered[i];
    }
    if (self->chosen.count && !entered)
        pk_log(self->host, PK_LOG_WARNING,
               "no traced function was called; the compiler may have inlined the calls, or another "
               "file may have a function of that name");
    else if (self->probe_cost)
        pk_log(self->host, PK_LOG_NOTICE, "tracing added at least %s to each of %s calls",
               pk_duration((double)self->probe_cost).text, pk_grouped(entered).text);
    return error;
}

static void destroy(void *instance)
{
    struct tracer *self = instance;
    if (self->samples.tracing->runtimes->recipes)
        self->samples.tracing->runtimes->recipes->listeners[PK_KEEPER_CALLS].changed = NULL;
    links_clear(&self->links);
    samples_close(&self->samples);
    bpf_object__close(self->object);
    choice_clear(&self->chosen);
    pk_close_at_exit_(&self->timer);
    free(self->command);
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
                                           .read = read_calls,
                                           .stop = stop,
                                           .finish = finish}};
static const pk_extension EXTENSIONS[] = {{PK_TRACER, &TRACER}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "tracer-calls",
    .summary = "For the collector sample: times calls of functions and system calls, with BPF",
    .extensions = PK_ARRAY(EXTENSIONS),
};
