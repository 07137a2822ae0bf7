/* Build ids: reading them from files, images and the running kernel, and comparing them. */
#ifndef PROFKIT_ELF_BUILD_ID_H
#define PROFKIT_ELF_BUILD_ID_H

#include "base/text.h"

#include <libelf.h>
#include <profkit/module.h>

/* `size` is 0 if there is none. The bytes past it are zero. */
typedef struct pk_build_id {
    uint32_t size;
    uint8_t bytes[PK_BUILD_ID_MAX];
} pk_build_id;

pk_build_id pk_build_id_from(const void *bytes, size_t size);
pk_build_id pk_build_id_of_elf(Elf *elf);
pk_build_id pk_build_id_of_fd(int fd);
pk_build_id pk_build_id_of_image(pk_array bytes);
pk_build_id pk_build_id_of_kernel(void);
/* `name` is as in /proc/modules. */
pk_build_id pk_build_id_of_kernel_module(const char *name);

/* False if either is absent. Allows for recordings, which pad or cut an id to 20 bytes. */
bool pk_build_ids_match(pk_build_id a, pk_build_id b);

/* The bytes of this process's vdso, which every process of its word size shares; or empty. */
pk_array pk_own_vdso(void);

static inline pk_build_id pk_build_id_of_identity(const pk_module_identity *identity)
{
    return pk_build_id_from(identity->build_id, identity->build_id_size);
}

static inline void pk_identity_set_build_id(pk_module_identity *identity, pk_build_id id)
{
    identity->build_id_size = id.size;
    memcpy(identity->build_id, id.bytes, sizeof id.bytes);
}

static inline pk_short_text pk_build_id_text(pk_build_id id)
{
    return id.size ? pk_hex(id.bytes, id.size) : (pk_short_text){"none"};
}

#endif
