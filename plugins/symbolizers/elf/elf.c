/* The symbolizer `elf`: functions from symbol tables; inlined functions and lines from DWARF. */
#include "bounds.h"
#include "debuginfod.h"
#include "files.h"
#include "symbolize/units.h"

#include "elf/demangle.h"
#include "elf/section.h"
#include "golang/functions.h"

#include <profkit/plugin.h>
#include <sys/stat.h>

#define GO_ASSEMBLY_MARK ".abi0"

typedef struct symbolizer {
    const pk_host *host;
    fetcher fetcher;
    kept_files kept;
} symbolizer;

/* What is found out in one lookup. */
typedef struct inquiry {
    const pk_lookup *lookup;
    module_files *files;
    query_list list;
    PK_VECTOR(pk_symbol) functions;
    pk_arena names;
    pk_scratch scratch;
} inquiry;

static void inquiry_deinit(inquiry *self)
{
    pk_vector_clear(&self->list.queries);
    pk_vector_clear(&self->functions);
    pk_vector_clear(&self->scratch);
    pk_arena_clear(&self->names);
}

/* ---- From offsets to addresses ---- */

static bool address_of(const module_files *files, const pk_elf *layout, uint64_t offset,
                       uint64_t *address)
{
    switch (files->search.module->identity.kind) {
    case PK_MODULE_KERNEL:
        return files->symbols.kernel_start &&
               !__builtin_add_overflow(files->symbols.kernel_start, offset, address);
    case PK_MODULE_KERNEL_MODULE: /* its symbols have been laid out from 0 */
        *address = offset;
        return true;
    default:
        return pk_elf_address_of(layout, offset, address);
    }
}

static void translate_questions(inquiry *self, const pk_lookup *lookup)
{
    const pk_elf *layout = self->files->binary ? self->files->binary : self->files->debug;
    for (uint32_t i = 0; i < lookup->questions.count; i++) {
        query next = {.question = i, .function = PK_NONE, .scope = PK_NONE};
        if (address_of(self->files, layout, PK_ROW(pk_question, lookup->questions, i)->offset,
                       &next.address))
            pk_push(&self->list.queries, next);
    }
    queries_prepare(&self->list, layout);
}

/* ---- Functions ---- */

static const char *demangle(inquiry *self, const char *name)
{
    const char *plain = pk_demangle(name, &self->scratch);
    if (plain == name && self->files->symbols.has_ada)
        plain = pk_demangle_ada(name, &self->scratch);
    if (plain == name && self->files->symbols.has_haskell)
        plain = pk_demangle_haskell(name, &self->scratch);
    return plain;
}

/* Demangled, with `suffix`, and without its version or the mark of Go's assembly functions. */
static const char *readable(inquiry *self, const char *linkage_name, const char *suffix)
{
    size_t length = pk_ends_with(linkage_name, GO_ASSEMBLY_MARK)
                        ? strlen(linkage_name) - strlen(GO_ASSEMBLY_MARK)
                        : strcspn(linkage_name, "@");
    PK_AUTO_FREE char *bare = pk_format("%.*s", (int)length, linkage_name);
    PK_AUTO_FREE char *name = pk_format("%s%s", demangle(self, bare), suffix);
    return pk_arena_text(&self->names, name, strlen(name));
}

static pk_symbol describe_stub(inquiry *self, const plt_stub *stub)
{
    PK_AUTO_FREE char *linkage_name = pk_format("%s@plt", stub->target);
    return (pk_symbol){.name = readable(self, stub->target, "@plt"),
                       .linkage_name =
                           pk_arena_text(&self->names, linkage_name, strlen(linkage_name)),
                       .start = stub->start,
                       .length = stub->length};
}

static pk_symbol describe_function(inquiry *self, const function *found)
{
    return (pk_symbol){.name = readable(self, found->name, ""),
                       .linkage_name = found->name,
                       .binding = found->binding,
                       .start = found->start,
                       .length = found->end - found->start,
                       .local_rank = symbols_local_rank(&self->files->symbols, found)};
}

