#include "live/machine.h"

#include "pipeline/intake.h"

#include <sys/utsname.h>

static void emit_property(struct run *run, const char *key, const char *value, uint32_t flags)
{
    pk_property_record record = {PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY), key,
                                 value};
    record.header.flags = flags;
    intake_host_record(run, &record.header, PK_SIDE_NONE);
}

/* The command that was launched, or that of the first process attached to. */
static void emit_command(struct run *run, const pk_target *target)
{
    pk_command_record record = {PK_RECORD_HEADER(pk_command_record, PK_RECORD_COMMAND),
                                run->plan->target.command};
    pk_array ids = target->pids.count ? target->pids : target->tids;
    PK_AUTO_VECTOR pk_texts arguments = {0};
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    if (ids.count && !(target->flags & PK_TARGET_LAUNCHED)) {
        pk_proc_command_line(*PK_ROW(int32_t, ids, 0), &arguments, &arena);
        record.arguments = PK_ARRAY_OF(&arguments);
    }
    if (record.arguments.count)
        intake_host_record(run, &record.header, PK_SIDE_NONE);
}

pk_cpu_times machine_describe(struct run *run, const pk_target *target)
{
    struct utsname names;
    if (uname(&names) == 0) {
        emit_property(run, "host", names.nodename, 0);
        emit_property(run, "os", names.release, 0);
        emit_property(run, "arch", names.machine, 0);
    }
    PK_AUTO_FREE char *model = pk_proc_cpu_model();
    if (model)
        emit_property(run, "cpu", model, 0);
    PK_AUTO_FREE char *cpus = pk_format("%ld", sysconf(_SC_NPROCESSORS_ONLN));
    emit_property(run, "cpus", cpus, 0);
    emit_property(run, "started", pk_utc_text(time(NULL)).text, 0);
    const struct settings *settings = &run->plan->target.settings;
    emit_property(run, "clock", setting_text(settings, "clock"), 0);
    PK_EACH_ROW (const char *, label, setting_list(settings, "labels")) {
        PK_AUTO_FREE char *key = pk_format("%.*s", (int)strcspn(*label, "="), *label);
        emit_property(run, key, *label + strlen(key) + 1, PK_PROPERTY_LABEL);
    }
    emit_command(run, target);
    return pk_proc_cpu_times();
}

void machine_describe_load(struct run *run, pk_cpu_times start)
{
    double load;
    if (getloadavg(&load, 1) == 1) {
        PK_AUTO_FREE char *text = pk_format("%.2f", load);
        emit_property(run, "load-average", text, 0);
    }
    pk_cpu_times end = pk_proc_cpu_times();
    if (end.all > start.all && end.idle >= start.idle) {
        double idle = (double)(end.idle - start.idle) / (double)(end.all - start.all);
        PK_AUTO_FREE char *text = pk_format("%.0f%%", idle < 1 ? 100 * (1 - idle) : 0);
        emit_property(run, "cpu-use", text, 0);
    }
}
