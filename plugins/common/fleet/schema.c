#include "fleet/schema.h"

#include <inttypes.h>

#define VERSIONS "schema_version"
/* Rows are looked up one by one, so the index is finer than usual. */
#define FOR_LOOKUPS " SETTINGS index_granularity = 256"
#define RETRY_MICROSECONDS 100000
enum {
    CREATE_TRIES = 4
};

struct table {
    const char *name;
    const char *columns; /* rows are inserted in this order */
    const char *engine;
    const char *engine_argument;
    const char *layout;
    const char *shard;
};

/* This is the stored format. A change needs a new version, and statements that migrate to it. */
static const struct table TABLES[] = {
    [PK_TABLE_FRAMES] =
        {"frames",
         "id UInt64, month Date, module_kind UInt64, module String, build_id String, "
         "inode UInt64, generation UInt64, module_offset UInt64, address UInt64, flags UInt64, "
         "function_start UInt64, function_length UInt64, binding UInt64, local_rank UInt64, "
         "symbols Nested(name String, linkage_name String, file String, line UInt64, "
         "start_line UInt64)",
         "ReplacingMergeTree", "month", "ORDER BY id" FOR_LOOKUPS, "id"},
    [PK_TABLE_STACKS] = {"stacks", "id UInt64, month Date, truncation UInt64, frames Array(UInt64)",
                         "ReplacingMergeTree", "month", "ORDER BY id" FOR_LOOKUPS, "id"},
    [PK_TABLE_SAMPLES] =
        {"samples",
         "day Date, started DateTime, series UInt64, upload UInt64, event UInt64, kind UInt64, "
         "process String, thread String, labels Array(String), stack UInt64, samples UInt64, "
         "weight UInt64",
         "MergeTree", "", "PARTITION BY day ORDER BY (series, upload)", "series"},
    [PK_TABLE_RECORDINGS] =
        {"recordings",
         "day Date, started DateTime, series UInt64, upload UInt64, id FixedString(16), "
         "runs UInt64, duration UInt64, checksum UInt64, labels Array(String), properties "
         "Array(String), "
         "command Array(String), warnings Array(String), notices Array(String), "
         "events Nested(id UInt64, name String, unit String, source String, description String, "
         "scale Float64, flags UInt64, samples UInt64, weight UInt64, edge_checksum UInt64, "
         "lost UInt64, joined UInt64, throttled UInt64, value UInt64, raw UInt64, enabled UInt64, "
         "running UInt64), "
         "metrics Nested(name String, unit String, numerator String, denominator String, "
         "description String, scale Float64, flags UInt64)",
         "ReplacingMergeTree", "", "PARTITION BY day ORDER BY (id, upload)" FOR_LOOKUPS, "series"},
    /* Every later version must keep this one, so that older programs can refuse it. */
    [PK_FLEET_TABLES] = {VERSIONS, "version UInt64, cluster_name String", "ReplacingMergeTree", "",
                         "ORDER BY (version, cluster_name)", "version"},
};

const char *pk_fleet_table_name(enum pk_fleet_table table)
{
    return TABLES[table].name;
}

pk_error *pk_fleet_read_schema(pk_fleet *fleet, pk_fleet_schema *schema)
{
    *schema = (pk_fleet_schema){0};
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error =
        pk_fleet_select(fleet, &reply, NULL, "nsn",
                        "max(version), max(cluster_name), toUInt64(now()) FROM " VERSIONS);
    if (error && !fleet->lacks_table)
        return error;
    const pk_column *row = error ? NULL : pk_reply_next(&reply);
    pk_error_destroy(error);
    if (!row)
        return error ? NULL
                     : pk_fail("the reply is empty; check that this is ClickHouse's HTTP port");
    schema->version = row[0].number;
    fleet->now = (uint32_t)row[2].number;
    if (schema->version > PK_FLEET_SCHEMA)
        return pk_fail("the database has fleet schema %" PRIu64 ", and this profkit knows only "
                       "schema %d; upgrade profkit",
                       schema->version, PK_FLEET_SCHEMA);
    if (*row[1].text && !pk_fleet_is_name(row[1].text))
        return pk_fail("the table " VERSIONS " is damaged: it has no valid name of a cluster");
    snprintf(schema->cluster, sizeof schema->cluster, "%s", row[1].text);
    return NULL;
}

