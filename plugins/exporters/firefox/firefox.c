/* Exporter `firefox`: the Firefox Profiler's processed format, with a track for each thread and
 * event. */
#include "export/replay.h"
#include "meta.h"
#include "thread.h"

#include <profkit/plugin.h>

static void write_threads(FILE *stream, const pk_report *report, const track_table *tracks)
{
    PK_AUTO_TABLE PK_TABLE(struct {
        int32_t key;
        uint32_t tracks;
    }) tids = {0};
    /* The main event goes first, so that its tracks keep their threads' plain ids. */
    for (int others = 0; others < 2; others++) {
        PK_EACH (track, tracks) {
            if ((track->key.event != report->main_event) != others)
                continue;
            fputs(tids.count ? ",\n" : "\n", stream);
            int32_t tid = PK_MAX(track->key.tid, 0);
            thread_write(stream, report, track, pk_table_put(&tids, &tid, NULL)->tracks++);
        }
    }
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    PK_AUTO(tracks_clear) track_table tracks = {0};
    pk_error *error;
    if ((error = replay_check_times(report)) ||
        (error = tracks_read(&tracks, host, report, PK_NONE)))
        return error;
    if (!tracks.count)
        return pk_fail(
            "there are no samples to show, and the Firefox Profiler opens no empty file");
    FILE *stream = host->output(host)->stream;
    fputs("{\"meta\":", stream);
    export_json(stream, meta_create(report, &tracks));
    fputs(",\n\"libs\":", stream);
    export_json(stream, libs_create(report));
    fputs(",\n\"threads\":[", stream);
    write_threads(stream, report, &tracks);
    fputs("]}\n", stream);
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY,
    .default_output = "profile.firefox.json",
    .suffix = ".firefox.json",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "firefox",
    .summary = "Every sample and wait on a timeline, for the Firefox Profiler",
    .exporter = &EXPORTER,
};
