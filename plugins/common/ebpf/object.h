/* Loads a plugin's BPF programs, and reaches the maps that thread.bpf.h and target.bpf.h define. */
#ifndef PLUGINS_COMMON_EBPF_OBJECT_H
#define PLUGINS_COMMON_EBPF_OBJECT_H

#include "base/batch.h"
#include "ebpf/shared.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <profkit/collector.h>

/* The first makes a file part of the plugin, and the second is then its bytes. */
#define PK_EMBED_BPF(path)                             \
    __asm__(".pushsection .rodata\n"                   \
            ".balign 8\n"                              \
            "bpf_object_start: .incbin \"" path "\"\n" \
            "bpf_object_end:\n"                        \
            ".popsection");                            \
    __attribute__((visibility("hidden"))) extern const char bpf_object_start[], bpf_object_end[]
#define PK_EMBEDDED_BPF ((pk_array){bpf_object_start, bpf_object_end - bpf_object_start, 1})

/* An error says what is missing. */
pk_error *pk_bpf_open(pk_array bytes, struct bpf_object **object);
pk_error *pk_bpf_load(struct bpf_object *object);

pk_error *pk_bpf_put(const struct bpf_object *object, const char *map, uint32_t key,
                     const void *value);

/* Runs an iterator over every thread, and appends what it writes. */
pk_error *pk_bpf_iterate(const struct bpf_object *object, const char *name, pk_bytes *output);

/* `recipe` may be NULL. */
void pk_bpf_set_recipe(const struct bpf_object *object, int32_t pid, const pk_recipe *recipe);

/* False for a cgroup of version 1, which programs cannot tell. */
bool pk_bpf_describe_target(const pk_target *target, bool no_inherit, struct target *described);

/* The size that the map `target_ids` needs, and its content. */
uint32_t pk_bpf_room_for_ids(const pk_target *target);
pk_error *pk_bpf_put_ids(const struct bpf_object *object, const pk_target *target);

/* Gives a sample the registers of the kernel's pt_regs. */
void pk_bpf_add_registers(pk_batch *batch, const __u64 words[REGISTER_WORDS],
                          pk_raw_sample_record *sample);

#endif
