#include "runtime/images.h"

#include "elf/search.h"

#include <fnmatch.h>

static GElf_Sym find_symbol(const pk_elf *elf, uint32_t table_type, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *table = NULL; (table = elf_nextscn(elf->handle, table));) {
        if (!gelf_getshdr(table, &header) || header.sh_type != table_type)
            continue;
        Elf_Data *data = elf_getdata(table, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF &&
                pk_same_text(elf_strptr(elf->handle, header.sh_link, symbol.st_name), name))
                return symbol;
    }
    return (GElf_Sym){0};
}

GElf_Sym pk_runtime_symbol(struct image *image, const char *name)
{
    uint32_t number = pk_pool_number(&image->names, name, strlen(name));
    if (number == image->symbols.count) {
        GElf_Sym symbol = find_symbol(image->elf, SHT_DYNSYM, name);
        pk_push(&image->symbols,
                symbol.st_shndx ? symbol : find_symbol(image->elf, SHT_SYMTAB, name));
    }
    return image->symbols.rows[number];
}

static void log_nothing(const pk_host *host, uint32_t level, const char *message)
{
    (void)host, (void)level, (void)message;
}

static void explain_nothing(const pk_host *host, uint32_t module, const char *text)
{
    (void)host, (void)module, (void)text;
}

/* Most modules are never sampled, so nothing is said of one that is missing. */
static pk_elf *open_quietly(const pk_host *host, const pk_module *module)
{
    pk_host quiet = *host;
    quiet.log = log_nothing;
    quiet.explain = explain_nothing;
    return pk_elf_find_binary(&(pk_elf_search){.host = &quiet, .module = module});
}

static bool may_be(const pk_module *module, const pk_runtime *runtime)
{
    return !strstr(module->name, ".so") ||
           (runtime->libraries && fnmatch(runtime->libraries, module->name, 0) == 0);
}

static struct image *recognise(struct pk_runtime_run *run, const pk_module *module)
{
    PK_AUTO_ELF pk_elf *elf = NULL;
    PK_EACH (language, &run->languages) {
        if (!may_be(module, language->calls))
            continue;
        if (!elf && !(elf = open_quietly(run->host, module)))
            return NULL;
        if (!find_symbol(elf, SHT_DYNSYM, language->calls->symbol).st_shndx)
            continue;
        struct image *image = PK_NEW(struct image);
        *image = (struct image){.language = language, .module = module, .elf = PK_TAKE(elf)};
        return image;
    }
    return NULL;
}

struct image *pk_runtime_image(struct pk_runtime_run *run, uint32_t id)
{
    const pk_module *module = run->host->module(run->host, id);
    if (module->identity.kind != PK_MODULE_FILE)
        return NULL;
    bool added;
    struct image **image = &pk_table_put(&run->images, &id, &added)->image;
    return added ? *image = recognise(run, module) : *image;
}

void pk_runtime_images_clear(struct pk_runtime_run *run)
{
    PK_EACH (row, &run->images) {
        if (!row->image)
            continue;
        pk_elf_close(row->image->elf);
        pk_pool_clear(&row->image->names);
        pk_vector_clear(&row->image->symbols);
        free(row->image);
    }
    pk_table_clear(&run->images);
}
