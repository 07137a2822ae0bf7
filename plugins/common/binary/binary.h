/* The one binary that a profile for an optimiser is of: choosing it, and its addresses. */
#ifndef PROFKIT_BINARY_BINARY_H
#define PROFKIT_BINARY_BINARY_H

#include "base/cursor.h"
#include "elf/file.h"

#include <profkit/host.h>

/* Close a zeroed one too, or one that failed to open. */
typedef struct pk_binary {
    const pk_report *report;
    pk_elf *elf;
    bool *is_module;         /* by id: which of the report's modules are this binary */
    const pk_module *module; /* one of those */
} pk_binary;

/* Opens the file that the user named, or else the hottest in `event` that is no system library. */
pk_error *pk_binary_open(const pk_host *host, const pk_report *report, const char *wanted,
                         uint32_t event, pk_binary *opened);
void pk_binary_close(pk_binary *opened);

/* The link-time address of a frame, or 0 if it is PK_NONE, a caller, or not in this binary. */
uint64_t pk_binary_address(const pk_binary *target, uint32_t frame);

/* The first and last instruction of a range. False if it leaves the binary, or runs backwards. */
bool pk_binary_range(const pk_binary *target, const pk_edge *range, uint64_t *from, uint64_t *to);

/* Over the file's bytes from a link-time address on; empty if the file does not hold it. */
pk_cursor pk_binary_code(const pk_binary *target, uint64_t address);

/* The weight of some samples as a count: in mean periods, unless the event counts exactly. */
static inline uint64_t pk_count_of_weight(const pk_event *event, uint64_t weight)
{
    if (event->flags & PK_EVENT_EXACT || !event->total)
        return weight;
    double periods = (double)weight * (double)event->samples / (double)event->total;
    return PK_MAX((uint64_t)(periods + 0.5), 1);
}

#endif
