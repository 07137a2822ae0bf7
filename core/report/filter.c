#include "report/filter.h"

#include "base/short_name.h"

#include <inttypes.h>

/* What a filter is asked about: a thread, or a line of a frame. */
struct subject {
    const pk_report *report;
    const pk_thread *thread;
    const pk_frame *frame;
    const pk_line *line;
};

/* Whether the `length` bytes of `wanted` are the path, or its last parts. */
static bool ends_path(const char *path, const char *wanted, size_t length)
{
    size_t whole = strlen(path);
    return length <= whole && strncmp(path + whole - length, wanted, length) == 0 &&
           (length == whole || path[whole - length - 1] == '/');
}

static bool is_function(const pk_function *function, const char *wanted)
{
    return strcmp(function->linkage_name, wanted) == 0 || pk_name_is(function->name, wanted);
}

static bool is_line(const pk_line *line, const char *wanted)
{
    const char *colon = strrchr(wanted, ':');
    size_t length = colon ? (size_t)(colon - wanted) : strlen(wanted);
    return line->file && ends_path(line->file, wanted, length) &&
           (!colon || strtoul(colon + 1, NULL, 10) == line->line);
}

static bool has_label(const pk_thread *thread, const char *wanted)
{
    PK_EACH_ROW (pk_label, label, thread->labels)
        if (pk_label_reads(label->key, label->value, wanted))
            return true;
    return false;
}

static bool matches(enum filter filter, const void *wanted, const struct subject *subject)
{
    const char *const *text = wanted;
    switch (filter) {
    case FILTER_COMMS:
        return strcmp(*text, subject->thread->comm) == 0;
    case FILTER_PIDS:
        return *(const int32_t *)wanted == subject->thread->pid;
    case FILTER_TIDS:
        return *(const int32_t *)wanted == subject->thread->tid;
    case FILTER_CPUS:
        return *(const int32_t *)wanted == subject->thread->cpu;
    case FILTER_LABELS:
        return has_label(subject->thread, *text);
    case FILTER_DSOS:
    case FILTER_FROM_DSOS:
        return ends_path(pk_report_module(subject->report, subject->frame->module)->identity.path,
                         *text, strlen(*text));
    case FILTER_ADDRESSES:
        return *(const uint64_t *)wanted == subject->frame->address;
    case FILTER_SRCLINES:
        return is_line(subject->line, *text);
    default:
        return is_function(pk_report_function(subject->report, subject->line->function), *text);
    }
}

static bool passes(const struct view *view, enum filter first, enum filter past,
                   struct subject subject)
{
    for (enum filter filter = first; filter < past; filter++) {
        pk_array wanted = view->filters[filter];
        uint32_t i = 0;
        while (i < wanted.count && !matches(filter, pk_array_row(wanted, i), &subject))
            i++;
        if (i && i == wanted.count)
            return false;
    }
    return true;
}

bool filters_take_thread(const struct view *view, const pk_thread *thread)
{
    return passes(view, FILTER_COMMS, FILTER_DSOS, (struct subject){.thread = thread});
}

bool filters_take_code(const struct view *view, const pk_report *report, const pk_frame *frame,
                       const pk_line *line)
{
    return passes(view, FILTER_DSOS, FILTER_FROM_DSOS, (struct subject){report, NULL, frame, line});
}

bool filters_take_branch_source(const struct view *view, const pk_report *report,
                                const pk_frame *frame)
{
    return passes(view, FILTER_FROM_DSOS, FILTER_COUNT,
                  (struct subject){report, NULL, frame, pk_frame_line(report, frame, 0)});
}

static bool matches_anything(enum filter filter, const void *wanted, const pk_report *report)
{
    if (filter < FILTER_DSOS) {
        PK_EACH_ROW (pk_thread, thread, report->threads)
            if (matches(filter, wanted, &(struct subject){.thread = thread}))
                return true;
        return false;
    }
    PK_EACH_ROW (pk_frame, frame, report->frames)
        for (uint32_t i = 0; i < frame->line_count; i++)
            if (matches(filter, wanted,
                        &(struct subject){report, NULL, frame, pk_frame_line(report, frame, i)}))
                return true;
    return false;
}

void filters_warn_of_misses(const struct view *view, const pk_report *report,
                            struct profile *profile)
{
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++) {
        /* A range of CPUs may well hold idle ones. */
        for (uint32_t i = 0; i < view->filters[filter].count && filter != FILTER_CPUS; i++) {
            const void *wanted = pk_array_row(view->filters[filter], i);
            if (matches_anything(filter, wanted, report))
                continue;
            PK_AUTO_FREE char *text = filter == FILTER_ADDRESSES
                                          ? pk_format("0x%" PRIx64, *(const uint64_t *)wanted)
                                      : filter == FILTER_PIDS || filter == FILTER_TIDS
                                          ? pk_format("%d", *(const int32_t *)wanted)
                                          : pk_strdup(*(const char *const *)wanted);
            profile_log(profile, PK_LOG_WARNING, "%s: '%s' matches nothing", FILTER_OPTIONS[filter],
                        text);
        }
    }
}
