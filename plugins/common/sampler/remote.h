/* Copies the stacks of a thread that is not running, from outside its process. */
#ifndef PLUGINS_COMMON_SAMPLER_REMOTE_H
#define PLUGINS_COMMON_SAMPLER_REMOTE_H

#include "sampler/capture.h"
#include "sampler/facts.h"

/* Adds to `capture` what it may read of the spans that the facts lead to. */
void pk_copy_stacks(int32_t tid, pk_thread_facts facts, pk_capture *capture);

#endif
