/* Loads the BPF programs into the kernel, and reaches their maps. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_PROGRAM_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_PROGRAM_H

#include "ebpf/object.h"
#include "protocol.h"

#include <profkit/error.h>

struct program {
    struct bpf_object *object;
    struct settings settings; /* set them before loading */
    bool uses_kprobe;
    PK_VECTOR(struct bpf_link *) links;
};

/* With `target_ids` above 0, the programs for waits are loaded and attached too. */
pk_error *program_load(struct program *program, uint32_t target_ids);
void program_unload(struct program *program);

int program_fd(const struct program *program, const char *name);

/* `recipe` may be NULL. A process that has ended needs none. */
void program_set_recipe(void *instance, int32_t pid, const pk_recipe *recipe);

/* Makes a change to `settings` take effect. */
pk_error *program_update(const struct program *program);

#endif
