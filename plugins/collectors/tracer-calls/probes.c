#include "probes.h"

#include "base/system.h"
#include "perf_event/access.h"
#include "protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>

enum {
    TRIALS = 200
};

pk_error *probes_set(links *set, const struct bpf_program *program, const choice *chosen,
                     int32_t pid)
{
    pk_raise_limit(RLIMIT_NOFILE);
    PK_EACH (one, chosen) {
        PK_AUTO_FREE char *path =
            strchr(one->path, '/') ? pk_strdup(one->path) : pk_format("./%s", one->path);
        PK_EACH (probe, &one->probes) {
            struct bpf_uprobe_opts options = {
                .sz = sizeof options,
                .bpf_cookie = (uint64_t)(one - chosen->rows) << PROBE_NUMBER_SHIFT | probe->flags};
            struct bpf_link *link =
                bpf_program__attach_uprobe_opts(program, pid, path, probe->address, &options);
            if (!link)
                return pk_fail_errno(errno, "the kernel sets no uprobe in %s, which takes root",
                                     one->name);
            pk_push(set, link);
        }
    }
    return NULL;
}

static __attribute__((noinline)) uint64_t trial(uint64_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value + 1;
}

static uint64_t time_trials(void)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < TRIALS; i++) {
        uint64_t began = pk_now(CLOCK_MONOTONIC);
        trial(began);
        uint64_t took = pk_now(CLOCK_MONOTONIC) - began;
        least = PK_MIN(least, took);
    }
    return least;
}

uint64_t probes_measure(links *set, const struct bpf_program *program, const pk_host *host)
{
    Dl_info plugin;
    if (!dladdr((void *)trial, &plugin))
        return 0;
    PK_AUTO(binary_close) binary file;
    PK_AUTO(choice_clear) choice chosen = {0};
    pk_error *error = binary_open(&file, host, plugin.dli_fname, plugin.dli_fname);
    const function *found =
        error ? NULL : binary_function_at(&file, (uintptr_t)trial - (uintptr_t)plugin.dli_fbase);
    if (found)
        error = choice_add(&chosen, &file, found, "trial")
                    ?: probes_set(set, program, &chosen, getpid());
    uint64_t cost = found && !error ? time_trials() : 0;
    pk_error_destroy(error);
    return cost;
}

void links_clear(links *set)
{
    PK_EACH (link, set)
        bpf_link__destroy(*link);
    pk_vector_clear(set);
}
