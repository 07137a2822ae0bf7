#include "totals.h"

void totals_clear(totals *sums)
{
    pk_table_clear(&sums->rows);
    pk_vector_clear(&sums->recent);
}

void totals_begin(totals *sums, const pk_weight *weight, uint32_t track)
{
    sums->stack++;
    sums->track = track;
    sums->weight = weight;
}

void totals_exempt(totals *sums, uint32_t subject)
{
    pk_fill(&sums->recent, subject + 1);
    sums->recent.rows[subject].stack = sums->stack;
}

static pk_cell *cell_of(totals *sums, uint32_t subject)
{
    totals_key key = {subject, sums->track, sums->weight->event};
    uint32_t *row = &sums->recent.rows[subject].row;
    if (!*row || memcmp(&sums->rows.rows[*row - 1].key, &key, sizeof key) != 0)
        *row = pk_table_intern(&sums->rows, &key, NULL) + 1;
    return &sums->rows.rows[*row - 1].cell;
}

void totals_add(totals *sums, uint32_t subject, bool leaf)
{
    pk_fill(&sums->recent, subject + 1);
    bool first = sums->recent.rows[subject].stack != sums->stack;
    if (!first && !leaf)
        return;
    sums->recent.rows[subject].stack = sums->stack;
    pk_cell *cell = cell_of(sums, subject);
    if (first) {
        cell->inclusive += sums->weight->weight;
        cell->inclusive_samples += sums->weight->samples;
    }
    if (leaf) {
        cell->self += sums->weight->weight;
        cell->samples += sums->weight->samples;
    }
}

void totals_export(pk_array rows, const char *table, payload *out)
{
    payload_add_column(out, table, "subject", rows, PAYLOAD_FIELD(totals_row, key.subject));
    payload_add_column(out, table, "track", rows, PAYLOAD_FIELD(totals_row, key.track));
    payload_add_column(out, table, "event", rows, PAYLOAD_FIELD(totals_row, key.event));
    payload_add_column(out, table, "self", rows, PAYLOAD_FIELD(totals_row, cell.self));
    payload_add_column(out, table, "selfSamples", rows, PAYLOAD_FIELD(totals_row, cell.samples));
    payload_add_column(out, table, "inclusive", rows, PAYLOAD_FIELD(totals_row, cell.inclusive));
    payload_add_column(out, table, "inclusiveSamples", rows,
                       PAYLOAD_FIELD(totals_row, cell.inclusive_samples));
}
