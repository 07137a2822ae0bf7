#ifndef PROFKIT_TOP_ANNOTATION_H
#define PROFKIT_TOP_ANNOTATION_H

#include "rows.h"

/* A function's listing. The rows borrow nothing, so they can outlast the report. */
void rows_of_annotation(struct rows *rows, const pk_host *host, const struct tally *tally,
                        struct function_key function);

#endif
