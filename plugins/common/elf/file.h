/* An open ELF file, and the link between its file offsets and its link-time addresses. */
#ifndef PROFKIT_ELF_FILE_H
#define PROFKIT_ELF_FILE_H

#include "elf/build_id.h"

#include <gelf.h>
#include <profkit/error.h>

typedef struct pk_segment {
    uint64_t offset;
    uint64_t address;
    uint64_t size;
    bool executable;
} pk_segment;

/* It holds no descriptor: the content is mapped, or in memory. */
typedef struct pk_elf {
    Elf *handle;
    char *path; /* where it was found */
    GElf_Ehdr header;
    pk_build_id build_id;
    bool has_code; /* false for a debug file */
    PK_VECTOR(pk_segment) segments;
    pk_bytes image; /* the content, if it came from memory */
} pk_elf;

/* These leave `fd` open and copy `image`. An error says why, without naming the path. */
pk_error *pk_elf_open_path(const char *path, pk_elf **elf);
pk_error *pk_elf_open_fd(int fd, const char *path, pk_elf **elf);
pk_error *pk_elf_open_image(pk_array image, const char *path, pk_elf **elf);
void pk_elf_close(pk_elf *elf); /* takes NULL too */

static inline void pk_elf_close_at_exit_(pk_elf **elf)
{
    pk_elf_close(*elf);
}

#define PK_AUTO_ELF PK_AUTO(pk_elf_close_at_exit_)

/* Each is false if no loaded segment holds the place. */
bool pk_elf_address_of(const pk_elf *elf, uint64_t offset, uint64_t *address);
bool pk_elf_offset_of(const pk_elf *elf, uint64_t address, uint64_t *offset);

#endif