static void find_functions(inquiry *self)
{
    query_list *list = &self->list;
    const function *previous = NULL;
    PK_EACH (subject, &list->queries) {
        plt_stub stub;
        bool is_stub = plt_find(&self->files->stubs, subject->address, &stub);
        const function *found =
            is_stub ? NULL : symbols_find(&self->files->symbols, subject->address);
        if (is_stub || (found && found != previous)) {
            pk_symbol symbol = found ? describe_function(self, found) : describe_stub(self, &stub);
            if (strcmp(symbol.name, symbol.linkage_name) == 0)
                symbol.linkage_name = NULL;
            pk_push(&self->functions, symbol);
        }
        if (is_stub || found)
            subject->function = self->functions.count - 1;
        previous = found;
    }
}

/* Go's own table has them even where there is no DWARF. */
static void find_go_start_lines(inquiry *self)
{
    pk_go_table table = pk_go_table_of(self->files->binary);
    pk_go_function found;
    PK_EACH (symbol, &self->functions)
        if (pk_go_find_function(&table, symbol->start, &found) && found.start == symbol->start)
            symbol->start_line = found.start_line;
}

static void bound_unnamed_functions(inquiry *self)
{
    bool has_unnamed = false;
    PK_EACH (subject, &self->list.queries)
        has_unnamed |= subject->function == PK_NONE;
    if (has_unnamed)
        bounds_find(&self->list, files_unwound_functions(self->files));
}

/*
 * Answers with a chain that came from DWARF, or an empty one. The symbol table has the last word on
 * the outermost function, so that its name is the same with lines and without. Where neither has a
 * name, the answer gives the function's bounds alone.
 */
static void answer(void *asker, const query *subject, inline_chain found)
{
    const inquiry *self = asker;
    pk_symbol *chain = found.symbols;
    uint32_t count = found.count;
    pk_symbol alone = {.file = subject->file, .line = subject->line};
    if (subject->function != PK_NONE) {
        if (!count) {
            chain = &alone;
            count = 1;
        }
        pk_symbol outermost = self->functions.rows[subject->function];
        outermost.file = chain[count - 1].file;
        outermost.line = chain[count - 1].line;
        if (!outermost.start_line)
            outermost.start_line = chain[count - 1].start_line;
        chain[count - 1] = outermost;
    } else if (!count && subject->bounds.size) {
        alone =
            (pk_symbol){.name = "", .start = subject->bounds.start, .length = subject->bounds.size};
        chain = &alone;
        count = 1;
    }
    self->lookup->answer(self->lookup, subject->question, subject->address,
                         (pk_array){chain, count, sizeof *chain});
}

/* ---- The plugin ---- */

static bool has_elf_file(const pk_module *module)
{
    uint32_t kind = module->identity.kind;
    if (kind == PK_MODULE_KERNEL_MODULE) /* while it is loaded, kallsyms knows its layout better */
        return !(module->flags & PK_MODULE_LIVE);
    return kind == PK_MODULE_FILE || kind == PK_MODULE_VDSO || kind == PK_MODULE_KERNEL;
}

static pk_elf_search search_for(symbolizer *self, const pk_module *module)
{
    return (pk_elf_search){self->host, module,
                           pk_option_integer(self->host, "debuginfod") ? fetcher_fetch : NULL,
                           &self->fetcher};
}

