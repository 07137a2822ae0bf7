/* Which functions to list. */
#include "listing/making.h"

#include "base/short_name.h"
#include "base/stable_name.h"

enum {
    USUAL_COUNT = 5, /* of the hottest */
    MOST_CANDIDATES = 10,
    MOST_SUGGESTIONS = 5
};

struct candidate {
    struct listing_key key;
    const pk_frame *frame;
    uint64_t self;
};

typedef PK_TABLE(struct candidate) candidate_table;

/* By frame: whether it is in a stack of the view. In a diff, only the later side counts. */
static bool *find_used_frames(const pk_report *report)
{
    PK_AUTO_FREE bool *is_seen = pk_allocate(report->nodes.count, sizeof *is_seen);
    bool *is_used = pk_allocate(report->frames.count, sizeof *is_used);
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        uint32_t node = pk_report_event(report, weight->event)->side == PK_SIDE_BEFORE
                            ? PK_NONE
                            : weight->stack;
        for (; node != PK_NONE && !is_seen[node]; node = pk_report_node(report, node)->parent)
            is_seen[node] = is_used[pk_report_node(report, node)->frame] = true;
    }
    return is_used;
}

static struct candidate *add_candidate(candidate_table *all, const pk_report *report,
                                       const pk_frame *frame)
{
    struct listing_key key = listing_key_of(report, frame);
    struct candidate *candidate = pk_table_put(all, &key, NULL);
    candidate->frame = frame;
    return candidate;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->self != b->self ? PK_COMPARE(b->self, a->self) : strcmp(a->key.name, b->key.name);
}

/* With `adds`, any function that has self weight becomes a candidate. */
static void take_heaviest(listing_set *set, candidate_table *all, uint32_t event, bool adds,
                          uint32_t count)
{
    const pk_report *report = set->report;
    PK_AUTO_FREE uint64_t *selves = pk_allocate(report->frames.count, sizeof *selves);
    PK_EACH_ROW (pk_weight, weight, report->weights)
        selves[pk_report_node(report, weight->stack)->frame] +=
            weight->event == event ? weight->weight : 0;
    for (uint32_t i = 0; i < report->frames.count; i++) {
        const pk_frame *frame = pk_report_frame(report, i);
        struct listing_key key = listing_key_of(report, frame);
        if (selves[i] && !(pk_frame_function(report, frame)->flags & PK_FUNCTION_MARKER) &&
            (adds || pk_table_find(all, &key)))
            add_candidate(all, report, frame)->self += selves[i];
    }
    pk_sort(all, heaviest_first);
    for (uint32_t i = 0; i < PK_MIN(count, all->count); i++)
        pk_push(&set->listings,
                (struct listing){.frame = all->rows[i].frame,
                                 .function = pk_frame_function(report, all->rows[i].frame)});
}

void listings_choose_hottest(listing_set *set, uint32_t event, uint32_t count)
{
    PK_AUTO_TABLE candidate_table all = {0};
    take_heaviest(set, &all, event, true, count);
}

static void choose_holders(listing_set *set, const bool *is_used, const bool *is_wanted)
{
    const pk_report *report = set->report;
    PK_AUTO_TABLE candidate_table all = {0};
    for (uint32_t i = 0; i < report->frames.count; i++) {
        const pk_frame *frame = pk_report_frame(report, i);
        for (uint32_t depth = 0; is_used[i] && depth < frame->line_count; depth++)
            if (is_wanted[pk_frame_line(report, frame, depth)->function])
                add_candidate(&all, report, frame);
    }
    take_heaviest(set, &all, report->main_event, false, MOST_CANDIDATES);
}

void listings_choose_holders(listing_set *set, const char *name, uint32_t module)
{
    const pk_report *report = set->report;
    PK_AUTO_FREE bool *is_used = find_used_frames(report);
    PK_AUTO_FREE bool *is_wanted = pk_allocate(report->functions.count, sizeof *is_wanted);
    for (uint32_t i = 0; i < report->functions.count; i++)
        is_wanted[i] = pk_report_function(report, i)->name == name &&
                       pk_report_function(report, i)->module == module;
    choose_holders(set, is_used, is_wanted);
}

/* The better the match, the lower. */
enum match {
    WHOLE_NAME,
    SHORT_NAME,
    LAST_PART,
    NO_MATCH
};

static enum match match_of(const pk_function *function, const char *short_name, const char *wanted)
{
    PK_AUTO_VECTOR pk_scratch stable = {0};
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *name = pk_stable_name(function->name, &stable);
    if (!strcmp(name, wanted) || !strcmp(function->name, wanted) ||
        !strcmp(function->linkage_name, wanted))
        return WHOLE_NAME;
    if (pk_name_is(name, wanted) || !strcmp(short_name, wanted))
        return SHORT_NAME;
    const char *bare = pk_bare_name(name, &scratch);
    size_t rest = strlen(bare) - strlen(wanted);
    return pk_ends_with(bare, wanted) && rest && strchr(":.#", bare[rest - 1]) ? LAST_PART
                                                                               : NO_MATCH;
}

