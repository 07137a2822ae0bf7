/* Statements and their replies, over ClickHouse's HTTP interface. */
#ifndef PROFKIT_FLEET_SERVER_H
#define PROFKIT_FLEET_SERVER_H

#include "fleet/rows.h"
#include "fleet/url.h"

/* A zeroed one is closed. */
typedef struct pk_fleet {
    pk_curl curl;
    pk_fleet_url url;
    CURL *connection;
    char *password;   /* or NULL */
    long patience;    /* the seconds for which the server may be silent */
    int64_t now;      /* the server's time in seconds, once its schema has been read */
    bool lacks_table; /* the last error was that the database or a table is not there */
} pk_fleet;

/* Reads the URL and the environment, and sends nothing yet. Close it even after an error. */
pk_error *pk_fleet_open(pk_fleet *fleet, const char *url);

void pk_fleet_close(pk_fleet *fleet);

/* A table that is sent along with a query, for `x IN name`. */
typedef struct pk_fleet_set {
    const char *name;
    const char *columns; /* "id UInt64" */
    pk_array rows;       /* of any stride */
} pk_fleet_set;

/*
 * The format gives what follows SELECT, and `types` its columns as pk_column lists them. `sets` is
 * NULL, or ends in a row without a name. After an error, the reply has no rows.
 */
PK_PRINTF(5, 6)
pk_error *pk_fleet_select(pk_fleet *fleet, pk_reply *reply, const pk_fleet_set *sets,
                          const char *types, const char *format, ...);

/* The rows have all the columns of the table, in its order. */
pk_error *pk_fleet_insert(pk_fleet *fleet, const char *table, const pk_bytes *rows);

/* For a statement without a result. It must name the database itself. */
pk_error *pk_fleet_execute(pk_fleet *fleet, const char *statement);

#endif
