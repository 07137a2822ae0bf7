#include "batch.h"

#include "base/system.h"

#include <sys/random.h>

enum {
    RANDOM_BITS = 21,
    BYTE_LIMIT = 32 << 20,
    DAY_LIMIT = 50 /* ClickHouse refuses an insert into over 100 partitions */
};

static void put_day(pk_bytes *row, int64_t seconds)
{
    uint16_t day = (uint16_t)(seconds / PK_DAY);
    pk_append(row, &day, sizeof day);
}

static void put_key(pk_bytes *row, pk_bundle_start start, uint64_t upload)
{
    uint32_t started = (uint32_t)start.started;
    put_day(row, start.started);
    pk_append(row, &started, sizeof started);
    pk_put_number(row, start.series);
    pk_put_number(row, upload);
}

static void add_shared(struct shared_rows *shared, pk_bundle_head head, const void *bytes)
{
    bool added;
    struct shared_row *row = pk_table_put(&shared->rows, &head.id, &added);
    if (added) {
        *row = (struct shared_row){head.id, shared->bytes.count, head.size, false};
        pk_append(&shared->bytes, bytes, head.size);
    }
}

/* A number is a time in milliseconds, and then random bits that tell hosts apart. */
static uint64_t number_at(uint64_t milliseconds)
{
    uint32_t chance = (uint32_t)pk_now(CLOCK_MONOTONIC);
    if (getrandom(&chance, sizeof chance, 0) < 0)
        chance ^= (uint32_t)getpid();
    return milliseconds << RANDOM_BITS | chance >> (32 - RANDOM_BITS);
}

/* The highest is the one that is read, so it must pass a stored one whatever that clock said. */
static uint64_t next_upload(const struct batch *batch, uint64_t stored)
{
    uint64_t next =
        batch->count ? batch->upload + 1 : number_at(pk_now(CLOCK_REALTIME) / PK_MILLISECOND);
    return next > stored ? next : number_at((stored >> RANDOM_BITS) + 2);
}

void batch_add(struct batch *batch, const struct file *file, pk_bundle_start start, pk_cursor rows)
{
    batch->upload = next_upload(batch, file->stored_upload);
    batch->count++;
    pk_table_put(&batch->days, &(int64_t){start.started / PK_DAY}, NULL);
    while (pk_cursor_left(&rows)) {
        pk_bundle_head head;
        pk_cursor_copy(&rows, &head, sizeof head);
        const void *bytes = pk_cursor_bytes(&rows, head.size);
        if (rows.failed)
            break;
        if (head.table == PK_TABLE_FRAMES || head.table == PK_TABLE_STACKS) {
            add_shared(head.table == PK_TABLE_FRAMES ? &batch->frames : &batch->stacks, head,
                       bytes);
            continue;
        }
        pk_bytes *table = head.table == PK_TABLE_SAMPLES ? &batch->samples : &batch->recordings;
        put_key(table, start, batch->upload);
        if (head.table == PK_TABLE_RECORDINGS)
            pk_append(table, &file->id, sizeof file->id);
        pk_append(table, bytes, head.size);
    }
}

bool batch_is_full(const struct batch *batch)
{
    uint64_t size =
        (uint64_t)batch->frames.bytes.count + batch->stacks.bytes.count + batch->samples.count;
    return size >= BYTE_LIMIT || batch->days.count >= DAY_LIMIT;
}

/* A frame or stack has the last month that used it, and expires with that. */
static int64_t month_of(const struct batch *batch)
{
    time_t latest = 0;
    PK_EACH (day, &batch->days)
        latest = PK_MAX(latest, (time_t)day->key * PK_DAY);
    struct tm date;
    gmtime_r(&latest, &date);
    return latest - (int64_t)(date.tm_mday - 1) * PK_DAY;
}

static pk_error *leave_out_known(pk_fleet *fleet, enum pk_fleet_table table, int64_t month,
                                 struct shared_rows *shared)
{
    PK_AUTO_VECTOR pk_numbers ids = {0};
    PK_EACH (row, &shared->rows)
        if (row->is_sent)
            pk_push(&ids, row->key);
    if (!ids.count)
        return NULL;
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error = pk_fleet_select(
        fleet, &reply, (pk_fleet_set[]){{"wanted", "id UInt64", PK_ARRAY_OF(&ids)}, {0}}, "n",
        "id FROM %s WHERE id IN wanted AND month >= %s", pk_fleet_table_name(table),
        pk_sql_day(month).text);
    PK_EACH_REPLY (known, &reply) {
        struct shared_row *row = pk_table_find(&shared->rows, &known[0].number);
        if (row)
            row->is_sent = false;
    }
    return error;
}

/* A stack is only ever stored after its frames, so those of a known one need no look. */
static void want_frames(struct batch *batch, const struct shared_row *stack)
{
    pk_cursor row = pk_cursor_over(batch->stacks.bytes.rows + stack->offset, stack->size, 0);
    pk_cursor_u64(&row);
    for (uint64_t count = pk_cursor_uleb128(&row); count > 0 && !row.failed; count--) {
        struct shared_row *frame =
            pk_table_find(&batch->frames.rows, &(uint64_t){pk_cursor_u64(&row)});
        if (frame)
            frame->is_sent = true;
    }
}

static pk_error *send_shared(pk_fleet *fleet, enum pk_fleet_table table, int64_t month,
                             const struct shared_rows *shared)
{
    PK_AUTO_VECTOR pk_bytes rows = {0};
    PK_EACH (row, &shared->rows) {
        if (row->is_sent) {
            pk_put_number(&rows, row->key);
            put_day(&rows, month);
            pk_append(&rows, shared->bytes.rows + row->offset, row->size);
        }
    }
    return pk_fleet_insert(fleet, pk_fleet_table_name(table), &rows);
}

pk_error *batch_send(struct batch *batch, pk_fleet *fleet, bool force)
{
    int64_t month = month_of(batch);
    PK_EACH (stack, &batch->stacks.rows)
        stack->is_sent = true;
    pk_error *error = force ? NULL : leave_out_known(fleet, PK_TABLE_STACKS, month, &batch->stacks);
    PK_EACH (stack, &batch->stacks.rows)
        if (stack->is_sent)
            want_frames(batch, stack);
    if (error ||
        (!force && (error = leave_out_known(fleet, PK_TABLE_FRAMES, month, &batch->frames))) ||
        (error = send_shared(fleet, PK_TABLE_FRAMES, month, &batch->frames)) ||
        (error = send_shared(fleet, PK_TABLE_STACKS, month, &batch->stacks)) ||
        (error = pk_fleet_insert(fleet, pk_fleet_table_name(PK_TABLE_SAMPLES), &batch->samples)))
        return error;
    /* Only this makes the others visible. */
    return pk_fleet_insert(fleet, pk_fleet_table_name(PK_TABLE_RECORDINGS), &batch->recordings);
}

void batch_clear(struct batch *batch)
{
    struct shared_rows *shared[] = {&batch->frames, &batch->stacks};
    for (size_t i = 0; i < PK_COUNT_OF(shared); i++) {
        pk_table_clear(&shared[i]->rows);
        pk_vector_clear(&shared[i]->bytes);
    }
    pk_vector_clear(&batch->samples);
    pk_vector_clear(&batch->recordings);
    pk_table_clear(&batch->days);
    *batch = (struct batch){0};
}
