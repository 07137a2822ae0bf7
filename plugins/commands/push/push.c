/* Command `push`: stores recordings in a fleet's database. */
#include "base/system.h"
#include "batch.h"
#include "convert.h"
#include "syntax/syntax.h"

#include <profkit/plugin.h>
#include <signal.h>

#define USAGE "URL FILE|DIR... [--label KEY=VALUE]"
#define SUMMARY "Store recordings in a fleet's ClickHouse database, each once"
#define EXAMPLE "profkit push clickhouse://localhost:8123/profiles spool"
enum {
    FILES_AT_ONCE = 1000,
    WORKER_LIMIT = 16,
    QUIET_SECONDS = 5 /* a recorder writes more often than this */
};

/* clang-format off */
static const pk_tool_option OPTIONS[] = {
    {"--label", "KEY=VALUE", "--add-label {}", .help = "Give each new recording this label too"},
    {"--symbol-dir", "DIR", "--symbol-dir {}", .help = "Look for binaries and debug files in this folder too"},
    {"--force", .help = "Send recordings that the server has already; the new copy counts"},
    {"--check", .help = "Only check the URL and the password's file, and send nothing"},
    {"-q, --quiet", .help = "Do not say how many recordings were pushed"},
};
/* clang-format on */
#define LABEL_OPTION (&OPTIONS[0])

static const pk_syntax SYNTAX = {
    .tool = "push", .command = "push", .options = PK_ARRAY(OPTIONS), .most_arguments = UINT32_MAX};

typedef PK_VECTOR(struct file) file_list;

struct known_file {
    struct recording_id key;
    uint64_t upload; /* see struct file */
    uint64_t series;
    bool is_done;
};

struct pusher {
    const pk_host *host;
    const pk_invocation *invocation;
    pk_array flags;
    bool force;
    pk_fleet fleet;
    struct batch batch;
    pk_texts labels; /* those that the user adds */
    PK_TABLE(struct known_file) seen;
    uint64_t mislabelled;
    uint64_t pushed;
    uint64_t known;
    uint64_t failed;
};

static void fail_file(struct pusher *self, const char *path, pk_error *error)
{
    self->failed++;
    pk_log_failure(self->host,
                   strstr(error->message, path) ? error : pk_error_wrap(error, "%s", path));
}

static bool has_labels(const pk_texts *wanted, pk_array labels)
{
    uint32_t found = 0;
    PK_EACH (label, wanted)
        PK_EACH_ROW (const char *, stored, labels)
            found += strcmp(*label, *stored) == 0;
    return found >= wanted->count;
}

static pk_error *look_up_files(struct pusher *self, const file_list *files)
{
    PK_AUTO_VECTOR PK_VECTOR(struct recording_id) ids = {0};
    PK_EACH (file, files)
        pk_push(&ids, file->id);
    pk_fleet_set sets[] = {{"wanted", "id FixedString(16)", PK_ARRAY_OF(&ids)}, {0}};
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error =
        pk_fleet_select(&self->fleet, &reply, sets, "nnnnS",
                        "id, max(upload), argMax(series, upload), argMax(labels, upload) "
                        "FROM recordings WHERE id IN wanted GROUP BY id");
    PK_EACH_REPLY (row, &reply) {
        struct recording_id id = {{row[0].number, row[1].number}};
        struct known_file *known = pk_table_put(&self->seen, &id, NULL);
        *known =
            (struct known_file){id, row[2].number, row[3].number, known->is_done || !self->force};
        self->mislabelled += !self->force && !has_labels(&self->labels, row[4].list);
    }
    return error;
}

static void keep_new_files(struct pusher *self, file_list *files)
{
    uint32_t kept = 0;
    PK_EACH (file, files) {
        struct known_file *known = pk_table_put(&self->seen, &file->id, NULL);
        file->stored_upload = known->upload;
        file->stored_series = known->series;
        if (!known->is_done)
            files->rows[kept++] = *file;
        known->is_done = true;
    }
    self->known += files->count - kept;
    files->count = kept;
}

static int64_t date_of(const struct pusher *self, const struct file *file, int64_t started)
{
    started = started > 0 ? started : PK_MAX(file->changed.tv_sec, 0);
    if (started <= self->fleet.now + PK_DAY)
        return started;
    pk_log(self->host, PK_LOG_WARNING,
           "%s is dated %s, so it gets the server's time instead; check the clocks", file->path,
           pk_utc_text((time_t)started).text);
    return self->fleet.now;
}

static pk_error *add_to_batch(struct pusher *self, const struct file *file, const pk_bytes *bundle)
{
    pk_cursor rows = pk_cursor_over(bundle->rows, bundle->count, 0);
    pk_bundle_start start;
    pk_cursor_copy(&rows, &start, sizeof start);
    if (rows.failed)
        return pk_fail("reading it gave no rows");
    /* When it is whole it will be another file, and would count again. */
    if (file_has_changed(file) ||
        (start.is_cut_short && llabs(time(NULL) - file->changed.tv_sec) < QUIET_SECONDS))
        return pk_fail("it may still be being written; push it again when its run has ended");
    /* Queries by the old labels would still find the old copy. */
    if (file->stored_upload && file->stored_series != start.series)
        return pk_fail(
            "the server has it with other labels, which cannot be changed; give the same");
    if (start.is_cut_short)
        pk_log(self->host, PK_LOG_WARNING, "%s is cut short; what it has is pushed", file->path);
    start.started = date_of(self, file, start.started);
    batch_add(&self->batch, file, start, rows);
    return NULL;
}

