#include "export/replay.h"

#include "base/text.h"

enum {
    BLOCK_SIZE = 1 << 16
};

struct writing {
    FILE *stream;
    void (*add)(void *context, const pk_replayed_sample *sample, pk_bytes *out);
    void *context;
    pk_bytes block;
};

pk_error *replay_check_samples(const pk_report *report)
{
    if (report->comparisons.count)
        return pk_fail("this format cannot hold a diff; use -f html or -f svg");
    PK_EACH_ROW (uint32_t, event, report->shown_events)
        if (pk_report_event(report, *event)->flags & PK_EVENT_SAMPLED)
            return NULL;
    return pk_fail("this format holds samples, and no event was sampled; use -f text or -f json");
}

pk_error *replay_check_times(const pk_report *report)
{
    PK_EACH_ROW (pk_source, source, report->sources)
        if (pk_source_property(source, "untimed"))
            return pk_fail("%s has only sums, and no times; use -f folded, -f svg or -f speedscope",
                           source->name ? source->name : "an input");
    return replay_check_samples(report);
}

static void flush(struct writing *writing)
{
    if (writing->block.count && !ferror(writing->stream))
        fwrite(writing->block.rows, 1, writing->block.count, writing->stream);
    writing->block.count = 0;
}

static pk_error *write_samples(void *context, pk_array samples)
{
    struct writing *writing = context;
    PK_EACH_ROW (pk_replayed_sample, sample, samples) {
        writing->add(writing->context, sample, &writing->block);
        if (writing->block.count >= BLOCK_SIZE)
            flush(writing);
    }
    return ferror(writing->stream) ? pk_fail("the rest would be written in vain") : NULL;
}

pk_error *replay_write(const pk_host *host,
                       void (*add)(void *context, const pk_replayed_sample *sample, pk_bytes *out),
                       void *context)
{
    struct writing writing = {host->output(host)->stream, add, context, {0}};
    pk_error *error = host->replay(host, write_samples, &writing);
    flush(&writing);
    pk_vector_clear(&writing.block);
    /* The host tells of a failed write, unless it was to a reader who has seen enough. */
    if (ferror(writing.stream))
        pk_error_destroy(PK_TAKE(error));
    return error;
}

void replay_warn_of_flaws(const pk_host *host, const pk_report *report)
{
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        if (event->lost)
            pk_log(host, PK_LOG_WARNING, "%s samples of %s were lost, and are missing here",
                   pk_grouped(event->lost).text, event->name);
        if (event->flags & PK_EVENT_SIMULATED && event->samples)
            pk_log(host, PK_LOG_HINT, "the samples of %s are simulated", event->name);
    }
}
