#include "report/view.h"

#include <ctype.h>
#include <profkit/exporter.h>

#define KEY_NAMES "comm|pid|tid|cpu|dso|func|addr|srcline|from_dso|from_func|labels|time"
#define SWITCH(option, text)                                     \
    {                                                            \
        .name = (option), .type = PK_OPTION_BOOL, .help = (text) \
    }
#define FILTER(option, text)                                     \
    {                                                            \
        .name = (option), .type = PK_OPTION_LIST, .help = (text) \
    }

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "sort", .type = PK_OPTION_LIST, .letter = 's', .choices = KEY_NAMES,
     .help = "What tells rows apart; by default comm, dso and func, and in a diff dso and func"},
    {.name = "event", .type = PK_OPTION_TEXT, .help = "Show this event alone"},
    {.name = "order-by", .type = PK_OPTION_LIST,
     .help = "Rank rows by the first of these events that is there; by default the first with samples"},
    SWITCH("children", "Rank by inclusive weight, and list callers too"),
    {.name = "inline", .type = PK_OPTION_BOOL, .default_value = "true",
     .help = "Show inlined functions as frames of their own"},
    SWITCH("relative", "Give shares of what passes the filters, not of the total"),
    {.name = "limit-percent", .type = PK_OPTION_REAL, .maximum = 100,
     .help = "Leave out rows below this share"},
    SWITCH("call-stack", "Show the callers and callees of each row"),
    {.name = "call-stack-limit-percent", .type = PK_OPTION_REAL, .default_value = "0.5",
     .maximum = 100, .help = "Leave out callers and callees below this share"},
    SWITCH("branch", "Make rows of taken branches; dso and func are then their targets"),
    SWITCH("hide-count", "Show shares alone"),
    SWITCH("combined", "Show one table with a column for each event"),
    SWITCH("bounds", "Show the start, end and length of each function"),
    SWITCH("per-process", "Show a table for each process, with shares of that process"),
    FILTER("comms", "Only these thread names"),
    FILTER("pids", "Only these processes"),
    FILTER("tids", "Only these threads"),
    FILTER("cpus", "Only these CPUs, such as 0-3,8"),
    FILTER("dsos", "Only these modules, by path or file name"),
    FILTER("funcs", "Only these functions, by their whole or their short names"),
    FILTER("addrs", "Only these link-time addresses, in hexadecimal"),
    FILTER("srclines", "Only these source files, each with or without :LINE"),
    FILTER("from-dsos", "Only branches from these modules"),
    FILTER("from-funcs", "Only branches from these functions"),
    {.name = "time", .type = PK_OPTION_TEXT,
     .help = "Only START,END since the recording began, such as 1s,2.5s; either may be left out"},
    {.name = "labels", .type = PK_OPTION_TEXTS,
     .help = "Only recordings that have all these labels or properties, as KEY=VALUE"},
    {.name = "since", .type = PK_OPTION_TEXT,
     .help = "Only recordings begun at or after this UTC date, such as 2026-01-31T09:30"},
    {.name = "until", .type = PK_OPTION_TEXT,
     .help = "Only recordings begun up to and including this UTC date"},
    {.name = "symbol-dir", .type = PK_OPTION_TEXTS,
     .help = "Look for binaries and debug files in this folder too"},
    SWITCH("explain-symbols", "Say of each module without names which files were tried"),
    SWITCH("shares", "In a diff, compare shares of the total, not weights"),
    {.name = "fail-above", .type = PK_OPTION_REAL, .maximum = INT64_MAX,
     .help = "Fail a diff if the total or a row grew by more than this percentage, beyond noise"},
    {.name = "fail-status", .type = PK_OPTION_INTEGER, .default_value = "1", .minimum = 1,
     .maximum = 255, .help = "Exit with this status if fail-above fails a diff"},
    {.name = "sample-labels", .type = PK_OPTION_TEXTS,
     .help = "Only samples that have one of these labels, as KEY=VALUE"},
    SWITCH("native", "Show the native frames of interpreters and JIT code, not their languages'"),
    {.name = "time-step", .type = PK_OPTION_DURATION, .default_value = "1s", .minimum = 1000,
     .maximum = INT64_MAX, .help = "Sort by time, in steps of this length"},
    {.name = "annotate", .type = PK_OPTION_TEXT,
     .help = "Show the instructions and source lines of this function, or with * of the hottest"},
};
/* clang-format on */

const pk_array REPORT_OPTIONS = PK_ARRAY(OPTIONS);

const char *const FILTER_OPTIONS[FILTER_COUNT] = {
    "comms", "pids",  "tids",     "cpus",      "sample-labels", "dsos",
    "funcs", "addrs", "srclines", "from-dsos", "from-funcs",
};

/* These decide what is collected and named, which happens once for all exporters. */
static const char *const COMMON_ONLY[] = {
    "time",       "labels",      "since",     "until", "symbol-dir", "explain-symbols",
    "fail-above", "fail-status", "time-step",
};

