/* Collector `pprof`: the profile.proto of Go's runtime, of profkit, and of other profilers. */
#include "comments.h"
#include "samples.h"

#include "base/system.h"
#include "base/text.h"
#include "import/collector.h"

#define SIZE_LIMIT (UINT64_C(512) << 20)

static void parse(pk_import *import, pk_cursor content)
{
    PK_AUTO(message_clear) message source;
    if (!message_open(&source, import, content))
        return;
    const pprof_profile *profile = source.profile;
    import->duration = (uint64_t)PK_MAX(profile->duration_nanos, 0);
    if (profile->time_nanos > 0)
        pk_import_add_property(import, "started",
                               pk_utc_text(profile->time_nanos / (int64_t)PK_SECOND).text, 0);
    PK_AUTO_VECTOR column_list events = {0};
    columns_add_events(&source, comments_declare_cpu_alias(&source), &events);
    comments_read(&source);
    samples_read(&source, &events);
}

static const pk_import_format FORMAT = {
    .size_limit = SIZE_LIMIT, .recognizes = message_begins, .parse = parse};

PK_IMPORT_PLUGIN(FORMAT, "pprof", "pprof", "Profiles in pprof's format, from Go and others");
