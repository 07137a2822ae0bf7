/* A profile's comments. profkit's own say what the format has no field for; others become notes. */
#ifndef PPROF_COMMENTS_H
#define PPROF_COMMENTS_H

#include "message.h"

bool comments_declare_cpu_alias(const message *source);

/* Call it once the import has its events. */
void comments_read(const message *source);

#endif
