/* What the files of this folder share during one run. */
#ifndef PLUGINS_COMMON_RUNTIME_STATE_H
#define PLUGINS_COMMON_RUNTIME_STATE_H

#include "base/mappings.h"
#include "base/pool.h"
#include "base/text.h"
#include "elf/file.h"
#include "sampler/recipes.h"

#include <profkit/runtime.h>

/* A runtime plugin, and what became of its samples. */
struct language {
    const char *plugin;
    const pk_runtime *calls;
    void *prepared; /* the plugin's */
    uint64_t samples;
    uint64_t missed;  /* they came before the recipe */
    uint64_t damaged; /* their frames made no sense */
    uint64_t unnamed; /* they have a frame whose name was gone */
    uint64_t read_afterwards;
    uint64_t total_delay; /* of those */
    bool is_refused;      /* a notice has said that some process cannot be read */
};

/* A module that is a runtime. */
struct image {
    struct language *language;
    const pk_module *module;
    pk_elf *elf;
    pk_pool names;
    PK_VECTOR(GElf_Sym) symbols; /* by the number of each name that was asked for */
};

struct code_range {
    uint64_t start;
    uint64_t end;
    uint32_t flags; /* enum pk_code_flags */
};

/* A part of the runtime's code that is mapped a second time. */
struct code_copy {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
};

/* A process that has mapped a runtime. */
struct runtime_process {
    pk_process shared; /* first: a call from the plugin finds the rest from it */
    struct pk_runtime_run *run;
    struct image *image;
    uint64_t bias; /* from the module's link-time addresses to the process's */
    struct code_copy copy;
    int32_t tid; /* a thread that was alive lately */
    void *self;  /* the plugin's; NULL until it has attached */
    bool has_failed;
    uint32_t attempts;
    uint64_t next_attempt; /* on CLOCK_MONOTONIC */
    pk_recipe recipe;
    PK_VECTOR(struct code_range) code;
    uint32_t code_flags; /* of all those */
};

struct process {
    int32_t pid;
    pk_mappings mappings;
    uint64_t version; /* of those */
    uint64_t since;   /* older samples ran in other code */
    uint64_t ended_at;
    struct runtime_process *runtime; /* or NULL */
};

/* A record of a mapping, a fork, an exec or an exit, until its turn comes. */
struct change {
    uint64_t time;
    uint32_t kind; /* enum pk_record_kind */
    int32_t pid;
    int32_t parent;
    pk_mapping mapping;
};

/* A frame that a plugin has added to a sample. */
struct tied_frame {
    uint32_t frame;
    uint32_t tie; /* enum pk_tie */
    uint64_t place;
    uint32_t stepped; /* the native frame that was being stepped over; or PK_NONE */
};

typedef PK_VECTOR(struct tied_frame) tied_frames;
typedef PK_VECTOR(pk_frame_use) frame_uses;

struct pk_runtime_run {
    const pk_host *host;
    pk_recipes *recipes;
    int32_t clock;
    pk_error *error; /* the first that emitting gave */
    PK_VECTOR(struct language) languages;

    pk_array_pool frames;
    pk_bytes frame_key;
    PK_TABLE(struct {
        uint32_t key;        /* a module */
        struct image *image; /* NULL if it is no runtime */
    })
    images;
    uint32_t last_recipe;

    PK_TABLE(struct {
        int32_t key;
        struct process *process; /* NULL once it has ended */
    })
    processes;
    PK_VECTOR(struct change) changes;
    bool are_changes_sorted;
    uint64_t last_version;
    PK_VECTOR(int32_t) unattached; /* pids whose plugins are to be asked again */
    PK_VECTOR(int32_t) ended;

    /* Of the sample at hand */
    pk_bytes captured;
    PK_VECTOR(pk_piece) pieces;
    pk_numbers addresses;
    pk_numbers stack_pointers;
    tied_frames tied;
    frame_uses uses;
};

#endif