static pk_error *unknown(const pk_short_names *names, const char *wanted)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_VECTOR pk_scratch other = {0};
    const char *bare = pk_bare_name(wanted, &scratch);
    PK_AUTO_FREE bool *is_offered = pk_allocate(names->names.count, sizeof *is_offered);
    for (int count = 0; count < MOST_SUGGESTIONS; count++) {
        pk_nearest nearest = {.wanted = bare};
        uint32_t best = PK_NONE;
        for (uint32_t i = 0; i < names->names.count; i++) {
            if (is_offered[i])
                continue;
            const char *name = pk_bare_name(names->names.rows[i].key, &other);
            const char *colon = strrchr(name, ':');
            pk_nearest before = nearest;
            pk_nearest_offer(&nearest, name);
            pk_nearest_offer(&nearest, colon ? colon + 1 : name);
            best = nearest.best && (!before.best || nearest.distance < before.distance) ? i : best;
        }
        if (best == PK_NONE)
            break;
        is_offered[best] = true;
        pk_text_append(&text, "%s'%s'", count ? ", " : "", names->names.rows[best].text);
    }
    return pk_fail("no function '%s' has samples; %s%s", wanted,
                   text.count ? "the nearest names are "
                              : "`profkit report --children` lists those that have",
                   text.count ? text.rows : "");
}

/* A function's clones, and the places that it is inlined into, are no reason to ask. */
static pk_error *check_ambiguity(const pk_report *report, const pk_short_names *names,
                                 const bool *is_wanted, const char *wanted)
{
    PK_AUTO(pk_pool_clear) pk_pool stable_names = {0};
    PK_AUTO_TABLE PK_TABLE(struct { uint32_t key[2]; }) meanings = {0};
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_VECTOR pk_scratch text = {0};
    for (uint32_t i = 0; i < report->functions.count; i++) {
        const pk_function *function = pk_report_function(report, i);
        if (!is_wanted[i])
            continue;
        const char *name = pk_stable_name(function->name, &scratch);
        uint32_t key[2] = {pk_pool_number(&stable_names, name, strlen(name)), function->module};
        bool added;
        pk_table_put(&meanings, &key, &added);
        if (added && meanings.count <= MOST_CANDIDATES)
            pk_text_append(&text, "%s'%s' in %s", text.count ? ", " : "",
                           pk_short_name(names, function->name),
                           pk_report_module(report, function->module)->identity.path);
    }
    if (meanings.count < 2)
        return NULL;
    return pk_fail("'%s' may be any of %u functions: %s%s; give one of these names, or choose a "
                   "module with --dsos",
                   wanted, meanings.count, text.rows,
                   meanings.count > MOST_CANDIDATES ? " and others" : "");
}

/* Marks the functions that match best, and says how well. */
static enum match find_matches(const pk_report *report, const bool *is_used, pk_short_names *names,
                               const char *wanted, bool *is_wanted)
{
    for (uint32_t i = 0; i < report->frames.count; i++)
        for (uint32_t depth = 0; is_used[i] && depth < pk_report_frame(report, i)->line_count;
             depth++)
            is_wanted[pk_frame_line(report, pk_report_frame(report, i), depth)->function] = true;
    for (uint32_t i = 0; i < report->functions.count; i++)
        if ((is_wanted[i] &= !(pk_report_function(report, i)->flags & PK_FUNCTION_MARKER)))
            pk_short_names_add(names, pk_report_function(report, i)->name);
    pk_short_names_make(names);
    PK_AUTO_FREE enum match *matches = pk_allocate(report->functions.count, sizeof *matches);
    enum match best = NO_MATCH;
    for (uint32_t i = 0; i < report->functions.count; i++) {
        const pk_function *function = pk_report_function(report, i);
        matches[i] = is_wanted[i] ? match_of(function, pk_short_name(names, function->name), wanted)
                                  : NO_MATCH;
        best = PK_MIN(best, matches[i]);
    }
    for (uint32_t i = 0; i < report->functions.count; i++)
        is_wanted[i] = matches[i] == best;
    return best;
}

/* --dsos keeps whole stacks, and so namesakes that only call the chosen module. They give way. */
static void prefer_modules_with_self_weight(const pk_report *report, bool *is_wanted)
{
    PK_AUTO_FREE bool *has_self = pk_allocate(report->modules.count, sizeof *has_self);
    PK_EACH_ROW (pk_weight, weight, report->weights)
        has_self[pk_report_frame(report, pk_report_node(report, weight->stack)->frame)->module] =
            true;
    bool any = false;
    for (uint32_t i = 0; i < report->functions.count; i++)
        any |= is_wanted[i] && has_self[pk_report_function(report, i)->module];
    for (uint32_t i = 0; any && i < report->functions.count; i++)
        is_wanted[i] &= has_self[pk_report_function(report, i)->module];
}

pk_error *listings_choose(listing_set *set, const char *name)
{
    const pk_report *report = set->report;
    if (report->comparisons.count)
        return pk_fail(
            "instructions move from one build to the next; annotate each side by itself");
    if (!report->weights.count)
        return pk_fail("there are no samples to annotate");
    if (strcmp(name, "*") == 0) {
        listings_choose_hottest(set, report->main_event, USUAL_COUNT);
        return NULL;
    }
    PK_AUTO_FREE bool *is_used = find_used_frames(report);
    PK_AUTO_FREE bool *is_wanted = pk_allocate(report->functions.count, sizeof *is_wanted);
    PK_AUTO(pk_short_names_clear) pk_short_names names = {0};
    if (find_matches(report, is_used, &names, name, is_wanted) == NO_MATCH)
        return unknown(&names, name);
    if (report->view->flags & PK_VIEW_FILTERED)
        prefer_modules_with_self_weight(report, is_wanted);
    pk_error *error = check_ambiguity(report, &names, is_wanted, name);
    if (!error)
        choose_holders(set, is_used, is_wanted);
    return error;
}
