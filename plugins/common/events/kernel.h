/* What readers and writers of recordings need to know of the kernel's own events. */
#ifndef PROFKIT_EVENTS_KERNEL_H
#define PROFKIT_EVENTS_KERNEL_H

#include "base/text.h"

/*
 * The usual name of a hardware, software or cache event, such as "L1-dcache-load-misses"; "" for
 * any other. A type of core in the upper half of `config` is ignored.
 */
pk_short_text pk_generic_event_name(uint32_t type, uint64_t config);

/* The folder in tracefs that holds SUBSYSTEM/NAME/format, to be freed; or NULL with errno. */
char *pk_tracepoint_folder(void);

/* The format of "subsystem:name", to be freed; NULL unless its number there is `id`. */
char *pk_tracepoint_format(const char *folder, const char *name, uint64_t id);

#endif
