/*
 * One recording on its way from the exporter `clickhouse` to the command `push`: a series of rows,
 * each after a head. A row lacks its first columns, which only the command knows.
 */
#ifndef PROFKIT_FLEET_BUNDLE_H
#define PROFKIT_FLEET_BUNDLE_H

#include "fleet/schema.h"

typedef struct pk_bundle_head {
    uint64_t id;    /* of a frame or a stack */
    uint32_t table; /* enum pk_fleet_table */
    uint32_t size;
} pk_bundle_head;

/* What a bundle begins with. */
typedef struct pk_bundle_start {
    uint64_t series; /* the same for the recordings of one host with one set of labels */
    int64_t started; /* seconds since 1970; 0 if the recording does not say */
    uint64_t is_cut_short;
} pk_bundle_start;

#endif
