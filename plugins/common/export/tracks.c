#include "export/tracks.h"

#include "export/replay.h"

struct reading {
    track_table *tracks;
    const pk_report *report;
    uint32_t event;
};

static pk_error *take_samples(void *context, pk_array samples)
{
    const struct reading *reading = context;
    const pk_report *report = reading->report;
    PK_EACH_ROW (pk_replayed_sample, sample, samples) {
        if (reading->event == PK_NONE ? !replay_takes(report, sample->event)
                                      : sample->event != reading->event)
            continue;
        const pk_thread *thread = pk_report_thread(report, sample->thread);
        struct track wanted = {.key = {thread->tid < 0 ? thread->comm : NULL, sample->source,
                                       sample->event, thread->pid, thread->tid}};
        struct track *track = pk_table_put(reading->tracks, &wanted.key, NULL);
        track->thread = thread;
        track->total += sample->weight;
        pk_push(&track->samples, (struct track_sample){replay_time(report, sample), sample->weight,
                                                       sample->stack, sample->flags});
    }
    return NULL;
}

pk_error *tracks_read(track_table *tracks, const pk_host *host, const pk_report *report,
                      uint32_t event)
{
    return host->replay(host, take_samples, &(struct reading){tracks, report, event});
}

void tracks_clear(track_table *tracks)
{
    PK_EACH (track, tracks)
        pk_vector_clear(&track->samples);
    pk_table_clear(tracks);
}
