/* Shows libunwind a sampled process: its files from disk, and its stack from the sample's copy. */
#ifndef LIBUNWIND_PLUGIN_PROCESS_H
#define LIBUNWIND_PLUGIN_PROCESS_H

#include "elf/search.h"

#include <libunwind.h>
#include <profkit/symbolizer.h>

struct binary {
    bool sought;
    pk_elf *elf; /* or NULL */
};

struct loaded_binary {
    const pk_elf *elf;
    uint64_t bias; /* runtime minus link-time address */
};

/* The argument of every accessor. */
struct process {
    const pk_host *host;
    PK_VECTOR(struct binary) binaries; /* by module */
    /* Mappings hold only code, so these say where each binary's tables are. */
    PK_VECTOR(struct loaded_binary) loaded;

    const pk_unwind_request *request;
    enum pk_truncation obstacle; /* why an accessor last failed */
};

unw_addr_space_t process_create_address_space(void);
void process_clear(struct process *process);

/* False if the sample lacks that register of libunwind's. */
bool process_register(const struct process *process, unw_regnum_t number, unw_word_t *value);

/* The mapping that holds an address, or NULL. */
const pk_mapping *process_mapping(const struct process *process, uint64_t address);

#endif
