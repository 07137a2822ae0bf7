#include "simulation.h"

#include "base/system.h"
#include "base/text.h"
#include "dump.h"
#include "log_keeper.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define AFTER_FORK "--dump-after="
#define BEFORE_EXEC "--dump-before="
#define NEW_DUMP "new."
#define AT_EXIT "Prg.Term."

enum {
    LOG_CAPACITY = 1 << 20,
    READ_SIZE = 1 << 16,
    COMM_LENGTH = 15
};

static const char *const fixed_arguments[] = {
    "--command-line-only=yes", /* no .valgrindrc */
    "--tool=callgrind",
    DUMP_FORMAT_OPTIONS,
    "--trace-children=yes",
    "--fair-sched=try",
    "-v",
    "-v", /* only the second logs where a file is loaded */
    (AFTER_FORK "fork"),
    (AFTER_FORK "_Fork"),
    (BEFORE_EXEC "execve"),
    (BEFORE_EXEC "execveat"),
    (BEFORE_EXEC "fexecve"),
};

static void add_argument(simulation *run, char *taken)
{
    pk_push(&run->arguments, pk_intern(&run->texts, taken));
    free(taken);
}

void simulation_set_command(simulation *run, const char *valgrind, const geometry caches[CACHES],
                            const char *native, pk_array command)
{
    static const char *const cache_options[CACHES] = {"I1", "D1", "LL"};
    pk_push(&run->arguments, valgrind);
    pk_append(&run->arguments, fixed_arguments, PK_COUNT_OF(fixed_arguments));
    if (*native)
        add_argument(run, pk_format("--trace-children-skip=%s", native));
    for (cache_id i = 0; i < CACHES; i++)
        add_argument(run, pk_format("--%s=%" PRIu64 ",%" PRIu64 ",%" PRIu64, cache_options[i],
                                    caches[i].size, caches[i].ways, caches[i].line));
    PK_AUTO_VECTOR pk_scratch escaped = {0};
    for (const char *next = run->folder; *next; next++)
        pk_text_append(&escaped, *next == '%' ? "%%%c" : "%c", *next);
    add_argument(run, pk_format("--log-file=%s/" LOG_NAME, escaped.rows));
    add_argument(run, pk_format("--callgrind-out-file=%s/" NEW_DUMP "%%p", escaped.rows));
    add_argument(run, pk_format("--vgdb-prefix=%s/vgdb", run->folder));
    add_argument(run, pk_format("--instr-atstart=%s", run->at_exec ? "yes" : "no"));
    pk_push(&run->arguments, "--");
    for (uint32_t i = 0; i < command.count; i++)
        pk_push(&run->arguments, pk_intern(&run->texts, pk_array_text(command, i)));
}

