#include "pipeline/replay.h"

#include "base/file_sort.h"

#include <errno.h>

void spool_write(struct run *run, struct spool *spool, const void *bytes, size_t size)
{
    if (!spool->error && fwrite_unlocked(bytes, 1, size, spool->file) != size) {
        spool->error = errno;
        run->stop_requested = true;
    }
}

pk_error *spool_rewind(struct spool *spool)
{
    if (!spool->error && fseek(spool->file, 0, SEEK_SET) != 0)
        spool->error = errno;
    return spool->error ? pk_fail_temporary(spool->error) : NULL;
}

pk_replayed_sample replay_row(const struct run *run, const pk_sample *sample)
{
    const pk_record *header = &sample->header;
    return (pk_replayed_sample){
        header->time,  sample->weight, sample->samples, run->profile.sources.count - 1,
        sample->event, sample->thread, sample->stack,   header->cpu,
        header->flags};
}

static int by_time(const void *left, const void *right)
{
    const pk_replayed_sample *a = left, *b = right;
    if (a->source != b->source)
        return PK_COMPARE(a->source, b->source);
    return a->time != b->time ? PK_COMPARE(a->time, b->time) : PK_COMPARE(a->event, b->event);
}

pk_error *replay_samples(struct run *run, const struct report *report,
                         pk_error *(*take)(void *context, pk_array samples), void *context)
{
    struct spool *spool = &run->replay;
    pk_error *error = spool_rewind(spool);
    /* A derived sample comes when it has ended, but belongs where it began. */
    if (error || (run->has_late_samples &&
                  (error = pk_sort_file(&spool->file, sizeof(pk_replayed_sample), by_time))))
        return error;
    run->has_late_samples = false;
    /* A report does not list the sources that were left out. */
    PK_AUTO_FREE uint32_t *sources = pk_allocate(run->profile.sources.count, sizeof *sources);
    for (uint32_t i = 0, taken = 0; i < run->profile.sources.count; i++)
        sources[i] = run->profile.sources.rows[i].left_out ? PK_NONE : taken++;

    pk_replayed_sample rows[STREAM_BATCH_SIZE];
    ssize_t got = 0;
    for (off_t at = 0; !error && (got = pread(fileno(spool->file), rows, sizeof rows, at)) > 0;
         at += got) {
        uint32_t kept = 0;
        for (size_t i = 0; i < (size_t)got / sizeof *rows; i++) {
            rows[i].source = sources[rows[i].source];
            if (report_follow_sample(report, &rows[i], &(bool){false}))
                rows[kept++] = rows[i];
        }
        error = kept ? take(context, (pk_array){rows, kept, sizeof *rows}) : NULL;
    }
    return got < 0 ? pk_fail_temporary(errno) : error;
}
