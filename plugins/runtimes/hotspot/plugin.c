/*
 * Java on HotSpot. Its frames lie on the thread's own stack, so nothing but that is copied, and the
 * unwinder asks for a step at each frame in the code cache. Each file uses only those before it:
 *
 *     memory, layout, vm    reading the VM, by the tables that it publishes
 *     method                names and lines
 *     emulate               where the caller is, at each instruction
 *     blob, routine         what the code cache has at an address
 *     scope                 inlined methods
 *     site                  all of that for one address, cached
 *     step                  from one frame to its caller
 *     plugin                the host's calls
 */
#include "method.h"
#include "site.h"
#include "step.h"

#include <profkit/plugin.h>

/* At this many bytes for one process, the caches start afresh. */
#define CACHE_LIMIT (128 << 20)

static pk_error *attach(const pk_process *process, void **self)
{
    if (!vm_has_started(process))
        return NULL;
    PK_AUTO_FREE struct vm *vm = PK_NEW(struct vm);
    vm->process = process;
    pk_error *error = layout_read(process, &vm->layout);
    if (error)
        return error;
    vm->code_start = read_field(process, 0, vm->layout.code_low);
    vm->code_end = read_field(process, 0, vm->layout.code_high);
    vm->blobs = blobs_create(vm);
    if (!vm->blobs)
        return pk_fail("the code cache of HotSpot %u cannot be read", vm->layout.version);
    vm->methods = methods_create();
    vm->sites = sites_create();
    process->mark_code(process, vm->code_start, vm->code_end, PK_CODE_STEPPED);
    *self = PK_TAKE(vm);
    return NULL;
}

static void detach(void *self)
{
    struct vm *vm = self;
    sites_destroy(vm->sites);
    blobs_destroy(vm->blobs);
    methods_destroy(vm->methods);
    free(vm);
}

static void empty_caches(struct vm *vm)
{
    sites_destroy(vm->sites);
    vm->sites = sites_create();
    methods_destroy(vm->methods);
    vm->methods = methods_create();
    blobs_forget(vm->blobs);
    vm->cached_bytes = 0;
}

static uint32_t step(void *self, const pk_runtime_walk *walk, uint32_t index,
                     pk_native_frame *frame)
{
    struct vm *vm = self;
    if (vm->cached_bytes > CACHE_LIMIT)
        empty_caches(vm);
    vm->now = walk->sample->header.time;
    return step_frame(vm, walk, index, frame);
}

static const pk_runtime runtime = {
    .size = sizeof runtime,
    .language = "Java",
    .symbol = "gHotSpotVMStructs",
    .libraries = "libjvm.so*",
    .attach = attach,
    .detach = detach,
    .step = step,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_RUNTIME,
    .name = "hotspot",
    .summary = "Shows Java methods, for HotSpot 17, 21 and 25",
    .runtime = &runtime,
};
