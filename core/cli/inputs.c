#include "cli/inputs.h"

#include "base/sized.h"
#include "cli/editing.h"
#include "live/signals.h"
#include "support/log.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

enum {
    HEAD_SIZE = 64 << 10,
    FIRST_ABI_HEAD_SIZE = 64,
    PIPE_HEAD_SIZE = 4096, /* enough to give up on a pipe's content, and every pipe holds it */
    WRITER_WAIT_MILLISECONDS = 3000,
    PIPE_STEP_MILLISECONDS = 10
};

static pk_file_reader reader_table(const struct plugin *plugin)
{
    pk_file_reader reader = {0};
    const pk_file_reader *theirs = plugin_extension(plugin, PK_FILE_READER);
    if (theirs)
        PK_COPY_SIZED(&reader, theirs);
    return reader;
}

/* A third party's go first. Other bundled readers are loaded only if the default one says no. */
static const struct plugin *reader_of_bytes(struct loader *loader, const uint8_t *head,
                                            uint32_t size)
{
    for (int bundled_too = 0; bundled_too < 2; bundled_too++) {
        PK_AUTO_VECTOR plugin_list readers = {0};
        const struct plugin *usual = NULL;
        loader_offers(loader, PK_FILE_READER, bundled_too, &readers);
        pk_error_destroy(loader_find(loader, PK_COLLECTOR, DEFAULT_READER, &usual));
        if (usual)
            pk_push(&readers, usual);
        PK_EACH (plugin, &readers) {
            pk_file_reader reader = reader_table(*plugin);
            if (reader.recognizes
                    ? reader.recognizes((pk_array){head, size, 1})
                    : reader.accepts &&
                          reader.accepts((pk_array){head, PK_MIN(size, FIRST_ABI_HEAD_SIZE), 1}))
                return *plugin;
        }
    }
    return NULL;
}

static const struct plugin *reader_of_url(struct loader *loader, const char *url)
{
    PK_AUTO_VECTOR plugin_list readers = {0};
    loader_offers(loader, PK_FILE_READER, true, &readers);
    PK_EACH (plugin, &readers)
        PK_EACH_ROW (const char *, scheme, reader_table(*plugin).schemes)
            if (pk_starts_with(url, *scheme))
                return *plugin;
    return NULL;
}

/* Returns false if it has content that nobody knows. Without content, `*reader` stays NULL. */
static bool find_reader(struct loader *loader, const char *path, const struct plugin **reader)
{
    PK_AUTO_FREE uint8_t *head = pk_allocate(HEAD_SIZE, 1);
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0) {
        *reader = pk_past_scheme(path) ? reader_of_url(loader, path) : NULL;
        return true;
    }
    if (!S_ISFIFO(status.st_mode)) {
        PK_AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : pk_open_regular(AT_FDCWD, path);
        ssize_t size =
            S_ISREG(status.st_mode) && status.st_size ? pread(fd, head, HEAD_SIZE, 0) : 0;
        return size <= 0 || (*reader = reader_of_bytes(loader, head, (uint32_t)size));
    }
    /* Ctrl-C reaches the recorder at the other end too, and it will finish. */
    signals_set_mode(SIGNALS_FINISH);
    /* It stays open, or its writer would lose the reader and what it wrote. */
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    for (bool has_ended = false; fd >= 0; signals_wait(PIPE_STEP_MILLISECONDS)) {
        int patience = is_stdin ? -1 : WRITER_WAIT_MILLISECONDS;
        ssize_t size = pk_peek_pipe(fd, head, HEAD_SIZE, patience, &has_ended);
        if (size <= 0 || (*reader = reader_of_bytes(loader, head, (uint32_t)size)))
            break;
        if (has_ended || size >= PIPE_HEAD_SIZE)
            return false;
    }
    return true;
}