static pk_error *symbolize(void *instance, const pk_lookup *lookup)
{
    symbolizer *self = instance;
    if (!has_elf_file(lookup->module))
        return NULL;
    pk_error *error = NULL;
    module_files *files = files_take(&self->kept, lookup->module);
    if (!files && !(files = files_open(search_for(self, lookup->module), &error)))
        return error;
    /* The DWARF of a kernel module would have to be relocated first. */
    bool wants_lines = (lookup->flags & PK_LOOKUP_LINES) &&
                       lookup->module->identity.kind != PK_MODULE_KERNEL_MODULE;

    PK_AUTO(inquiry_deinit)
    inquiry found = {lookup, files, .list = {.answer = answer, .asker = &found}};
    translate_questions(&found, lookup);
    find_functions(&found);
    bound_unnamed_functions(&found);
    if (wants_lines && files->binary)
        find_go_start_lines(&found);
    if (!error && wants_lines && files->dwarf && found.list.queries.count)
        error = units_answer(&files->search, files->dwarf, &found.list);
    PK_EACH (subject, &found.list.queries)
        if (!subject->answered)
            answer(&found, subject, (inline_chain){0});
    if (lookup->flags & PK_LOOKUP_AGAIN)
        files_keep(&self->kept, files);
    else
        files_close(files);
    return error;
}

/* Keeps the search's warning, which is the reason to give if it finds nothing. */
struct listening_host {
    pk_host host;
    char *warning;
};

static void keep_warning(const pk_host *host, uint32_t level, const char *message)
{
    struct listening_host *listener = (struct listening_host *)host;
    if (level == PK_LOG_WARNING && !listener->warning)
        listener->warning = pk_strdup(message);
}

static pk_error *find_code_file(symbolizer *self, const pk_module *module, module_files *files)
{
    struct listening_host listener = {*self->host, NULL};
    listener.host.log = keep_warning;
    files->search = search_for(self, module);
    pk_elf_search search = files->search;
    search.host = &listener.host;
    files->binary = pk_elf_find_binary(&search);
    PK_AUTO_FREE char *warning = listener.warning;
    if (files->binary)
        return NULL;
    if (warning)
        return pk_fail("%s", warning);
    return pk_fail("%s was not found; put it in a folder and name that with --symbol-dir",
                   module->identity.kind == PK_MODULE_KERNEL ? "the vmlinux file of this kernel"
                                                             : module->identity.path);
}

static pk_error *read_code(void *instance, pk_code_request *request)
{
    const pk_module *module = request->module;
    if (!has_elf_file(module) || module->identity.kind == PK_MODULE_KERNEL_MODULE)
        return NULL;
    PK_AUTO(files_deinit) module_files files = {0};
    pk_error *error = find_code_file(instance, module, &files);
    if (error ||
        (module->identity.kind == PK_MODULE_KERNEL && (error = files_read_symbols(&files))))
        return error;
    const pk_elf *binary = files.binary;
    struct stat status;
    if (!module->identity.build_id_size && module->fd < 0 && request->recorded_at &&
        stat(binary->path, &status) == 0 && status.st_mtime > request->recorded_at &&
        !strcmp(binary->path, module->identity.path))
        return pk_fail(
            "%s has no build id and was written after the recording began; put the right "
            "one in a folder and name that with --symbol-dir",
            binary->path);
    size_t size;
    const char *content = elf_rawfile(binary->handle, &size);
    uint64_t address, offset;
    if (!content || !address_of(&files, binary, request->offset, &address) ||
        !pk_elf_offset_of(binary, address, &offset) || offset > size ||
        request->length > size - offset)
        return pk_fail("%s does not hold all of this function", binary->path);
    memcpy(request->bytes, content + offset, request->length);
    request->machine = binary->header.e_machine;
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    symbolizer *self = PK_NEW(symbolizer);
    self->host = host;
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    symbolizer *self = instance;
    files_close_kept(&self->kept);
    fetcher_deinit(&self->fetcher);
    free(self);
}

static const pk_option OPTIONS[] = {
    {.name = "debuginfod",
     .type = PK_OPTION_BOOL,
     .help = "Fetch missing binaries and debug files from the servers in DEBUGINFOD_URLS"},
};

static const pk_symbolizer SYMBOLIZER = {
    .size = sizeof SYMBOLIZER, .symbolize = symbolize, .read_code = read_code};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .priority = 600,
    .name = "elf",
    .summary = "Functions, inlined functions and lines from ELF files and their DWARF",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .symbolizer = &SYMBOLIZER,
};
