#include "functions.h"

#include "base/sort.h"
#include "base/text.h"
#include "elf/search.h"

static void add_symbols(binary *self, const pk_elf *from, const char *table)
{
    GElf_Shdr header;
    Elf_Scn *section = from ? pk_elf_section(from, table, &header) : NULL;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(from->handle, header.sh_link, symbol.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size && name && *name)
            pk_push(&self->functions,
                    (function){symbol.st_value, symbol.st_size, name, type == STT_GNU_IFUNC});
    }
}

pk_error *binary_open(binary *self, const pk_host *host, const char *path, const char *shown)
{
    *self = (binary){pk_strdup(path), .shown = pk_strdup(shown)};
    pk_error *error = pk_error_wrap(pk_elf_open_path(path, &self->elf), "%s", shown);
    if (error)
        return error;
#ifdef __aarch64__
    const uint32_t machine = EM_AARCH64;
#else
    const uint32_t machine = EM_X86_64;
#endif
    if (self->elf->header.e_machine != machine || !self->elf->has_code)
        return pk_fail("%s has no 64-bit code for this machine", shown);
    pk_module module = {sizeof module,       PK_NONE,  {.path = shown},
                        pk_base_name(shown), .fd = -1, .pid = -1};
    pk_identity_set_build_id(&module.identity, self->elf->build_id);
    if (!pk_elf_section(self->elf, ".symtab", NULL))
        self->debug =
            pk_elf_find_debug_file(&(pk_elf_search){.host = host, .module = &module}, self->elf);
    self->is_go = pk_elf_section(self->elf, ".go.buildinfo", NULL);

    pk_elf_extents unwound = pk_elf_unwound_functions(self->elf);
    PK_EACH (extent, &unwound)
        if (extent->size)
            pk_push(&self->functions, (function){extent->start, .size = extent->size});
    pk_vector_clear(&unwound);
    add_symbols(self, self->elf, ".dynsym");
    add_symbols(self, self->debug ?: self->elf, ".symtab");
    pk_sort_by_number(&self->functions, start, NULL);
    return NULL;
}

void binary_close(binary *self)
{
    pk_vector_clear(&self->functions);
    pk_elf_close(self->debug);
    pk_elf_close(self->elf);
    free(self->shown);
    free(self->path);
}

const function *binary_function_at(const binary *self, uint64_t address)
{
    uint32_t past = pk_count_up_to(&self->functions, start, address);
    const function *found = past ? &self->functions.rows[past - 1] : NULL;
    return found && address - found->start < found->size ? found : NULL;
}

pk_cursor binary_code(const binary *self, const function *of)
{
    size_t size = 0;
    uint64_t offset;
    const char *image = elf_rawfile(self->elf->handle, &size);
    pk_cursor file = pk_cursor_over(image, size, 0);
    pk_cursor_bytes(&file, pk_elf_offset_of(self->elf, of->start, &offset) ? offset : UINT64_MAX);
    return pk_cursor_part(&file, of->size);
}

bool binary_is_in_plt(const binary *self, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf->handle, section));)
        if (gelf_getshdr(section, &header) && address - header.sh_addr < header.sh_size &&
            strstr(pk_elf_section_name(self->elf, &header), "plt"))
            return true;
    return false;
}

bool binary_mentions(const binary *self, const char *word)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    pk_cursor strings = {0};
    pk_error_destroy(
        pk_elf_section_content(self->debug ?: self->elf, ".debug_str", &arena, &strings));
    while (!strings.failed && pk_cursor_left(&strings))
        if (pk_same_text(pk_cursor_text(&strings), word))
            return true;
    return false;
}
