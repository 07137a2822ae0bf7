#include "report/filter.h"

static bool takes_id(pk_array ids, int32_t id)
{
    PK_EACH_ROW (int32_t, wanted, ids)
        if (*wanted == id)
            return true;
    return !ids.count;
}

static bool takes_comm(pk_array comms, const char *comm)
{
    PK_EACH_ROW (const char *, wanted, comms)
        if (strcmp(*wanted, comm) == 0)
            return true;
    return !comms.count;
}

bool filters_take_thread(const struct filters *filters, const pk_thread *thread)
{
    return takes_comm(filters->comms, thread->comm) && takes_id(filters->pids, thread->pid) &&
           takes_id(filters->tids, thread->tid) && takes_id(filters->cpus, thread->cpu);
}

bool filters_restrict_code(const struct filters *filters)
{
    return filters->dsos.count || filters->funcs.count || filters->addresses.count ||
           filters->srclines.count;
}

/* Whether the `length` bytes of `wanted` are the path, or its last parts. */
static bool ends_path(const char *path, const char *wanted, size_t length)
{
    size_t whole = strlen(path);
    return length <= whole && strncmp(path + whole - length, wanted, length) == 0 &&
           (length == whole || path[whole - length - 1] == '/');
}

static bool takes_module(pk_array dsos, const pk_module *module)
{
    PK_EACH_ROW (const char *, wanted, dsos)
        if (ends_path(module->identity.path, *wanted, strlen(*wanted)))
            return true;
    return !dsos.count;
}

static bool takes_function(pk_array funcs, const pk_function *function)
{
    PK_EACH_ROW (const char *, wanted, funcs) {
        size_t length = strlen(*wanted);
        if (strcmp(function->linkage_name, *wanted) == 0 ||
            (strncmp(function->name, *wanted, length) == 0 &&
             (!function->name[length] || function->name[length] == '(')))
            return true;
    }
    return !funcs.count;
}

static bool takes_address(pk_array addresses, uint64_t address)
{
    PK_EACH_ROW (uint64_t, wanted, addresses)
        if (*wanted == address)
            return true;
    return !addresses.count;
}

static bool takes_line(pk_array srclines, const pk_line *line)
{
    PK_EACH_ROW (const char *, wanted, srclines) {
        const char *colon = strrchr(*wanted, ':');
        size_t length = colon ? (size_t)(colon - *wanted) : strlen(*wanted);
        if (line->file && ends_path(line->file, *wanted, length) &&
            (!colon || strtoul(colon + 1, NULL, 10) == line->line))
            return true;
    }
    return !srclines.count;
}

bool filters_take_code(const struct filters *filters, const pk_report *report,
                       const pk_frame *frame, const pk_line *line)
{
    return takes_module(filters->dsos, pk_report_module(report, frame->module)) &&
           takes_function(filters->funcs, pk_report_function(report, line->function)) &&
           takes_address(filters->addresses, frame->address) && takes_line(filters->srclines, line);
}

bool filters_take_branch_source(const struct filters *filters, const pk_report *report,
                                const pk_frame *frame)
{
    uint32_t function = pk_frame_line(report, frame, 0)->function;
    return takes_module(filters->from_dsos, pk_report_module(report, frame->module)) &&
           takes_function(filters->from_funcs, pk_report_function(report, function));
}
