/* A server's reply with a column of each type. The same bytes also serve as a URL. */
#include "fleet/server.h"
#include "rig.h"

static void read_reply(const uint8_t *data, size_t size)
{
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_append(&reply.body, data, size);
    size_t whole = pk_reply_begin(&reply, "nsNSr"), bytes = 0, rows = 0;
    PK_EACH_REPLY (row, &reply) {
        rows++;
        bytes += strlen(row[1].text) + row[2].list.count * sizeof(uint64_t);
        PK_EACH_ROW (const char *, text, row[3].list)
            bytes += strlen(*text);
    }
    if (rows != reply.count || bytes > whole || whole > size)
        abort();
}

static void read_url(const uint8_t *data, size_t size)
{
    PK_AUTO_FREE char *text = pk_format(PK_FLEET_SCHEME "%.*s", (int)size, (const char *)data);
    PK_AUTO(pk_fleet_close) pk_fleet fleet;
    pk_error *error = pk_fleet_open(&fleet, text);
    pk_error_destroy(error);
    PK_EACH (label, &fleet.url.labels) {
        PK_AUTO_VECTOR pk_scratch sql = {0};
        pk_sql_text(&sql, *label);
        if (strchr(sql.rows + 1, '\'') != sql.rows + sql.count - 1 || strstr(sql.rows, "\\'"))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_reply(data, size);
    read_url(data, size);
    return 0;
}
