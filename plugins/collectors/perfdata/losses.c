#include "losses.h"

#include "events.h"

static void leave_out_missed_ticks(recording *file, pk_loss_record *loss)
{
    const pk_perf_ticks *ticks = &file->decoder.streams.rows[loss->event].ticks;
    uint64_t *earlier = &file->events->details.rows[loss->event].missed_ticks;
    /* A ring that is full at the very end leaves no record. */
    bool overflowed = file->events->overflowed || !ticks->made_up;
    uint64_t missed = pk_perf_ticks_missed(ticks, *earlier + loss->lost, overflowed);
    loss->lost -= PK_MIN(loss->lost, missed - PK_MIN(missed, *earlier));
    *earlier = missed;
    pk_perf_ticks_explain(ticks, file->host);
}

void losses_attribute(recording *file, pk_loss_record *loss, pk_cursor record)
{
    /* Events share a ring, and its loss is put down to whichever wrote next, even a dummy. */
    const pk_perf_stream *stream = &file->decoder.streams.rows[loss->event];
    if (pk_perf_read_header(&record).type == PERF_RECORD_LOST) {
        file->events->ring_losses += loss->lost;
        file->events->overflowed = true;
        const pk_perf_stream *first = file->decoder.streams.rows;
        if (is_software_event(&stream->attr, PERF_COUNT_SW_DUMMY))
            loss->event =
                is_software_event(&first->attr, PERF_COUNT_SW_DUMMY) ? PK_NONE : first->event;
    } else if (loss->header.time == 0 && stream->attr.read_format & PK_PERF_FORMAT_LOST) {
        /* When it ends, perf writes each event's count of losses, which has the ring's in it. */
        uint64_t repeated = PK_MIN(loss->lost, file->events->ring_losses);
        file->events->ring_losses -= repeated;
        loss->lost -= repeated;
        leave_out_missed_ticks(file, loss);
        if (is_software_event(&stream->attr, PERF_COUNT_SW_DUMMY))
            loss->event = PK_NONE;
    }
}
