/* The files that simulated programs run from, and where each process has them. */
#ifndef CACHESIM_LAYOUT_H
#define CACHESIM_LAYOUT_H

#include "base/table.h"
#include "elf/file.h"
#include "perf_event/modules.h"

#include <profkit/host.h>

typedef struct object {
    pk_module_identity identity;
    pk_elf *elf; /* NULL if the file could not be read */
} object;

struct known_object {
    struct object_key {
        uint64_t path; /* its hash */
        uint64_t inode;
        int64_t modified;
    } key;
    object *object;
};

typedef struct objects {
    const pk_host *host;
    PK_TABLE(struct known_object) known;
    pk_held_files files;
} objects;

/* The file that `pid` has at `path`. The host gets it at once, since it may be gone by the end. */
pk_error *objects_open(objects *all, int32_t pid, const char *path, const object **opened);
void objects_clear(objects *all);

typedef struct load {
    const object *object;
    uint64_t bias; /* runtime address - link-time address */
} load;

typedef PK_VECTOR(load) loads;

/* The address space of one program, over all its life. */
typedef struct layout {
    objects *objects;
    int32_t pid;
    loads loads;
    uint64_t moved;  /* how many loads were given a made-up place */
    pk_error *error; /* from a file that layout_bias() had to open */
} layout;

/* Files that took turns at one address, after dlclose, each get a place of their own. */
void layout_add(layout *space, const loads *loaded);

/* For `biases`, with a layout as its context. A file that was never logged gets a place too. */
uint64_t layout_bias(void *context, const char *path);

/* Whether an address is in a loaded file. */
bool layout_holds(const layout *space, uint64_t address);

/* Emits the mappings of process `header.pid`. If it `generates_code`, that lies between them. */
pk_error *layout_emit(const layout *space, pk_record header, bool generates_code);

void layout_clear(layout *space);

#endif