static pk_error *unknown_format(struct loader *loader, const char *path)
{
    PK_AUTO_VECTOR plugin_list readers = {0};
    PK_AUTO_VECTOR pk_scratch known = {0};
    loader_offers(loader, PK_FILE_READER, true, &readers);
    PK_EACH (plugin, &readers) {
        const char *format = reader_table(*plugin).format;
        pk_text_append(&known, "%s%s", known.count ? "; " : "",
                       format ? format : (*plugin)->about.name);
    }
    return pk_fail(
        "%s: offset 0x0: it is not a recording, nor of another known format. These are known: %s",
        path, known.count ? known.rows : "none");
}

static bool is_default(const struct plugin *reader)
{
    return !reader || strcmp(reader->about.name, DEFAULT_READER) == 0;
}

/* Adds a path to a reader's entry on the same side as the default reader's, made if need be. */
static void add_input(struct invocation *invocation, const struct node *usual, const char *reader,
                      const char *path)
{
    const struct node *side = node_find(usual, "side");
    struct node *entry = usual->next;
    while (entry && !(pk_same_text(node_find(entry, "plugin")->text, reader) &&
                      (!side || pk_same_text(node_find(entry, "side")->text, side->text))))
        entry = entry->next;
    if (!entry)
        entry = edit_add_entry(invocation, PK_COLLECTOR, reader, usual->place);
    if (side)
        edit_set(&invocation->document, entry, "side", side->text, side->place);
    edit_append(&invocation->document, entry, "inputs", path, usual->place);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/*
 * A folder may hold one run in several formats, so only one format is read: recordings if it has
 * any, and else that of its first known file. Returns whether the default reader is to have it.
 */
static bool distribute_folder(struct invocation *invocation, const struct node *usual,
                              const char *path)
{
    const struct plugin *chosen = NULL;
    PK_AUTO_VECTOR pk_texts files = {0};
    uint32_t others = 0;
    bool has_recording = false;
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         by_name);
    for (FTSENT *file; tree && !has_recording && (file = fts_read(tree));) {
        const struct plugin *reader = NULL;
        struct stat status;
        if (file->fts_level && file->fts_name[0] == '.') {
            fts_set(tree, file, FTS_SKIP);
        } else if (stat(file->fts_path, &status) == 0 && S_ISREG(status.st_mode)) {
            find_reader(invocation->loader, file->fts_path, &reader);
            has_recording = reader && is_default(reader);
            chosen = chosen ? chosen : reader;
            if (reader && reader == chosen)
                pk_push(&files, document_text(&invocation->document, file->fts_path));
            else
                others++;
        }
    }
    if (tree)
        fts_close(tree);
    if (has_recording || !chosen)
        return true;
    PK_EACH (file, &files)
        add_input(invocation, usual, chosen->about.name, *file);
    if (others)
        log_write(PK_LOG_WARNING, "%s: passed over %u file(s) that the collector %s does not read",
                  path, others, chosen->about.name);
    return false;
}

pk_error *inputs_distribute(struct invocation *invocation, struct node *entry)
{
    struct node *inputs = node_find(entry, "inputs");
    for (struct node *input = inputs ? inputs->first : NULL, *next; input; input = next) {
        next = input->next;
        if (pk_url_has_password(input->text))
            return fail_at(input->place, "any user can see a password in a URL; see docs/fleet.md");
        const struct plugin *reader = NULL;
        struct stat status;
        /* `record --remote` leaves the binaries there. */
        PK_AUTO_FREE char *symbols = pk_format("%s.symbols/", input->text);
        if (access(symbols, F_OK) == 0)
            edit_append(&invocation->document, edit_section(invocation, "report"), "symbol-dir",
                        symbols, input->place);
        bool is_folder = stat(input->text, &status) == 0 && S_ISDIR(status.st_mode);
        if (!is_folder && !find_reader(invocation->loader, input->text, &reader))
            return unknown_format(invocation->loader, input->text);
        if (!is_default(reader))
            add_input(invocation, entry, reader->about.name, input->text);
        if (is_folder ? !distribute_folder(invocation, entry, input->text) : !is_default(reader))
            node_detach(inputs, input);
    }
    if (inputs && !inputs->first)
        node_detach(node_find(invocation->document.root, "collectors"), entry);
    return NULL;
}
