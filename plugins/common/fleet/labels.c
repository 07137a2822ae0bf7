#include "fleet/labels.h"

#include <inttypes.h>

#define COVERAGE "uniqExact(id), toUInt64(min(started)), toUInt64(max(started))"
enum {
    HINTED_VALUES = 5
};

static bool have_one_key(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

static void add_label(pk_scratch *sql, const char *label)
{
    pk_text_append(sql, "has(" PK_FLEET_FACTS ", ");
    pk_sql_text(sql, label);
    pk_text_append(sql, ")");
}

char *pk_fleet_condition(const pk_fleet *fleet, pk_array required)
{
    pk_period period = fleet->url.period;
    pk_scratch sql = {0};
    pk_text_append(
        &sql, "day BETWEEN %s AND %s AND toInt64(started) BETWEEN %" PRId64 " AND %" PRId64,
        pk_sql_day(period.first).text, pk_sql_day(period.last).text, period.first, period.last);
    PK_EACH_ROW (const char *, label, required) {
        pk_text_append(&sql, " AND ");
        add_label(&sql, *label);
    }
    const pk_texts *labels = &fleet->url.labels;
    PK_EACH (label, labels) {
        const char **first = labels->rows;
        while (!have_one_key(*first, *label))
            first++;
        if (first != label)
            continue;
        for (const char **other = first; other < labels->rows + labels->count; other++) {
            if (have_one_key(*other, *label)) {
                pk_text_append(&sql, other == first ? " AND (" : " OR ");
                add_label(&sql, *other);
            }
        }
        pk_text_append(&sql, ")");
    }
    return sql.rows;
}

static pk_fleet_coverage coverage_of(const pk_column *columns)
{
    return (pk_fleet_coverage){columns[0].number,
                               {(int64_t)columns[1].number, (int64_t)columns[2].number}};
}

static int by_key_and_recency(const void *left, const void *right)
{
    const pk_fleet_value *a = left, *b = right;
    return strcmp(a->key, b->key) ?: PK_COMPARE(b->coverage.period.last, a->coverage.period.last)
                                         ?: strverscmp(a->value, b->value);
}

static void keep_first_values(pk_fleet_labels *labels, uint32_t limit)
{
    pk_fleet_value *rows = labels->values.rows;
    uint32_t kept = 0;
    for (uint32_t first = 0, past = 0; first < labels->values.count; first = past) {
        while (past < labels->values.count && strcmp(rows[past].key, rows[first].key) == 0)
            past++;
        for (uint32_t i = first; i < past && i - first < limit; i++) {
            rows[kept] = rows[i];
            rows[kept++].values = past - first;
        }
    }
    labels->values.count = kept;
}

pk_error *pk_fleet_list_labels(pk_fleet *fleet, const char *condition, const char *key,
                               uint32_t limit, pk_fleet_labels *labels)
{
    pk_reply *reply = &labels->reply;
    pk_error *error =
        pk_fleet_select(fleet, reply, NULL, "nnn", COVERAGE " FROM recordings WHERE %s", condition);
    if (error)
        return error;
    PK_EACH_REPLY (row, reply)
        labels->all = coverage_of(row);
    PK_AUTO_FREE char *start = pk_format("%s=", key ? key : "host");
    PK_AUTO_VECTOR pk_scratch literal = {0};
    pk_sql_text(&literal, start);
    /* A label hides the property of its name. */
    if ((error = pk_fleet_select(fleet, reply, NULL, "snnn",
                                 "label, " COVERAGE
                                 " FROM recordings ARRAY JOIN arrayConcat([arrayFirst(x -> "
                                 "position(x, %s) = 1, " PK_FLEET_FACTS
                                 ")]%s) AS label WHERE %s AND label != '' GROUP BY label",
                                 literal.rows, key ? "" : ", labels", condition)))
        return error;
    PK_EACH_REPLY (row, reply) {
        char *value = (char *)row[0].text;
        const char *own_key = strsep(&value, "=");
        pk_push(&labels->values, (pk_fleet_value){own_key, value ?: "", coverage_of(row + 1), 0});
    }
    pk_sort(&labels->values, by_key_and_recency);
    keep_first_values(labels, limit);
    return NULL;
}

void pk_fleet_labels_clear(pk_fleet_labels *labels)
{
    pk_vector_clear(&labels->values);
    pk_reply_clear(&labels->reply);
}

pk_error *pk_fleet_fail_to_match(pk_fleet *fleet, const char *key)
{
    PK_AUTO(pk_fleet_labels_clear) pk_fleet_labels labels = {0};
    pk_error *error = pk_fleet_list_labels(fleet, "1", NULL, HINTED_VALUES, &labels);
    if (error || !labels.all.recordings)
        return error ? error
                     : pk_fail("the database has no recordings; add some with `profkit push`");
    PK_AUTO_VECTOR pk_scratch text = {0};
    uint32_t shown = 0;
    PK_EACH (row, &labels.values) {
        shown = row > labels.values.rows && strcmp(row->key, row[-1].key) == 0 ? shown + 1 : 1;
        if (shown == 1)
            pk_text_append(&text, "%s%s=", text.count ? "; " : "", row->key);
        pk_text_append(&text, "%s%s", shown > 1 ? ", " : "", row->value);
        if (shown == HINTED_VALUES && row->values > shown)
            pk_text_append(&text, " and %s more", pk_grouped(row->values - shown).text);
    }
    return pk_fail(
        "no recording %s%s. The database has %s recording(s), from %s to %s, with these labels: %s",
        key ? "that matches has the label " : "matches", key ? key : "",
        pk_grouped(labels.all.recordings).text, pk_utc_text((time_t)labels.all.period.first).text,
        pk_utc_text((time_t)labels.all.period.last).text, text.count ? text.rows : "none");
}
