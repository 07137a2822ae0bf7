/* The tables of a fleet's database, and their version. docs/fleet.md explains them. */
#ifndef PROFKIT_FLEET_SCHEMA_H
#define PROFKIT_FLEET_SCHEMA_H

#include "fleet/server.h"

#define PK_FLEET_SCHEMA 1

/* In the order in which a push fills them. */
enum pk_fleet_table {
    PK_TABLE_FRAMES,
    PK_TABLE_STACKS,
    PK_TABLE_SAMPLES,
    PK_TABLE_RECORDINGS,
    PK_FLEET_TABLES
};

/* The column `kind` of a sample. An edge's stack is its frames from, to, before and after. */
enum pk_fleet_kind {
    PK_KIND_STACK = 0,
    PK_KIND_BRANCH = 1,
    PK_KIND_RANGE = 2
};

typedef struct pk_fleet_schema {
    uint64_t version;  /* 0 if the database has not been made */
    char cluster[128]; /* empty on a single server */
} pk_fleet_schema;

/* Refuses a newer one. */
pk_error *pk_fleet_read_schema(pk_fleet *fleet, pk_fleet_schema *schema);

/* Likewise, and a database that has not been made is an error too. */
pk_error *pk_fleet_need_schema(pk_fleet *fleet, pk_fleet_schema *schema);

/* The statements that make a database. `cluster` is empty for a single server. */
void pk_fleet_statements(const char *database, const char *cluster, pk_texts *statements,
                         pk_arena *arena);

/* Makes the database, unless it is there. Others may do so at the same time. */
pk_error *pk_fleet_create(pk_fleet *fleet, const char *cluster);

const char *pk_fleet_table_name(enum pk_fleet_table table);

/* Applies `change` to a table, on every server that holds a part of it. */
pk_error *pk_fleet_alter(pk_fleet *fleet, const pk_fleet_schema *schema, enum pk_fleet_table table,
                         const char *change);

#endif
