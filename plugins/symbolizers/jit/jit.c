/* The symbolizer `jit`: names for anonymous code, from its runtime's jitdump or perf map. */
#include "perfmap.h"
#include "process.h"

#include "base/system.h"

#include <fnmatch.h>
#include <profkit/plugin.h>
#include <sys/stat.h>

/* See live_slice(). */
#define SHORTEST_SLICE (4 * PK_MILLISECOND)
#define SLICES_PER_DOUBLING 64

typedef struct pid_row {
    int32_t key;
    process *current; /* NULL until it has anonymous code or a jitdump */
    char comm[16];
} pid_row;

typedef struct anonymous_module {
    uint32_t key;
    bool recorded; /* its recording brought names for it */
    process *owner;
} anonymous_module;

typedef struct symbolizer {
    const pk_host *host;
    source_facts source;
    PK_VECTOR(process *) processes;
    PK_TABLE(pid_row) by_pid;
    PK_TABLE(anonymous_module) modules;
} symbolizer;

/* ---- Following processes ---- */

static process *process_of(symbolizer *self, int32_t pid)
{
    pid_row *row = pk_table_put(&self->by_pid, &pid, NULL);
    if (!row->current) {
        row->current = *pk_push(&self->processes, process_create(pid, self->source));
        memcpy(row->current->comm, row->comm, sizeof row->comm);
    }
    return row->current;
}

static anonymous_module *module_of(symbolizer *self, uint32_t id)
{
    anonymous_module *module = pk_table_put(&self->modules, &id, NULL);
    if (!module->owner) {
        module->owner = process_of(self, self->host->module(self->host, id)->pid);
        process_inspect(module->owner);
    }
    return module;
}

static void begin_source(symbolizer *self, const pk_source_record *source)
{
    pk_table_clear(&self->by_pid);
    struct stat status;
    bool has_owner = source->name && stat(source->name, &status) == 0;
    self->source = (source_facts){.live = source->header.flags & PK_SOURCE_LIVE,
                                  .user = has_owner ? status.st_uid : geteuid()};
}

/* A runtime maps its jitdump only so that a profiler learns the path. */
static void see_mapping(symbolizer *self, const pk_mapping_record *mapping)
{
    if (mapping->identity.kind == PK_MODULE_ANONYMOUS) {
        pk_table_put(&self->modules, &mapping->module, NULL)->owner = NULL; /* it may be new */
        module_of(self, mapping->module);
    } else if (fnmatch("jit-*.dump", pk_base_name(mapping->identity.path), 0) == 0) {
        process *owner = process_of(self, mapping->header.pid);
        if (!owner->dump_path) {
            owner->dump_module = mapping->module;
            owner->dump_sought = false;
        }
    }
}

static void see_thread_name(symbolizer *self, const pk_thread_name_record *record)
{
    if (record->header.pid != record->header.tid)
        return;
    pid_row *row = pk_table_put(&self->by_pid, &record->header.pid, NULL);
    if (record->header.flags & PK_THREAD_EXEC)
        row->current = NULL;
    if ((record->header.flags & PK_THREAD_EXEC) || !row->comm[0])
        snprintf(row->comm, sizeof row->comm, "%s", record->name);
}

static void see_fork(symbolizer *self, const pk_fork_record *record)
{
    int32_t pid = record->header.pid;
    if (record->parent_pid == pid || (record->header.flags & PK_FORK_EXISTING))
        return;
    pid_row parent = *pk_table_put(&self->by_pid, &record->parent_pid, NULL);
    pid_row *child = pk_table_put(&self->by_pid, &pid, NULL);
    child->current = NULL; /* the pid may have been used before */
    memcpy(child->comm, parent.comm, sizeof parent.comm);
    if (parent.current) {
        process *forked = process_of(self, pid);
        forked->parent = parent.current;
        forked->forked_at = record->header.time;
        forked->user = parent.current->user;
    }
}

static void see_record(symbolizer *self, const pk_record *record)
{
    const pk_property_record *property = (const void *)record;
    const pk_names_record *names = (const void *)record;
    if (record->kind == PK_RECORD_SOURCE)
        begin_source(self, (const void *)record);
    else if (record->kind == PK_RECORD_PROPERTY && strcmp(property->key, "clock") == 0)
        self->source.monotonic = strcmp(property->value, "monotonic") == 0;
    else if (record->kind == PK_RECORD_MAPPING)
        see_mapping(self, (const void *)record);
    else if (record->kind == PK_RECORD_THREAD_NAME)
        see_thread_name(self, (const void *)record);
    else if (record->kind == PK_RECORD_FORK)
        see_fork(self, (const void *)record);
    else if (record->kind == PK_RECORD_NAMES && names->identity.kind == PK_MODULE_ANONYMOUS)
        pk_table_put(&self->modules, &names->module, NULL)->recorded = true;
}

