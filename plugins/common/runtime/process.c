#include "runtime/process.h"

#include "base/system.h"
#include "runtime/frames.h"
#include "runtime/images.h"
#include "runtime/thread_locals.h"
#include "sampler/memory.h"

#include <errno.h>

/* A runtime that is starting is asked at every chance, and one that stays unready more seldom. */
#define EAGER_ATTEMPTS 500
#define ATTEMPT_INTERVAL (100 * PK_MILLISECOND)

static struct runtime_process *owner_of(const pk_process *shared)
{
    return (struct runtime_process *)shared;
}

static void refuse(struct runtime_process *process)
{
    struct language *language = process->image->language;
    process->has_failed = true;
    if (!language->is_refused)
        pk_log(process->run->host, PK_LOG_NOTICE,
               "some %s processes have only native frames: reading their memory takes their user "
               "and kernel.yama.ptrace_scope 0, or else CAP_SYS_PTRACE",
               language->calls->language);
    language->is_refused = true;
}

static uint64_t read_memory(const pk_process *shared, uint64_t address, void *into, uint64_t size)
{
    struct runtime_process *process = owner_of(shared);
    errno = 0;
    size_t got = pk_read_memory(shared->pid, address, into, size);
    if (errno == ESRCH && process->tid != shared->pid) /* the main thread may have ended */
        got = pk_read_memory(process->tid, address, into, size);
    if (errno == EPERM)
        refuse(process);
    return got;
}

static uint64_t find_symbol(const pk_process *shared, const char *name, uint64_t *size)
{
    GElf_Sym symbol = pk_runtime_symbol(owner_of(shared)->image, name);
    if (size)
        *size = symbol.st_size;
    if (GELF_ST_TYPE(symbol.st_info) == STT_TLS)
        return symbol.st_value;
    return symbol.st_shndx ? symbol.st_value + owner_of(shared)->bias : 0;
}

static pk_error *find_thread_locals(const pk_process *shared, pk_step *steps, uint64_t *size)
{
    const struct runtime_process *process = owner_of(shared);
    return pk_thread_locals(shared, process->image->elf, process->bias, steps, size);
}

static pk_error *check_steps(pk_array steps)
{
    if (steps.count > PK_RECIPE_LIMIT || (steps.count && steps.stride != sizeof(pk_step)))
        return pk_fail("a recipe has up to %d packed steps", PK_RECIPE_LIMIT);
    uint32_t loops = 0;
    for (uint32_t i = 0; i < steps.count; i++) {
        const pk_step *step = PK_ROW(pk_step, steps, i);
        loops += step->kind >= PK_STEP_LIST;
        if (step->kind < PK_STEP_ADDRESS || step->kind > PK_STEP_ARRAY || loops > 1 ||
            step->size > PK_STEP_SIZE_LIMIT ||
            (step->kind > PK_STEP_THREAD && (step->from >= i || step->other >= i)))
            return pk_fail("step %u of its recipe breaks a rule of recipe.h", i);
    }
    return NULL;
}

static pk_error *set_recipe(const pk_process *shared, pk_array steps)
{
    struct runtime_process *process = owner_of(shared);
    pk_error *error = check_steps(steps);
    if (error)
        return error;
    process->recipe = (pk_recipe){.number = ++process->run->last_recipe, .count = steps.count};
    for (uint32_t i = 0; i < steps.count; i++)
        process->recipe.steps[i] = *PK_ROW(pk_step, steps, i);
    if (!pk_recipes_set(process->run->recipes, shared->pid, &process->recipe))
        return pk_fail("too many processes have a runtime");
    return NULL;
}

static void mark_code(const pk_process *shared, uint64_t start, uint64_t end, uint32_t flags)
{
    pk_push(&owner_of(shared)->code, (struct code_range){start, end, flags});
    owner_of(shared)->code_flags |= flags;
}

static uint64_t other_address(const pk_process *shared, uint64_t address)
{
    const struct runtime_process *process = (const struct runtime_process *)shared;
    const struct code_copy *copy = &process->copy;
    uint64_t distance = copy->bias - process->bias;
    if (address >= copy->start && address < copy->end)
        return address - distance;
    return address + distance >= copy->start && address + distance < copy->end ? address + distance
                                                                               : address;
}

static bool holds(const struct code_range *range, uint64_t address)
{
    return address >= range->start && address < range->end;
}

uint32_t pk_runtime_code_flags(const struct runtime_process *process, uint64_t address)
{
    uint32_t flags = 0;
    uint64_t other = other_address(&process->shared, address);
    PK_EACH (range, &process->code)
        flags |= holds(range, address) || holds(range, other) ? range->flags : 0;
    return flags;
}

static uint32_t number_frame(const pk_process *shared, uint32_t flags, pk_array symbols)
{
    struct runtime_process *process = owner_of(shared);
    return pk_runtime_frame(process->run, process->image->language, flags, symbols);
}

struct runtime_process *pk_runtime_process_create(struct pk_runtime_run *run, int32_t pid,
                                                  struct image *image, uint64_t bias)
{
    struct runtime_process *process = PK_NEW(struct runtime_process);
    *process = (struct runtime_process){.shared = {.size = sizeof(pk_process),
                                                   .pid = pid,
                                                   .host = run->host,
                                                   .module = image->module,
                                                   .code_start = UINT64_MAX,
                                                   .read = read_memory,
                                                   .symbol = find_symbol,
                                                   .set_recipe = set_recipe,
                                                   .mark_code = mark_code,
                                                   .frame = number_frame,
                                                   .thread_locals = find_thread_locals,
                                                   .other_address = other_address,
                                                   .prepared = image->language->prepared,
                                                   .clock = run->clock},
                                        .run = run,
                                        .image = image,
                                        .bias = bias,
                                        .tid = pid};
    pk_process *shared = &process->shared;
    PK_EACH (segment, &image->elf->segments) {
        if (segment->executable) {
            shared->code_start = PK_MIN(shared->code_start, bias + segment->address);
            shared->code_end = PK_MAX(shared->code_end, bias + segment->address + segment->size);
        }
    }
    run->recipes->attached++;
    return process;
}

void pk_runtime_process_destroy(struct runtime_process *process)
{
    if (!process)
        return;
    const pk_runtime *calls = process->image->language->calls;
    if (process->self && calls->detach)
        calls->detach(process->self);
    pk_recipes_set(process->run->recipes, process->shared.pid, NULL);
    process->run->recipes->attached--;
    pk_vector_clear(&process->code);
    free(process);
}

bool pk_runtime_attach(struct runtime_process *process)
{
    if (process->self || process->has_failed)
        return !process->has_failed;
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (now < process->next_attempt)
        return false;
    process->next_attempt = ++process->attempts < EAGER_ATTEMPTS ? 0 : now + ATTEMPT_INTERVAL;
    process->code.count = process->code_flags = 0;
    const struct image *image = process->image;
    const pk_runtime *calls = image->language->calls;
    pk_error *error = image->elf->header.e_ident[EI_CLASS] == ELFCLASS64
                          ? calls->attach(&process->shared, &process->self)
                          : pk_fail("it is a 32-bit build");
    if (error && !process->has_failed)
        pk_log(process->run->host, PK_LOG_NOTICE, "%s has no %s frames: %s",
               image->module->identity.path, calls->language, error->message);
    if (error) {
        process->has_failed = true;
        process->self = NULL;
        pk_recipes_set(process->run->recipes, process->shared.pid, NULL);
    }
    pk_error_destroy(error);
    return process->self && !process->has_failed;
}
