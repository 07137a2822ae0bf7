/*
 * The code of a module, and the tables that describe it. Each table is opened when it is first
 * needed. Addresses are link-time addresses, or runtime ones for JIT code.
 */
#ifndef UNWIND_IMAGE_H
#define UNWIND_IMAGE_H

#include "elf/debug_info.h"
#include "elf/search.h"
#include "exidx.h"
#include "golang/functions.h"
#include "machine.h"

#define SMALLEST_PAGE 4096

enum image_kind {
    IMAGE_FILE,
    IMAGE_JIT, /* JIT code; its bytes can be read while its process lives */
    IMAGE_MISSING
};

struct extent {
    uint64_t start;
    uint64_t end;
};

struct image {
    enum image_kind kind;
    const struct machine *machine;
    pk_elf_search search;

    /* What the host knew of the module when its file was last looked for. */
    uint32_t known_paths;
    int known_fd;

    pk_elf *file;
    const void *mapped_build_id; /* within the file, so that it changes if that is overwritten */
    bool was_overwritten;
    Dwarf_CFI *eh_frame;
    struct exidx exidx;
    pk_go_table go;
    bool sought_debug_file, sought_debug_frame, sought_functions;
    pk_elf *debug_file;
    pk_dwarf debug_frame;
    PK_VECTOR(struct extent) functions;

    pid_t process; /* where JIT code can be read; or 0 */
    pk_bytes window;
    uint64_t window_address;
};

struct image *image_open(const pk_host *host, const pk_module *module,
                         const struct machine *machine);
void image_close(struct image *image); /* takes NULL too */

/*
 * If the file is missing or has been overwritten, and another with its build id can be found now, a
 * new image of that; otherwise NULL.
 */
struct image *image_find_replacement(struct image *image);

/* The code from `address` on, until the next call; empty if it is not to be had. */
pk_cursor image_code(struct image *image, uint64_t address);

/* Likewise, for up to `size` bytes that end at `address`. */
pk_cursor image_code_before(struct image *image, uint64_t address, size_t size);

/* Makes the next read of JIT code ask the process again. */
static inline void image_forget_code(struct image *image)
{
    image->window.count = 0;
}

/* The call-frame rules for an address, to be freed; or NULL. */
Dwarf_Frame *image_frame(struct image *image, uint64_t address);

/* The function symbol that covers an address; or an empty extent. Both ends have any THUMB_BIT. */
struct extent image_function(struct image *image, uint64_t address);

#endif