static pk_error *see_records(void *self, pk_array batch)
{
    for (uint32_t i = 0; i < batch.count; i++)
        see_record(self, pk_batch_record(batch, i));
    return NULL;
}

/* ---- Epochs: each is numbered by the time at which it begins ---- */

static void update_dump(const symbolizer *self, process *owner)
{
    owner->dump_read_at = owner->source.live ? pk_now(CLOCK_MONOTONIC) : UINT64_MAX;
    pk_error *error = jitdump_update(&owner->dump);
    if (error)
        pk_log(self->host, PK_LOG_WARNING, "%s: %s", owner->dump_path, error->message);
    pk_error_destroy(error);
}

static bool shares_clock(const process *owner)
{
    return owner->source.monotonic && !owner->dump.has_cycle_times;
}

/*
 * A runtime buffers its jitdump, so during a live run a reuse may not be in the file yet. Cutting
 * time into slices lets each be named when the file is whole. They lengthen as the run goes on, so
 * that their number, and with it memory, grows only with the logarithm of its duration.
 */
static uint64_t live_slice(process *owner, uint64_t time)
{
    if (!owner->first_sample)
        owner->first_sample = time;
    uint64_t age = time - PK_MIN(time, owner->first_sample);
    uint64_t length = SHORTEST_SLICE;
    while (age / length >= 2 * SLICES_PER_DOUBLING)
        length *= 2;
    return owner->first_sample + age - age % length;
}

static uint64_t epoch(void *instance, uint32_t module, uint64_t time)
{
    symbolizer *self = instance;
    process *owner = module_of(self, module)->owner;
    if (owner->dump_module == PK_NONE ||
        !process_open_dump(owner, self->host, self->host->module(self->host, module)))
        return 0;
    if (time > owner->dump_read_at)
        update_dump(self, owner);
    if (!shares_clock(owner))
        return 0;
    uint64_t reuse = jitdump_last_reuse(&owner->dump, time);
    uint64_t slice = owner->source.live ? live_slice(owner, time) : 0;
    return PK_MAX(reuse, slice);
}

/* ---- Naming ---- */

static void name_from_dump(const symbolizer *self, process *owner, naming *questions,
                           uint64_t until)
{
    update_dump(self, owner);
    uint32_t ambiguous = jitdump_answer(&owner->dump, questions, shares_clock(owner), until);
    if (ambiguous)
        pk_log(self->host, PK_LOG_WARNING,
               "%s: %u sampled addresses held other code too and got the newest name, because %s",
               owner->dump_path, ambiguous,
               owner->dump.has_cycle_times
                   ? "its times are in cycles; unset JITDUMP_USE_ARCH_TIMESTAMP"
                   : "the samples are on another clock; record with the monotonic one (perf "
                     "record -k mono)");
    if (jitdump_is_cut(&owner->dump))
        pk_log(self->host, PK_LOG_NOTICE,
               "%s is unfinished, so the newest code may have no name, or that of older code; a "
               "runtime writes the rest when it exits in good order",
               owner->dump_path);
}

/* False if there is none. */
static bool name_from_map(const symbolizer *self, const process *owner, naming *questions)
{
    PK_AUTO_FREE char *path = NULL;
    PK_AUTO_CLOSE int fd = process_open_map(owner, self->host, questions->lookup->module, &path);
    if (fd < 0)
        return false;
    perfmap_faults faults;
    pk_error *error = perfmap_answer(fd, questions, &faults);
    if (error)
        pk_log(self->host, PK_LOG_WARNING, "%s: %s", path, error->message);
    pk_error_destroy(error);
    if (faults.bad_lines)
        pk_log(self->host, PK_LOG_WARNING,
               "%s:%llu: expected START SIZE NAME, with hexadecimal numbers; lines skipped: %s",
               path, (unsigned long long)faults.first_bad_line, pk_grouped(faults.bad_lines).text);
    if (faults.ambiguous)
        pk_log(self->host, PK_LOG_NOTICE,
               "%s: entries overlap at %u sampled addresses, which got the newest name; a jitdump "
               "(node --perf-prof) tells them apart by time",
               path, faults.ambiguous);
    return true;
}

#define NODE_ADVICE \
    "run it with --perf-prof or --perf-basic-prof, and with --interpreted-frames-native-stack"

