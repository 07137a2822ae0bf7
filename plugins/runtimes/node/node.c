/*
 * The runtime `node`. V8 can log each piece of code that it makes, with its function and what was
 * inlined into it. Every JavaScript frame is a native frame too, so its address tells which it is.
 *
 *     preload ─▶ inbox ─▶ log ─▶ isolate ─▶ code ─▶ frames
 */
#include "command.h"
#include "frames.h"
#include "inbox.h"
#include "protocol.h"

#include "base/system.h"
#include "preload/path.h"

#include <profkit/plugin.h>

typedef struct node_run {
    inbox *inbox;
    PK_TABLE(struct {
        int32_t key;
        struct node_process *process; /* NULL once it has ended */
    }) processes;
} node_run;

typedef struct node_process {
    const pk_process *process;
    node_run *run;
    PK_VECTOR(v8_log *) logs; /* of the main thread and of each worker */
    code_map code;
    pk_numbers addresses; /* of the sample at hand */
} node_process;

/* ---- Launching ---- */

static pk_error *prepare(const pk_launch *launch, void **prepared)
{
    if (!may_lead_to_node(launch->command))
        return NULL;
    PK_AUTO_FREE char *preload = NULL;
    PK_AUTO_FREE node_run *run = PK_NEW(node_run);
    pk_error *error = pk_find_preload("node.preload", &preload);
    if (error || (error = inbox_open(launch->host, &run->inbox)))
        return error;
    const char *theirs = getenv("LD_PRELOAD") ?: "";
    PK_AUTO_FREE char *both = pk_format("%s%s%s", theirs, *theirs ? ":" : "", preload);
    launch->set_variable(launch, "LD_PRELOAD", both);
    launch->set_variable(launch, SOCKET_VARIABLE, run->inbox->name);
    *prepared = PK_TAKE(run);
    return NULL;
}

static void release(void *prepared)
{
    node_run *run = prepared;
    inbox_close(run->inbox);
    pk_table_clear(&run->processes);
    free(run);
}

/* ---- Processes ---- */

/* One that was not launched stays without frames, and the symbolizer `jit` says what to pass. */
static pk_error *attach(const pk_process *process, void **instance)
{
    node_process *self = *instance = PK_NEW(node_process);
    *self = (node_process){.process = process, .run = process->prepared};
    if (self->run)
        pk_table_put(&self->run->processes, &process->pid, NULL)->process = self;
    return NULL;
}

static void detach(void *instance)
{
    node_process *self = instance;
    if (self->run)
        pk_table_put(&self->run->processes, &self->process->pid, NULL)->process = NULL;
    PK_EACH (log, &self->logs)
        log_destroy(*log);
    pk_vector_clear(&self->logs);
    code_map_clear(&self->code);
    pk_vector_clear(&self->addresses);
    free(self);
}

/* ---- Samples ---- */

/* Reading no further than the sample keeps it from code that took its addresses later. */
static void advance(node_process *self, uint64_t time)
{
    for (v8_log *log; (log = inbox_take(self->run->inbox, self->process->pid, time));) {
        log->isolate = (isolate){.process = self->process, .code = &self->code};
        pk_push(&self->logs, log);
    }
    uint32_t left = 0;
    PK_EACH (log, &self->logs) {
        if (log_advance(*log, time))
            self->logs.rows[left++] = *log;
        else
            log_destroy(*log);
    }
    self->logs.count = left;
}

static uint64_t monotonic_time(const pk_process *process, uint64_t time)
{
    if (process->clock == CLOCK_MONOTONIC)
        return time;
    uint64_t age = pk_now(process->clock) - time;
    return pk_now(CLOCK_MONOTONIC) - age;
}

static uint32_t walk(void *instance, const pk_runtime_walk *sample)
{
    node_process *self = instance;
    if (!self->run)
        return PK_WALK_WHOLE;
    /* Until its exec, a child runs in a copy of its parent's code. */
    __auto_type parent = pk_table_find(&self->run->processes, &self->process->parent_pid);
    node_process *owner = parent && parent->process ? parent->process : self;
    advance(owner, monotonic_time(self->process, sample->sample->header.time));
    /* V8 may run its builtins from a second mapping, and its log lists them at either one. */
    self->addresses.count = 0;
    PK_EACH_ROW (uint64_t, address, sample->addresses) {
        uint64_t other = self->process->other_address(self->process, *address);
        pk_push(&self->addresses,
                other != *address && code_map_find(&owner->code, other) ? other : *address);
    }
    add_frames(self->process, &owner->code, sample, &self->addresses);
    return PK_WALK_WHOLE;
}

static const pk_runtime RUNTIME = {.size = sizeof RUNTIME,
                                   .flags = PK_RUNTIME_FILES_ARE_MODULES,
                                   .language = "JavaScript",
                                   .symbol = "node_module_register",
                                   .libraries = "libnode.so*",
                                   .attach = attach,
                                   .detach = detach,
                                   .walk = walk,
                                   .prepare = prepare,
                                   .release = release};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_RUNTIME,
    .name = "node",
    .summary = "JavaScript functions of a launched Node.js 18 to 26",
    .runtime = &RUNTIME,
};
