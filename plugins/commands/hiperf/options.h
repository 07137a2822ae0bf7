/* hiperf's options, and the flags of profkit that they stand for. */
#ifndef HIPERF_OPTIONS_H
#define HIPERF_OPTIONS_H

#include "syntax/syntax.h"

extern const pk_syntax LIST_SYNTAX, STAT_SYNTAX, RECORD_SYNTAX, DUMP_SYNTAX, REPORT_SYNTAX;

#endif