static pk_error *flush(struct pusher *self)
{
    pk_error *error =
        self->batch.count ? batch_send(&self->batch, &self->fleet, self->force) : NULL;
    self->pushed += error ? 0 : self->batch.count;
    batch_clear(&self->batch);
    return error;
}

static pk_error *push_new_files(struct pusher *self, const file_list *files)
{
    struct conversion running[WORKER_LIMIT];
    uint32_t workers = PK_MIN(pk_usable_cpus() + 1, WORKER_LIMIT);
    PK_AUTO_VECTOR pk_bytes bundle = {0};
    pk_error *error = NULL;
    for (uint32_t started = 0, done = 0; done < (error ? started : files->count); done++) {
        for (; !error && started < PK_MIN(files->count, done + workers); started++)
            running[started % WORKER_LIMIT] =
                conversion_start(self->invocation, files->rows[started].path, self->flags);
        const struct file *file = &files->rows[done];
        pk_error *own = conversion_finish(&running[done % WORKER_LIMIT], &bundle);
        if (error)
            pk_error_destroy(own);
        else if (own && own->kind == PK_ERROR_USAGE)
            error = own; /* every file would meet that mistake */
        else if (own || (own = add_to_batch(self, file, &bundle)))
            fail_file(self, file->path, own);
        else if (batch_is_full(&self->batch))
            error = flush(self);
    }
    return error;
}

static pk_error *push_files(struct pusher *self, const pk_texts *paths)
{
    pk_error *error = pk_fleet_create(&self->fleet, "");
    for (uint32_t next = 0; next < paths->count && !error;) {
        PK_AUTO_VECTOR file_list files = {0};
        for (; next < paths->count && files.count < FILES_AT_ONCE; next++) {
            struct file file;
            pk_error *own = file_identify(paths->rows[next], &file);
            if (own)
                fail_file(self, paths->rows[next], own);
            else
                pk_push(&files, file);
        }
        if (files.count && !(error = look_up_files(self, &files))) {
            keep_new_files(self, &files);
            error = push_new_files(self, &files);
        }
    }
    return error ? error : flush(self);
}

static int32_t push(struct pusher *self, const pk_translation *given)
{
    const pk_texts *arguments = &given->arguments;
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts paths = {0};
    pk_error *error = pk_fleet_open(&self->fleet, arguments->rows[0]);
    if (!error && self->fleet.url.has_query)
        error = pk_fail_usage(NULL, "a ? in a URL chooses recordings to read; to give a label to "
                                    "those that are pushed, use --label KEY=VALUE");
    for (uint32_t i = 1; i < arguments->count && !error; i++)
        error = files_list(self->host, arguments->rows[i], &paths, &arena);
    if (error || pk_given(given, "--check"))
        return pk_log_failure(self->host, error);
    signal(SIGCHLD, SIG_DFL);
    error = push_files(self, &paths);
    if (self->mislabelled)
        pk_log(self->host, PK_LOG_WARNING,
               "the server has %s of these recordings without the labels that you gave, "
               "and they keep their own",
               pk_grouped(self->mislabelled).text);
    if (!pk_given(given, "-q") && (!error || self->pushed))
        pk_log(self->host, PK_LOG_HINT, "%s: %s recording(s) pushed, %s there already",
               self->fleet.url.base, pk_grouped(self->pushed).text, pk_grouped(self->known).text);
    if (error)
        return pk_log_failure(self->host, error->kind == PK_ERROR_USAGE
                                              ? error
                                              : pk_error_wrap(error, "%s", self->fleet.url.base));
    return self->failed ? PK_STATUS_FAILED : 0;
}

static int32_t translate(const pk_host *host, const pk_invocation *invocation)
{
    PK_AUTO(pk_translation_clear) pk_translation given = {0};
    pk_error *error = pk_syntax_parse(&SYNTAX, host, invocation->words, &given);
    if (!error && pk_given(&given, "--help")) {
        pk_print_usage(SYNTAX.command, USAGE, SUMMARY, EXAMPLE);
        pk_print_options("Options", SYNTAX.options);
        return 0;
    }
    if (!error && given.arguments.count < (pk_given(&given, "--check") ? 1 : 2))
        error = pk_fail_usage(NULL, "an argument is missing; usage: profkit push " USAGE);
    if (error)
        return pk_log_failure(host, error);
    PK_EACH (use, &given.uses)
        if (use->option->words)
            pk_add_words(&given, use->option->words, use->value);
    if (pk_given(&given, "--print-pipeline") && given.arguments.count > 1) {
        PK_AUTO_VECTOR pk_texts words = {0};
        conversion_words(given.arguments.rows[1], PK_ARRAY_OF(&given.words), &words);
        return invocation->run(PK_ARRAY_OF(&words));
    }
    struct pusher self = {host, invocation, PK_ARRAY_OF(&given.words),
                          .force = pk_given(&given, "--force")};
    PK_EACH (use, &given.uses)
        if (use->option == LABEL_OPTION)
            pk_push(&self.labels, use->value);
    int32_t status = push(&self, &given);
    pk_fleet_close(&self.fleet);
    batch_clear(&self.batch);
    pk_table_clear(&self.seen);
    pk_vector_clear(&self.labels);
    return status;
}

static const pk_command COMMAND = {
    .size = sizeof COMMAND, .usage = USAGE, .example = EXAMPLE, .translate = translate};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "push",
    .summary = SUMMARY,
    .command = &COMMAND,
};
