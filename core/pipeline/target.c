#include "pipeline/target.h"
#include "support/log.h"

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "command", .type = PK_OPTION_TEXTS,
     .help = "The program to launch and observe, with its children; beside another target, a timer"},
    {.name = "pids", .type = PK_OPTION_LIST, .letter = 'p', .help = "Attach to these processes"},
    {.name = "tids", .type = PK_OPTION_LIST, .letter = 't', .help = "Attach to these threads"},
    {.name = "name", .type = PK_OPTION_TEXT, .help = "Attach to the processes that have this name"},
    {.name = "wait", .type = PK_OPTION_BOOL,
     .help = "If no process has that name, wait until one does"},
    {.name = "wait-limit", .type = PK_OPTION_DURATION, .help = "Wait at most this long for it"},
    {.name = "descendants", .type = PK_OPTION_BOOL,
     .help = "Also attach to the processes that those have started, such as a server's workers"},
    {.name = "restart", .type = PK_OPTION_BOOL,
     .help = "Wait for the next process that has that name, and observe it from its start"},
    {.name = "cgroup", .type = PK_OPTION_TEXT, .letter = 'G',
     .help = "Observe this cgroup, by its name or the path of its folder"},
    {.name = "system", .type = PK_OPTION_BOOL, .letter = 'a', .help = "Observe the whole system"},
    {.name = "cpus", .type = PK_OPTION_LIST, .letter = 'C',
     .help = "Observe only these CPUs, such as 0-3,8"},
    {.name = "duration", .type = PK_OPTION_DURATION, .letter = 'd', .minimum = 1000000,
     .maximum = INT64_MAX, .help = "Stop after this long; by default when the target ends, or at Ctrl-C"},
    {.name = "delay", .type = PK_OPTION_DURATION, .letter = 'D',
     .help = "Let the target run for this long before observing it"},
    {.name = "repeat", .type = PK_OPTION_INTEGER, .letter = 'r', .default_value = "1", .minimum = 1,
     .maximum = 100000, .help = "Run this many times; counts are then means, with their spread"},
    {.name = "clock", .type = PK_OPTION_TEXT, .letter = 'k', .default_value = "monotonic",
     .choices = "monotonic|monotonic_raw|boottime|realtime|tai", .help = "The clock of all times"},
    {.name = "control", .type = PK_OPTION_TEXT,
     .help = "Take commands from `profkit control` on a socket at this path"},
    {.name = "paused", .type = PK_OPTION_BOOL,
     .help = "Observe nothing until the control socket says start"},
    {.name = "labels", .type = PK_OPTION_TEXTS, .help = "Attach labels, as KEY=VALUE"},
    {.name = "exclude-threads", .type = PK_OPTION_LIST, .help = "Leave out threads with these names"},
    {.name = "exclude-processes", .type = PK_OPTION_LIST,
     .help = "Leave out processes with these names"},
    {.name = "exclude-tids", .type = PK_OPTION_LIST, .help = "Leave out these threads"},
    {.name = "exclude-self", .type = PK_OPTION_BOOL, .help = "Leave out profkit itself"},
};
/* clang-format on */

const pk_array TARGET_OPTIONS = PK_ARRAY(OPTIONS);

/* In the order of the choices. */
static const clockid_t CLOCKS[] = {
    CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME, CLOCK_REALTIME, CLOCK_TAI,
};

bool target_is_running(const struct target_plan *plan)
{
    return plan->pids.count || plan->tids.count || plan->name || plan->cgroup || plan->system;
}

bool target_is_given(const struct target_plan *plan)
{
    return plan->command.count || target_is_running(plan);
}

static pk_error *check_choice(const struct target_plan *plan)
{
    const struct {
        const char *key;
        bool given;
    } choices[] = {
        {"pids", plan->pids.count}, {"tids", plan->tids.count}, {"name", plan->name},
        {"cgroup", plan->cgroup},   {"system", plan->system},
    };
    const char *chosen = NULL;
    for (size_t i = 0; i < PK_COUNT_OF(choices); i++) {
        if (choices[i].given && chosen)
            return fail_at(setting_place(&plan->settings, choices[i].key),
                           "the target has both %s and %s; keep one of them", chosen,
                           choices[i].key);
        if (choices[i].given)
            chosen = choices[i].key;
    }
    return NULL;
}

static pk_error *check_details(const struct target_plan *plan, const struct node *section)
{
    const struct settings *settings = &plan->settings;
    const struct node *command = node_find(section, "command");
    if (command && command->kind == NODE_TEXT && strchr(command->text, ' ') &&
        access(command->text, F_OK) != 0)
        return fail_at(command->place, "command: no shell splits this text; write a list, such as "
                                       "[./server, --port, 8080] or [sh, -c, 'a | b']");
    const char *control = setting_text(settings, "control");
    if (control && (pk_starts_with(control, "fifo:") || pk_starts_with(control, "fd:")))
        log_write(PK_LOG_WARNING, "%s becomes a socket for `profkit control`, not perf's pipes",
                  control);
    if (setting_integer(settings, "paused") && !control)
        return fail_at(setting_place(settings, "paused"),
                       "nothing could start a paused run; give it a control socket");
    if (setting_integer(settings, "wait") && !plan->name)
        return fail_at(setting_place(settings, "wait"), "wait needs the name of a process");
    if (setting_integer(settings, "restart") && !plan->name)
        return fail_at(setting_place(settings, "restart"), "restart needs the name of a process");
    if (setting_integer(settings, "descendants") && !plan->name && !plan->pids.count)
        return fail_at(setting_place(settings, "descendants"),
                       "descendants needs processes to attach to, by their pids or their name");
    return setting_check_labels(settings, "labels");
}

pk_error *target_read(struct target_plan *plan, const struct node *section, const char *place,
                      pk_arena *arena, struct selection *selection)
{
    struct settings *settings = &plan->settings;
    pk_error *error;
    if ((error =
             settings_init(settings, TARGET_OPTIONS, section ? section->place : place, arena)) ||
        (error = settings_read(settings, section, "target", NULL, arena)) ||
        (error = setting_ids(settings, "pids", arena, &plan->pids)) ||
        (error = setting_ids(settings, "tids", arena, &plan->tids)) ||
        (error = setting_cpus(settings, "cpus", arena, &plan->cpus)) ||
        (error = setting_ids(settings, "exclude-tids", arena, &selection->excluded_tids)))
        return error;
    plan->command = setting_list(settings, "command");
    plan->name = setting_text(settings, "name");
    plan->cgroup = setting_text(settings, "cgroup");
    plan->system = setting_integer(settings, "system");
    plan->system |= plan->cpus.count && !target_is_given(plan);
    plan->clock = CLOCKS[setting_integer(settings, "clock")];

    selection->excluded_threads = setting_list(settings, "exclude-threads");
    selection->excluded_processes = setting_list(settings, "exclude-processes");
    selection->excluded_pid = setting_integer(settings, "exclude-self") ? getpid() : -1;
    error = check_choice(plan);
    return error ? error : check_details(plan, section);
}
