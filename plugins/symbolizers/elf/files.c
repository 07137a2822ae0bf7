#include "files.h"

#include "bounds.h"
#include "minidebuginfo.h"

enum {
    MOST_KEPT = 64
};

static bool has_section(const pk_elf *elf, const char *name)
{
    return elf && pk_elf_section(elf, name, NULL);
}

pk_error *files_read_symbols(module_files *files)
{
    symbol_table *table = &files->symbols;
    pk_error *error = NULL;
    bool whole = (files->debug && symbols_add(table, files->debug, SHT_SYMTAB)) ||
                 (files->binary && symbols_add(table, files->binary, SHT_SYMTAB)) ||
                 (files->binary && symbols_add_go(table, files->binary));
    if (files->binary && !whole) {
        error = minidebuginfo_open(files->binary, &files->mini);
        if (!files->mini || !symbols_add(table, files->mini, SHT_SYMTAB))
            pk_explain(files->search.host, files->search.module,
                       "%s is stripped: only the functions that it exports have names",
                       files->binary->path);
    }
    if (files->binary)
        symbols_add(table, files->binary, SHT_DYNSYM);
    /* The vdso's weak aliases are the names of their own callers in the C library. */
    symbols_finish(table, files->search.module->identity.kind == PK_MODULE_VDSO);
    if (files->binary)
        symbols_end_labels(table, files->binary);
    plt_init(&files->stubs, files->binary, table);
    return error;
}

module_files *files_open(pk_elf_search search, pk_error **error)
{
    module_files *files = PK_NEW(module_files);
    files->search = search;
    files->binary = pk_elf_find_binary(&files->search);
    bool has_dwarf = has_section(files->binary, ".debug_info");
    /* A .symtab without DWARF may be partial. */
    if (!has_dwarf || !has_section(files->binary, ".symtab"))
        files->debug = pk_elf_find_debug_file(&files->search, files->binary);
    files->dwarf = has_dwarf ? files->binary : files->debug;
    if (files->binary || files->debug)
        *error = files_read_symbols(files);
    else
        free(PK_TAKE(files));
    return files;
}

void files_deinit(module_files *files)
{
    pk_vector_clear(&files->unwound);
    plt_deinit(&files->stubs);
    symbols_clear(&files->symbols);
    pk_elf_close(files->mini);
    pk_elf_close(files->debug);
    pk_elf_close(files->binary);
}

void files_close(module_files *files)
{
    files_deinit(files);
    free(files);
}

const pk_elf_extents *files_unwound_functions(module_files *files)
{
    /* The entries of a kernel module would have to be relocated first. */
    if (files->has_read_unwound || files->search.module->identity.kind == PK_MODULE_KERNEL_MODULE)
        return &files->unwound;
    files->has_read_unwound = true;
    if (files->binary)
        bounds_read(&files->unwound, files->binary);
    if (files->debug)
        bounds_read(&files->unwound, files->debug);
    return &files->unwound;
}

/* An open file keeps a target from unmounting. The collector sees only to those that it holds. */
static bool may_be_in_the_way(const module_files *files)
{
    const pk_module *module = files->search.module;
    return module->flags & PK_MODULE_LIVE &&
           ((module->identity.kind == PK_MODULE_FILE && module->fd < 0) ||
            (files->debug && !pk_starts_with(files->debug->path, "/usr/lib/debug/")));
}

static module_files *take_at(kept_files *kept, module_files **place)
{
    module_files *files = *place;
    memmove(place, place + 1, (size_t)(kept->rows + --kept->count - place) * sizeof *place);
    return files;
}

void files_keep(kept_files *kept, module_files *files)
{
    if (may_be_in_the_way(files))
        files_close(files);
    else
        pk_push(kept, files);
    if (kept->count > MOST_KEPT)
        files_close(take_at(kept, kept->rows));
}

module_files *files_take(kept_files *kept, const pk_module *module)
{
    PK_EACH (place, kept)
        if ((*place)->search.module == module)
            return take_at(kept, place);
    return NULL;
}

void files_close_kept(kept_files *kept)
{
    PK_EACH (place, kept)
        files_close(*place);
    pk_vector_clear(kept);
}
