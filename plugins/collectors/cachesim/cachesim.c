/* The collector `cachesim`: exact cache misses and branches from Valgrind's callgrind. */
#include "base/system.h"
#include "control.h"
#include "log_keeper.h"
#include "programs.h"
#include "results.h"

#include <profkit/plugin.h>

typedef struct cachesim {
    const pk_host *host;
    pk_cache_mode mode;
    geometry caches[CACHES];
    /* Of the current run */
    simulation *run;
    int32_t clock;
    instrumentation wanted;
    uint64_t resumed;
    simulated_time time;
    uint32_t programs_at_start;
} cachesim;

static const pk_option options[] = {
    PK_CACHE_MODE_OPTION,
    {.name = "l1i",
     .type = PK_OPTION_TEXT,
     .help = "The level 1 instruction cache as SIZE,WAYS,LINE, such as 32K,8,64; by default this "
             "machine's"},
    {.name = "l1d", .type = PK_OPTION_TEXT, .help = "The level 1 data cache, likewise"},
    {.name = "l2", .type = PK_OPTION_TEXT, .help = "The level 2 cache, likewise"},
};

static pk_error *create(const pk_host *host, void **self)
{
    PK_AUTO_FREE cachesim *sim = PK_NEW(cachesim);
    sim->host = host;
    sim->mode = (pk_cache_mode)pk_option_integer(host, "mode");
    for (cache_id i = 0; i < CACHES; i++) {
        const char *text = pk_option_text(host, cache_name(i));
        pk_error *error = text ? geometry_parse(i, text, &sim->caches[i]) : NULL;
        if (error)
            return error;
    }
    *self = PK_TAKE(sim);
    return NULL;
}

static void destroy(void *self)
{
    simulation_destroy(((cachesim *)self)->run);
    free(self);
}

static pk_error *wrap(void *self, uint32_t target_flags, pk_array command, pk_array *wrapped)
{
    cachesim *sim = self;
    for (cache_id i = 0; i < CACHES; i++)
        if (!sim->caches[i].size)
            sim->caches[i] = geometry_of_machine(sim->host, i);
    const char *valgrind = valgrind_name();
    if (!valgrind)
        return pk_fail("the simulation needs valgrind on PATH: install the package valgrind");
    pk_error *error = simulation_create(sim->host, target_flags & PK_TARGET_PAUSED, &sim->run);
    if (error)
        return error;
    PK_AUTO_FREE char *privileged = privileged_programs();
    simulation_set_command(sim->run, valgrind, sim->caches, privileged, command);
    error = log_keeper_start(sim->run->folder, &sim->run->keeper);
    if (!error)
        *wrapped = PK_ARRAY_OF(&sim->run->arguments);
    return error;
}

static pk_error *open_run(void *self, const pk_target *target)
{
    cachesim *sim = self;
    if (!sim->run || !(target->flags & PK_TARGET_LAUNCHED))
        return pk_fail_usage(NULL, "a simulation has to start the program itself, and cannot "
                                   "attach (-p, -t, -a, -G, --name): give a command after --");
    if (target->cpus.count)
        return pk_fail_usage(NULL, "a simulation cannot tell CPUs apart: leave out -C");
    sim->clock = target->clock;
    sim->wanted = sim->run->at_exec;
    sim->time = (simulated_time){0};
    return results_define(sim->host, sim->mode, sim->caches);
}

static pk_error *start(void *self)
{
    cachesim *sim = self;
    sim->wanted = INSTRUMENTATION_ON;
    pk_error *error = control_switch(sim->run, sim->wanted);
    sim->programs_at_start = sim->run->programs.count;
    sim->resumed = pk_now(sim->clock);
    return error;
}

static int32_t descriptor(void *self)
{
    return ((cachesim *)self)->run->log;
}

/* A program always starts as the command did, so one that comes later may need to be switched. */
static pk_error *read_log(void *self, uint32_t *finished)
{
    cachesim *sim = self;
    *finished = 0;
    pk_held_files_release(&sim->run->objects.files);
    return control_switch(sim->run, sim->wanted);
}

static void warn_of_late_programs(const cachesim *sim)
{
    if (sim->run->at_exec == INSTRUMENTATION_ON)
        return;
    for (uint32_t i = sim->programs_at_start; i < sim->run->programs.count; i++)
        if (sim->run->programs.rows[i].name)
            pk_log(sim->host, PK_LOG_WARNING,
                   "%s was started after the warm-up, so its first moments were not simulated",
                   sim->run->programs.rows[i].name);
}

static pk_error *stop(void *self)
{
    cachesim *sim = self;
    uint64_t now = pk_now(sim->clock);
    sim->time.elapsed += now - sim->resumed;
    if (!sim->time.moment)
        sim->time.moment = sim->resumed + (now - sim->resumed) / 2;
    sim->wanted = INSTRUMENTATION_OFF;
    pk_error *error = control_switch(sim->run, sim->wanted);
    warn_of_late_programs(sim);
    return error;
}

static pk_error *finish(void *self)
{
    cachesim *sim = self;
    pk_error *error = simulation_follow(sim->run);
    if (!error)
        error = results_emit(sim->run, sim->mode, sim->time);
    pk_held_files_warn(&sim->run->objects.files, sim->host);
    simulation_destroy(PK_TAKE(sim->run));
    return error;
}

static const pk_collector collector = {
    .size = sizeof collector,
    .flags = PK_COLLECTOR_LIVE,
    .wrap = wrap,
    .open = open_run,
    .start = start,
    .descriptor = descriptor,
    .read = read_log,
    .stop = stop,
    .finish = finish,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "cachesim",
    .summary = "Simulated cache misses and exact branch counts, from Valgrind's callgrind",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .collector = &collector,
};