static const struct {
    const char *option;
    uint32_t flag;
} FLAG_OPTIONS[] = {
    {"children", PK_VIEW_CHILDREN},     {"relative", PK_VIEW_RELATIVE},
    {"call-stack", PK_VIEW_CALL_STACK}, {"branch", PK_VIEW_BRANCH},
    {"hide-count", PK_VIEW_HIDE_COUNT}, {"combined", PK_VIEW_COMBINED},
    {"bounds", PK_VIEW_BOUNDS},         {"per-process", PK_VIEW_PER_PROCESS},
    {"shares", PK_VIEW_DIFF_SHARES},
};

static void add_key(struct view *view, pk_sort_key *keys, const char *name)
{
    static const char *const names[KEY_COUNT] = {
        "comm", "pid",     "tid",      "cpu",       "dso",    "func",
        "addr", "srcline", "from_dso", "from_func", "labels", "time",
    };
    for (uint32_t key = 0; key < KEY_COUNT; key++) {
        if (strcmp(name, names[key]) == 0 && !view_has_key(view, key)) {
            keys[view->shared.keys.count++] = (pk_sort_key){.name = names[key], .key = key};
            view->key_bits |= 1U << key;
        }
    }
}

static void read_keys(struct view *view, bool is_diff, pk_arena *arena)
{
    pk_sort_key *keys = pk_arena_allocate(arena, KEY_COUNT * sizeof *keys);
    view->shared.keys = (pk_array){keys, 0, sizeof *keys};
    if (view->shared.flags & PK_VIEW_PER_PROCESS)
        add_key(view, keys, "pid");
    pk_array chosen = setting_list(&view->settings, "sort");
    bool lacks_time = setting_given(&view->settings, "time-step");
    PK_EACH_ROW (const char *, name, chosen)
        lacks_time &= strcmp(*name, "time") != 0;
    if (lacks_time)
        add_key(view, keys, "time");
    PK_EACH_ROW (const char *, name, chosen)
        add_key(view, keys, *name);
    if (view_has_key(view, PK_KEY_FROM_DSO) || view_has_key(view, PK_KEY_FROM_FUNC) ||
        view_has_filter(view, FILTER_FROM_DSOS, FILTER_COUNT))
        view->shared.flags |= PK_VIEW_BRANCH;
    if (chosen.count)
        return;

    if (!is_diff)
        add_key(view, keys, "comm");
    if (view->shared.flags & PK_VIEW_BRANCH) {
        add_key(view, keys, "from_dso");
        add_key(view, keys, "from_func");
    }
    add_key(view, keys, "dso");
    add_key(view, keys, "func");
}

static pk_error *read_addresses(const struct settings *settings, pk_arena *arena, pk_array *result)
{
    pk_array texts = setting_list(settings, "addrs");
    uint64_t *addresses = pk_arena_allocate(arena, texts.count * sizeof *addresses);
    for (uint32_t i = 0; i < texts.count; i++) {
        char *end;
        addresses[i] = strtoull(pk_array_text(texts, i), &end, 16);
        if (*end)
            return fail_at(setting_place(settings, "addrs"),
                           "addrs: '%s' is not a hexadecimal address", pk_array_text(texts, i));
    }
    *result = (pk_array){addresses, texts.count, sizeof *addresses};
    return NULL;
}

static pk_error *read_filters(const struct settings *settings, pk_arena *arena, pk_array *filters)
{
    for (int i = 0; i < FILTER_COUNT; i++)
        filters[i] = setting_list(settings, FILTER_OPTIONS[i]);
    pk_error *error;
    if ((error = setting_ids(settings, "pids", arena, &filters[FILTER_PIDS])) ||
        (error = setting_ids(settings, "tids", arena, &filters[FILTER_TIDS])) ||
        (error = setting_cpus(settings, "cpus", arena, &filters[FILTER_CPUS])) ||
        (error = setting_check_labels(settings, "sample-labels")))
        return error;
    return read_addresses(settings, arena, &filters[FILTER_ADDRESSES]);
}

pk_error *view_check_common(const struct node *own, const char *key)
{
    const struct node *node = node_find(own, key);
    if (!node)
        return NULL;
    return fail_at(node->key_place,
                   "%s holds for every exporter; move it to the pipeline's own report section",
                   key);
}

static pk_error *check_combinations(const struct view *view, const struct node *own, bool is_diff)
{
    const struct settings *settings = &view->settings;
    for (size_t i = 0; i < PK_COUNT_OF(COMMON_ONLY); i++)
        if (node_find(own, COMMON_ONLY[i]))
            return view_check_common(own, COMMON_ONLY[i]);
    const char *diff_only = setting_given(settings, "fail-above") ? "fail-above"
                            : setting_integer(settings, "shares") ? "shares"
                                                                  : NULL;
    if (diff_only && !is_diff)
        return fail_at(setting_place(settings, diff_only),
                       "%s needs a diff: give each collector a side, before or after", diff_only);
    if (view->shared.flags & PK_VIEW_BRANCH && view->shared.flags & PK_VIEW_CALL_STACK)
        return fail_at(setting_place(settings, "call-stack"),
                       "branches have no call stacks; ask for one or the other");
    return NULL;
}