pk_error *pk_fleet_need_schema(pk_fleet *fleet, pk_fleet_schema *schema)
{
    pk_error *error = pk_fleet_read_schema(fleet, schema);
    if (error || schema->version)
        return error;
    return pk_fail(
        "this database holds no profiles; check its name, or fill it with `profkit push`");
}

static void add_statement(pk_texts *statements, pk_arena *arena, char *text)
{
    pk_push(statements, pk_arena_text(arena, text, strlen(text)));
    free(text);
}

static char *local_table(const char *database, const char *cluster, const struct table *table)
{
    return pk_format("CREATE TABLE IF NOT EXISTS `%s`.%s_local ON CLUSTER `%s` (%s) ENGINE = "
                     "Replicated%s('/clickhouse/tables/{shard}/%s/%s', '{replica}'%s%s) %s",
                     database, table->name, cluster, table->columns, table->engine, database,
                     table->name, *table->engine_argument ? ", " : "", table->engine_argument,
                     table->layout);
}

static char *front_table(const char *database, const char *cluster, const struct table *table)
{
    if (!*cluster)
        return pk_format("CREATE TABLE IF NOT EXISTS `%s`.%s (%s) ENGINE = %s(%s) %s", database,
                         table->name, table->columns, table->engine, table->engine_argument,
                         table->layout);
    return pk_format("CREATE TABLE IF NOT EXISTS `%s`.%s ON CLUSTER `%s` (%s) ENGINE = "
                     "Distributed('%s', '%s', '%s_local', %s)",
                     database, table->name, cluster, table->columns, cluster, database, table->name,
                     table->shard);
}

void pk_fleet_statements(const char *database, const char *cluster, pk_texts *statements,
                         pk_arena *arena)
{
    add_statement(statements, arena,
                  pk_format("CREATE DATABASE IF NOT EXISTS `%s`%s%s%s", database,
                            *cluster ? " ON CLUSTER `" : "", cluster, *cluster ? "`" : ""));
    for (size_t i = 0; i < PK_COUNT_OF(TABLES); i++) {
        if (*cluster)
            add_statement(statements, arena, local_table(database, cluster, &TABLES[i]));
        add_statement(statements, arena, front_table(database, cluster, &TABLES[i]));
    }
    /* Last, so that a database with a version is whole. */
    add_statement(statements, arena,
                  pk_format("INSERT INTO `%s`." VERSIONS
                            " SELECT %d, '%s' SETTINGS insert_distributed_sync = 1",
                            database, PK_FLEET_SCHEMA, cluster));
}

static pk_error *try_to_create(pk_fleet *fleet, const char *cluster)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts statements = {0};
    pk_fleet_statements(fleet->url.database, cluster, &statements, &arena);
    pk_error *error = NULL;
    for (uint32_t i = 0; i < statements.count && !error; i++)
        error = pk_fleet_execute(fleet, statements.rows[i]);
    return pk_error_wrap(error, "cannot make the database");
}

pk_error *pk_fleet_create(pk_fleet *fleet, const char *cluster)
{
    for (int tries = 1;; tries++) {
        pk_fleet_schema schema;
        pk_error *error = pk_fleet_read_schema(fleet, &schema);
        if (!error && schema.version && *cluster && strcmp(cluster, schema.cluster) != 0)
            return pk_fail("the database was not made for the cluster %s; choose a new name",
                           cluster);
        if (error || schema.version)
            return error;
        /* IF NOT EXISTS can still fail while another client makes the same table. */
        if (!(error = try_to_create(fleet, cluster)))
            return pk_fleet_read_schema(fleet, &schema);
        if (tries == CREATE_TRIES || *cluster)
            return error;
        pk_error_destroy(error);
        usleep(RETRY_MICROSECONDS);
    }
}

pk_error *pk_fleet_alter(pk_fleet *fleet, const pk_fleet_schema *schema, enum pk_fleet_table table,
                         const char *change)
{
    const char *cluster = schema->cluster;
    PK_AUTO_FREE char *statement =
        pk_format("ALTER TABLE `%s`.%s%s%s%s %s", fleet->url.database, TABLES[table].name,
                  *cluster ? "_local ON CLUSTER `" : "", cluster, *cluster ? "`" : "", change);
    return pk_fleet_execute(fleet, statement);
}
