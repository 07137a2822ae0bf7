/* Puts the copy of a sample's stacks together from the pieces that came before it in its ring. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_PIECES_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_PIECES_H

#include "base/cursor.h"
#include "protocol.h"
#include "sampler/capture.h"

/* One channel of one CPU. */
struct assembly {
    pk_capture capture;
    pk_bytes captured; /* by a recipe */
    uint8_t **cache;   /* by slot; NULL until a page comes */
    int32_t tid;
    uint32_t periods; /* 0 until the last piece has come */
};

typedef PK_VECTOR(struct assembly) assemblies;

void pieces_add(assemblies *all, uint32_t cpu, int32_t tid, pk_cursor data);

/* Records of this CPU were lost, so a copy that waits may not be that of the next sample. */
void pieces_forget(assemblies *all, uint32_t cpu);

/* Lends the copy to its sample, and returns for how many periods that stands. 0 if it was lost. */
uint32_t pieces_complete(assemblies *all, uint32_t channel, pk_raw_sample_record *sample);

void pieces_clear(assemblies *all);

#endif
