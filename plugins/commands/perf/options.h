/*
 * The tables of perf's options. One has empty `words` if it asks for what happens anyway, is
 * `ignored` if it only tunes perf or changes the layout, and is `refused` if the result would
 * differ.
 */
#ifndef PLUGINS_COMMANDS_PERF_OPTIONS_H
#define PLUGINS_COMMANDS_PERF_OPTIONS_H

#include "syntax/syntax.h"

#define OPTIONAL .is_value_optional = true

#define NO_SCRIPTS                                                                         \
    "profkit runs no scripts; pipe `profkit script -f jsonl` into yours, or use `profkit " \
    "report -f` with svg, folded or firefox"
#define NO_TRACES "profkit does not decode hardware traces; use perf for them"
#define NO_LBR "stacks are not taken from branch records; the default, dwarf, gives whole ones"
#define NO_HYBRID "events are opened on every type of core; choose cores with -C, or a PMU with -e"

/* observing.c */
extern const pk_array OF_COLLECTING; /* record, stat and top */
extern const pk_array OF_SAMPLING;   /* record and top */
extern const pk_array OF_RECORD, OF_STAT, OF_TOP, OF_LIST;

/* reading.c */
extern const pk_array OF_VIEWING; /* all that show samples */
extern const pk_array OF_READING; /* those of them that read a file */
extern const pk_array OF_REPORT, OF_SCRIPT, OF_ANNOTATE, OF_DIFF;

#endif
