/*
 * Reads the lines of one isolate's log into its process's map of code. These lines count:
 *
 *     code-creation,TAG,KIND,MICROSECONDS,START,SIZE,LABEL[,FUNCTION,TIER]
 *     code-source-info,START,SCRIPT,FROM,TO,POSITIONS,INLININGS,FUNCTIONS
 *     script-source,SCRIPT,NAME,TEXT
 *     sfi-move,FUNCTION,FUNCTION
 *
 * A function goes by the address of its SharedFunctionInfo, and a script by a number.
 */
#ifndef PROFKIT_RUNTIMES_NODE_ISOLATE_H
#define PROFKIT_RUNTIMES_NODE_ISOLATE_H

#include "code.h"

#include "base/table.h"
#include "base/text.h"

#include <profkit/runtime.h>

/* Set the first two, and zero the rest. */
typedef struct isolate {
    const pk_process *process;
    code_map *code;
    PK_TABLE(struct {
        uint64_t key;
        js_function *function;
    }) functions;
    PK_TABLE(struct {
        uint64_t key;
        const script *script;
    }) scripts;
    uint64_t plumbing_start; /* neighbours are marked as one range */
    uint64_t plumbing_end;
    pk_scratch unfinished; /* a line that a newline in a function's name has cut */
    pk_scratch scratch;
} isolate;

/* When a line was written, in microseconds; 0 if it does not say. */
uint64_t isolate_time_of(const char *line);

/* A line that makes no sense is passed over. */
void isolate_read(isolate *self, const char *line);

/* Call it after the last line that there is for now. */
void isolate_flush(isolate *self);

void isolate_clear(isolate *self);

#endif
