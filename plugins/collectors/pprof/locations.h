/* Makes frames of the locations that samples use, with their mappings and functions. */
#ifndef PPROF_LOCATIONS_H
#define PPROF_LOCATIONS_H

#include "base/text.h"
#include "message.h"

/* What a location is in place of a frame, if it is one of profkit's own markers. */
#define LOCATION_TRUNCATED (PK_NONE - 1)
#define LOCATION_NO_STACK (PK_NONE - 2)

/* In the order of the profile's own list. */
typedef PK_TABLE(struct {
    uint64_t key;
    uint32_t frame; /* of a location; PK_NONE until it is used */
}) id_table;

typedef struct locations {
    const message *source;
    id_table mappings;
    id_table functions;
    id_table locations;
    PK_VECTOR(pk_symbol) chain;
    pk_scratch scratch;
} locations;

void locations_init(locations *self, const message *source);
void locations_clear(locations *self);

/* The frame of the location with this id. Only the outermost of a stack can be a marker. */
uint32_t locations_frame(locations *self, uint64_t id, bool is_outermost);

#endif
