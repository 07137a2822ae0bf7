/* The sizes of the simulated caches: from options, or else those of this machine. */
#ifndef CACHESIM_GEOMETRY_H
#define CACHESIM_GEOMETRY_H

#include <profkit/host.h>

typedef enum cache_id {
    CACHE_L1I,
    CACHE_L1D,
    CACHE_L2,
    CACHES
} cache_id;

typedef struct geometry {
    uint64_t size; /* bytes; 0 if it is not known yet */
    uint64_t ways;
    uint64_t line;
} geometry;

/* "l1i", "l1d" or "l2": the name of its option. */
const char *cache_name(cache_id cache);

/* Reads "32K,8,64", and refuses what callgrind cannot simulate. */
pk_error *geometry_parse(cache_id cache, const char *text, geometry *parsed);

/* The first CPU's cache, or the nearest that callgrind can simulate, with a notice. */
geometry geometry_of_machine(const pk_host *host, cache_id cache);

#endif
