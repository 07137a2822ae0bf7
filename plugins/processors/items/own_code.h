#ifndef PROFKIT_ITEMS_OWN_CODE_H
#define PROFKIT_ITEMS_OWN_CODE_H

#include "ownership/ownership.h"
#include "report.h"

/* Gives the report's functions the flag PK_FUNCTION_OWN where it is due. */
void own_code_mark(struct report *report, ownership *rules);

#endif