static pk_error *make_folder(simulation *run)
{
    const char *parent = secure_getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    PK_AUTO_FREE char *folder = pk_format("%s/profkit-cachesim-XXXXXX", parent);
    if (!mkdtemp(folder) || !(run->folder = realpath(folder, NULL)))
        return pk_fail_errno(errno, "cannot make a folder in %s; set TMPDIR", parent);

    /* Open for writing too, so that it never reads as ended while no process has it open. */
    PK_AUTO_FREE char *log = pk_format("%s/" LOG_NAME, run->folder);
    if (mkfifo(log, S_IRUSR | S_IWUSR) != 0 ||
        (run->log = open(log, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
        return pk_fail_errno(errno, "%s", log);
    fcntl(run->log, F_SETPIPE_SZ, LOG_CAPACITY);
    return NULL;
}

pk_error *simulation_create(const pk_host *host, bool paused, simulation **created)
{
    simulation *run = PK_NEW(simulation);
    run->host = run->objects.host = host;
    run->log = run->keeper = -1;
    run->at_exec = paused ? INSTRUMENTATION_OFF : INSTRUMENTATION_ON;
    pk_error *error = make_folder(run);
    if (error) {
        simulation_destroy(run);
        return error;
    }
    *created = run;
    return NULL;
}

void simulation_destroy(simulation *run)
{
    if (!run)
        return;
    pk_close_at_exit_(&run->log);
    if (run->folder && (run->keeper < 0 || !log_has_writers(run->folder)))
        remove_folder(run->folder);
    pk_close_at_exit_(&run->keeper);
    PK_EACH (code, &run->programs) {
        pk_vector_clear(&code->loads);
        pk_vector_clear(&code->dumps);
    }
    pk_vector_clear(&run->programs);
    pk_vector_clear(&run->unread);
    pk_vector_clear(&run->arguments);
    pk_table_clear(&run->latest);
    objects_clear(&run->objects);
    pk_pool_clear(&run->texts);
    free(run->folder);
    free(run);
}

char *simulation_dump_path(const simulation *run, uint32_t dump)
{
    return pk_format("%s/dump.%u", run->folder, dump);
}

/* ---- Following the log ---- */

static program *latest_program(simulation *run, int32_t pid)
{
    const struct process *row = pk_table_find(&run->latest, &pid);
    return row ? &run->programs.rows[row->program] : NULL;
}

static program *begin_program(simulation *run, int32_t pid, instrumentation state)
{
    program *previous = latest_program(run, pid);
    if (previous)
        previous->ended = true;
    pk_table_put(&run->latest, &pid, NULL)->program = run->programs.count;
    return pk_push(&run->programs, (program){.pid = pid, .state = state});
}

/* `command` has a backslash before each blank that is inside an argument. */
static void note_exec(simulation *run, int32_t pid, const char *command)
{
    PK_AUTO_VECTOR pk_scratch path = {0};
    pk_text_append(&path, "%s", "");
    for (; *command && *command != ' '; command++) {
        command += command[0] == '\\' && command[1];
        pk_text_append(&path, "%c", *command);
    }
    PK_AUTO_FREE char *name = pk_format("%.*s", COMM_LENGTH, pk_base_name(path.rows));
    program *code = begin_program(run, pid, run->at_exec);
    code->name = pk_intern(&run->texts, name);
    code->has_undumped_counts = run->at_exec == INSTRUMENTATION_ON;
}

/* The log does not say who the parent is, so its state is known only if all have the same. */
static program *note_fork(simulation *run, int32_t pid)
{
    bool any_on = false;
    bool any_off = false;
    PK_EACH (other, &run->programs) {
        any_on |= other->state != INSTRUMENTATION_OFF;
        any_off |= other->state != INSTRUMENTATION_ON;
    }
    instrumentation state = any_on == any_off ? INSTRUMENTATION_UNKNOWN
                            : any_on          ? INSTRUMENTATION_ON
                                              : INSTRUMENTATION_OFF;
    program *code = begin_program(run, pid, state);
    code->inherits = code->has_undumped_counts = state != INSTRUMENTATION_OFF;
    return code;
}

static void keep_dump(simulation *run, program *code)
{
    PK_AUTO_FREE char *path = simulation_dump_path(run, run->dump_count);
    if (rename(code->dumping, path) == 0)
        pk_push(&code->dumps, run->dump_count++);
    else
        pk_log(run->host, PK_LOG_WARNING, "process %d: some counts were lost: %s: %s", code->pid,
               code->dumping, strerror(errno));
}

static void note_dump(simulation *run, program *code)
{
    if (!code->command) {
        PK_AUTO_FREE char *command = dump_command(code->dumping);
        code->command = pk_intern(&run->texts, command);
    }
    bool after_fork = strstr(code->trigger, AFTER_FORK);
    bool before_exec = strstr(code->trigger, BEFORE_EXEC);
    if (!code->inherits) {
        keep_dump(run, code);
    } else {
        unlink(code->dumping);
        if (!after_fork && !before_exec)
            pk_log(run->host, PK_LOG_WARNING,
                   "process %d was not started by a call of fork(), so its counts cannot be told "
                   "from its parent's and are left out",
                   code->pid);
    }
    code->inherits = false;
    code->ended = strstr(code->trigger, AT_EXIT);
    code->has_undumped_counts = after_fork;
    code->in_exec = before_exec;
    code->dumping = NULL;
}

static void note_place(program *code, const char *text)
{
    uint64_t linked;
    uint64_t loaded;
    if (code->loading && sscanf(text, "%" SCNx64 ", avma %" SCNx64, &linked, &loaded) == 2)
        pk_push(&code->loads, (load){PK_TAKE(code->loading), loaded - linked});
}

/* Valgrind says why it gave up only in its log, which the user does not see. */
static bool is_complaint(const char *text)
{
    return pk_starts_with(text, "valgrind:") || pk_starts_with(text, "Valgrind:") ||
           pk_starts_with(text, "Callgrind:") || pk_starts_with(text, "Error:") ||
           strstr(text, "unhandled instruction");
}

static const char *after(const char *text, const char *prefix)
{
    return pk_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* The program can write to the log too, and must not have us move or delete another file. */
static bool is_new_dump(const simulation *run, const char *path)
{
    const char *rest = after(path, run->folder);
    return rest && (rest = after(rest, "/" NEW_DUMP)) && !strchr(rest, '/');
}

static pk_error *follow_message(simulation *run, int32_t pid, const char *text)
{
    const char *rest;
    program *code = latest_program(run, pid);
    /* A forked process's first sign of life. It is said again after each call of vgdb. */
    if ((!code || code->ended) && after(text, "embedded gdbserver: reading from "))
        code = note_fork(run, pid);
    if (!code)
        return NULL;
    if ((rest = after(text, "Reading syms from ")))
        return objects_open(&run->objects, pid, rest, &code->loading);
    if ((rest = after(text, "   svma ")))
        note_place(code, rest);
    else if (after(text, "Start dumping at ") && (rest = strchr(text, '(')))
        code->trigger = pk_intern(&run->texts, rest);
    else if ((rest = after(text, "Dump to ")) && is_new_dump(run, rest))
        code->dumping = pk_intern(&run->texts, rest);
    else if (after(text, "Dumping done.") && code->trigger && code->dumping)
        note_dump(run, code);
    return NULL;
}

/* A message follows "--PID-- " or "==PID== ". Other processes' half lines may stand before it. */
static const char *find_message(const char *line, int32_t *pid)
{
    for (const char *mark = line; (mark = strpbrk(mark, "-=")); mark++) {
        if (mark[1] != *mark || !isdigit((unsigned char)mark[2]))
            continue;
        char *end;
        *pid = (int32_t)strtol(mark + 2, &end, 10);
        if (end[0] == *mark && end[1] == *mark && end[2] == ' ')
            return end + 3;
    }
    return NULL;
}

static pk_error *follow_line(simulation *run, const char *line)
{
    int32_t pid;
    const char *message = find_message(line, &pid);
    if (is_complaint(message ? message : line))
        pk_log(run->host, PK_LOG_WARNING, "%s", message ? message : line);
    else
        pk_log(run->host, PK_LOG_DEBUG, "%s", line);
    if (strstr(line, "Possibly corrupted debuginfo"))
        pk_log(run->host, PK_LOG_WARNING,
               "this Valgrind cannot read clang's DWARF 5: build with "
               "-gdwarf-4, or simulate a copy after `strip --strip-debug`");
    /* Behind "--PID-- ", callgrind repeats vgdb's commands with the same word. */
    if (message && message[-2] == '=' && after(message, "Command: "))
        note_exec(run, pid, after(message, "Command: "));
    return message ? follow_message(run, pid, message) : NULL;
}

pk_error *simulation_follow(simulation *run)
{
    pk_scratch *text = &run->unread;
    for (;;) {
        pk_reserve(text, (size_t)text->count + READ_SIZE);
        ssize_t got = read(run->log, text->rows + text->count, READ_SIZE);
        if (got <= 0)
            return NULL;
        char *line = text->rows;
        const char *end = text->rows + text->count + got;
        for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            *newline = '\0';
            pk_error *error = follow_line(run, line);
            if (error)
                return error;
        }
        text->count = (uint32_t)(end - line);
        memmove(text->rows, line, text->count);
    }
}