pk_error *view_read(struct view *view, pk_array options, const struct node *common,
                    const struct node *own, bool is_diff, const char *place, pk_arena *arena)
{
    *view = (struct view){.shared.size = sizeof view->shared};
    struct settings *settings = &view->settings;
    pk_error *error;
    if ((error = settings_init(settings, options, place, arena)) ||
        (error = settings_read(settings, common, "report", NULL, arena)) ||
        (error = settings_read(settings, own, "report", NULL, arena)) ||
        (error = read_filters(settings, arena, view->filters)))
        return error;

    for (size_t i = 0; i < PK_COUNT_OF(FLAG_OPTIONS); i++)
        if (setting_integer(settings, FLAG_OPTIONS[i].option))
            view->shared.flags |= FLAG_OPTIONS[i].flag;
    view->shared.limit_percent = setting(settings, "limit-percent")->real;
    view->shared.call_limit_percent = setting(settings, "call-stack-limit-percent")->real;
    view->shared.time_step = (uint64_t)setting_integer(settings, "time-step");
    view->shared.annotate = setting_text(settings, "annotate");
    view->show_inlined = setting_integer(settings, "inline");
    if (view_has_filter(view, 0, FILTER_COUNT) || setting_given(settings, "time"))
        view->shared.flags |= PK_VIEW_FILTERED;
    read_keys(view, is_diff, arena);
    return check_combinations(view, own, is_diff);
}

static pk_error *read_time_range(const struct settings *settings, struct selection *selection)
{
    selection->to = UINT64_MAX;
    const char *text = setting_text(settings, "time");
    if (!text)
        return NULL;
    PK_AUTO_FREE char *start = pk_strdup(text);
    char *end = strpbrk(start, ",-");
    int64_t from = 0;
    int64_t to = INT64_MAX;
    if (end)
        *end++ = '\0';
    if (!end || (*start && !pk_parse_duration(start, &from)) ||
        (*end && !pk_parse_duration(end, &to)) || to < from)
        return fail_at(setting_place(settings, "time"),
                       "time: '%s' is not a range such as 1s,2.5s or 1s, or ,500ms", text);
    selection->from = (uint64_t)from;
    selection->to = *end ? (uint64_t)to : UINT64_MAX;
    return NULL;
}

static pk_error *read_date(const struct settings *settings, const char *name, const char **date)
{
    static const char form[] = "0000-00-00T00:00:00Z";
    const char *text = *date = setting_text(settings, name);
    if (!text)
        return NULL;
    size_t length = 0;
    while (text[length] && (form[length] == '0' ? isdigit((unsigned char)text[length])
                                                : text[length] == form[length]))
        length++;
    if (text[length] || length < strlen("0000-00-00") || form[length] == '0')
        return fail_at(setting_place(settings, name),
                       "%s: '%s' is not a UTC date such as 2026-01-31 or 2026-01-31T09:30", name,
                       text);
    return NULL;
}

pk_error *view_select(const struct view *view, struct selection *selection)
{
    const struct settings *settings = &view->settings;
    selection->sources.labels = setting_list(settings, "labels");
    selection->time_step = view->shared.time_step;
    pk_error *error;
    if ((error = setting_check_labels(settings, "labels")) ||
        (error = read_date(settings, "since", &selection->sources.since)) ||
        (error = read_date(settings, "until", &selection->sources.until)))
        return error;
    return read_time_range(settings, selection);
}

bool view_has_filter(const struct view *view, enum filter first, enum filter past)
{
    while (first < past && !view->filters[first].count)
        first++;
    return first < past;
}

bool view_goes_by_ids(const struct view *view)
{
    return view_has_key(view, PK_KEY_PID) || view_has_key(view, PK_KEY_TID) ||
           view_has_filter(view, FILTER_PIDS, FILTER_CPUS);
}

void view_set_detail(struct view *view, uint32_t exporter_flags)
{
    bool keys_only = exporter_flags & PK_EXPORTER_KEYS_ONLY;
    bool shows_lines = !keys_only || view->show_inlined || view_has_key(view, PK_KEY_SRCLINE) ||
                       view->shared.flags & PK_VIEW_CALL_STACK || view->shared.annotate;
    view->exporter_flags = exporter_flags;
    view->detail = (struct detail){
        .ids = !keys_only || view_goes_by_ids(view),
        .cpus = view_has_key(view, PK_KEY_CPU) || view->filters[FILTER_CPUS].count,
        .times = view_has_key(view, PK_KEY_TIME),
        .wakers = exporter_flags & PK_EXPORTER_WAKERS,
        .edges = exporter_flags & PK_EXPORTER_EDGES || view->shared.flags & PK_VIEW_BRANCH ||
                 view->shared.annotate,
        .lines = (shows_lines && !(exporter_flags & PK_EXPORTER_NO_LINES)) ||
                 view->filters[FILTER_SRCLINES].count,
    };
}