static const char *advice_for(const char *comm)
{
    static const struct {
        const char *program;
        const char *advice;
    } RUNTIMES[] = {
        {"node", NODE_ADVICE},
        {"MainThread", NODE_ADVICE}, /* as Node.js 24 calls itself */
        {"deno", "run it with --v8-flags=--perf-prof"},
        {"java", "run it with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                 "-XX:+DumpPerfMapAtExit, or run `jcmd PID Compiler.perfmap` while it is profiled"},
        {"dotnet", "set DOTNET_PerfMapEnabled=1"},
        {"julia", "set ENABLE_JITPROFILING=1"},
        {"ruby", "run it with --yjit-perf"},
        {"beam", "run it with +JPperf true"},
        {"wasmtime", "run it with --profile=jitdump"},
    };
    for (size_t i = 0; i < PK_COUNT_OF(RUNTIMES); i++)
        if (pk_starts_with(comm, RUNTIMES[i].program))
            return RUNTIMES[i].advice;
    return "have its runtime write a perf map or a jitdump (Node.js: --perf-prof; Java: "
           "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit; .NET: DOTNET_PerfMapEnabled=1)";
}

/* A runtime plugin has named the process's code, so its runtime needs no flag. */
static bool has_runtime_frames(const pk_lookup *lookup)
{
    PK_EACH_ROW (pk_question, question, lookup->questions)
        if (question->flags & PK_FRAME_REPLACED)
            return true;
    return false;
}

static pk_error *symbolize(void *instance, const pk_lookup *lookup)
{
    symbolizer *self = instance;
    if (lookup->module->identity.kind != PK_MODULE_ANONYMOUS)
        return NULL;
    const anonymous_module *module = module_of(self, lookup->module->id);
    process *owner = module->owner;
    PK_AUTO(naming_deinit) naming questions;
    naming_init(&questions, lookup);

    bool has_source = module->recorded || has_runtime_frames(lookup);
    uint64_t until = UINT64_MAX;
    for (process *writer = owner; writer && questions.unanswered; writer = writer->parent) {
        if (process_open_dump(writer, self->host, lookup->module)) {
            name_from_dump(self, writer, &questions, until);
            has_source = true;
        }
        if (questions.unanswered)
            has_source |= name_from_map(self, writer, &questions);
        until = writer->forked_at;
    }
    if (has_source || !questions.unanswered)
        return NULL;
    const char *comm = owner->comm[0] ? owner->comm : "a process";
    if (owner->dump_module == PK_NONE)
        pk_log(self->host, PK_LOG_NOTICE, "the JIT code of %s has no names; %s", comm,
               advice_for(comm));
    else
        pk_log(self->host, PK_LOG_NOTICE,
               "the JIT code of %s has no names, because %s cannot be read; put it in a folder and "
               "name that with --symbol-dir",
               comm, self->host->module(self->host, owner->dump_module)->identity.path);
    return NULL;
}

static pk_error *read_code(void *instance, pk_code_request *request)
{
    symbolizer *self = instance;
    if (request->module->identity.kind != PK_MODULE_ANONYMOUS)
        return NULL;
    for (process *writer = module_of(self, request->module->id)->owner; writer;
         writer = writer->parent) {
        if (!process_open_dump(writer, self->host, request->module))
            continue;
        update_dump(self, writer);
        if (jitdump_read_code(&writer->dump, request))
            return NULL;
    }
    return pk_fail(
        "no jitdump holds this JIT code; have its runtime write one (Node.js: --perf-prof), "
        "and name the folder with --symbol-dir if it has moved");
}

/* ---- The plugin ---- */

static pk_error *create(const pk_host *host, void **instance)
{
    symbolizer *self = PK_NEW(symbolizer);
    self->host = host;
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    symbolizer *self = instance;
    PK_EACH (each, &self->processes)
        process_destroy(*each);
    pk_vector_clear(&self->processes);
    pk_table_clear(&self->by_pid);
    pk_table_clear(&self->modules);
    free(self);
}

static const pk_symbolizer SYMBOLIZER = {
    .size = sizeof SYMBOLIZER, .symbolize = symbolize, .read_code = read_code};
static const pk_listener LISTENER = {.size = sizeof LISTENER, .records = see_records};
static const pk_code_epochs EPOCHS = {.size = sizeof EPOCHS, .epoch = epoch};
static const pk_extension EXTENSIONS[] = {{PK_LISTENER, &LISTENER}, {PK_CODE_EPOCHS, &EPOCHS}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .priority = 400,
    .name = "jit",
    .summary = "Functions and lines of JIT code, from a jitdump or a perf map",
    .extensions = PK_ARRAY(EXTENSIONS),
    .create = create,
    .destroy = destroy,
    .symbolizer = &SYMBOLIZER,
};
