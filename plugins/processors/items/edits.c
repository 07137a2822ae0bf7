#include "edits.h"

#include "code/code.h"
#include "source/text.h"

/* What one side's samples show of a function. */
struct sighting {
    const pk_frame *frame;
    const pk_function *function;
    const char *file;
    uint32_t last_line;
};

static void find_sightings(const struct growth *growth, uint32_t subject, struct sighting seen[2])
{
    const struct report *report = growth->report;
    PK_EACH_ROW (pk_weight, weight, report->shared.weights) {
        pk_walk walk = pk_walk_start(&report->shared, weight->stack);
        if (!growth_find(growth, &walk, subject, &(uint32_t){0}))
            continue;
        struct sighting *side = &seen[report->events[weight->event].side == PK_SIDE_AFTER];
        /* Of the parts that a compiler splits a function into, the largest stands for it. */
        if (!side->function || walk.function->length > side->function->length)
            *side = (struct sighting){walk.frame, walk.function, walk.line->file, side->last_line};
        if (walk.line->file == side->file)
            side->last_line = PK_MAX(side->last_line, walk.line->line);
    }
}

static bool has_lines(const struct sighting *seen)
{
    return seen->file && seen->function->start_line &&
           seen->last_line >= seen->function->start_line;
}

/* It takes two copies of the source, as two checkouts have. */
static enum edit compare_text(const struct sighting seen[2])
{
    if (!has_lines(&seen[BEFORE]) || !has_lines(&seen[AFTER]))
        return NOT_COMPARABLE;
    PK_AUTO(source_text_clear) source_text before = {0};
    PK_AUTO(source_text_clear) source_text after = {0};
    if (seen[BEFORE].file == seen[AFTER].file ||
        !source_text_read(&before, seen[BEFORE].file, (pk_array){0}) ||
        !source_text_read(&after, seen[AFTER].file, (pk_array){0}))
        return MAY_BE_EDITED;
    PK_AUTO_VECTOR pk_scratch old_line = {0};
    PK_AUTO_VECTOR pk_scratch new_line = {0};
    uint64_t starts[] = {seen[BEFORE].function->start_line, seen[AFTER].function->start_line};
    uint64_t span =
        PK_MIN(seen[BEFORE].last_line - starts[BEFORE], seen[AFTER].last_line - starts[AFTER]);
    for (uint64_t i = 0; i <= PK_MIN(span, after.starts.count); i++)
        if (!pk_same_text(source_text_line(&before, starts[BEFORE] + i, &old_line),
                          source_text_line(&after, starts[AFTER] + i, &new_line)))
            return EDITED;
    return NOT_EDITED;
}

/* Once any function has moved, the bytes of calls differ though nobody edited them. */
static bool has_anything_moved(const struct growth *growth, const struct sighting seen[2])
{
    const pk_report *report = &growth->report->shared;
    PK_AUTO_FREE uint64_t *ends = pk_allocate(growth->subjects.count, 2 * sizeof *ends);
    for (uint32_t i = 0; i < report->functions.count; i++) {
        const pk_function *function = pk_report_function(report, i);
        for (int side = BEFORE; side <= AFTER; side++) {
            uint64_t *end = &ends[2 * (size_t)growth->subject_of_function[i] + side];
            if (function->module == seen[side].function->module)
                *end = PK_MAX(*end, function->start + function->length);
        }
    }
    for (size_t i = 0; i < growth->subjects.count; i++)
        if (ends[2 * i] && ends[2 * i + 1] && ends[2 * i] != ends[2 * i + 1])
            return true;
    return false;
}

static enum edit compare_code(const struct growth *growth, const struct sighting seen[2])
{
    const struct report *report = growth->report;
    for (int side = BEFORE; side <= AFTER; side++)
        if (seen[side].function->flags & PK_FUNCTION_INLINED ||
            !code_is_native(&report->shared, seen[side].frame))
            return NOT_COMPARABLE;
    if (seen[BEFORE].function->length != seen[AFTER].function->length)
        return EDITED;
    if (has_anything_moved(growth, seen))
        return NOT_EDITED;
    PK_AUTO_VECTOR machine_code before = {0};
    PK_AUTO_VECTOR machine_code after = {0};
    pk_error *error = code_read(report->host, &report->shared, seen[BEFORE].frame, &before);
    if (error || (error = code_read(report->host, &report->shared, seen[AFTER].frame, &after))) {
        pk_error_destroy(error);
        return MAY_BE_EDITED;
    }
    return memcmp(before.bytes.rows, after.bytes.rows, before.bytes.count) != 0 ? EDITED
                                                                                : NOT_EDITED;
}

enum edit edits_judge(const struct growth *growth, uint32_t subject)
{
    struct sighting seen[2] = {0};
    find_sightings(growth, subject, seen);
    if (!seen[BEFORE].function || !seen[AFTER].function)
        return NOT_COMPARABLE;
    const pk_module *module =
        pk_report_module(&growth->report->shared, seen[BEFORE].function->module);
    if (module->id == seen[AFTER].function->module && module->identity.kind != PK_MODULE_SYMBOLIC)
        return SAME_BUILD;
    enum edit by_text = compare_text(seen);
    enum edit by_code =
        by_text == EDITED || by_text == NOT_EDITED ? by_text : compare_code(growth, seen);
    return by_code == NOT_COMPARABLE ? by_text : by_code;
}
