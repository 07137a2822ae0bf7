#include "binary.h"

#include "elf/search.h"
#include "elf/section.h"

static bool has_section(const pk_elf *elf, const char *name)
{
    return elf && pk_elf_section(elf, name, NULL);
}

static pk_error *read_translation(binary *opened)
{
    if (!has_section(opened->file.elf, TRANSLATION_SECTION))
        return pk_fail("BOLT rewrote it without --enable-bat, so its samples cannot be traced "
                       "back; profile the original, or rewrite that again with --enable-bat");
    if (!opened->has_symbols)
        return pk_fail(
            "BOLT rewrote it and it was then stripped; name BOLT's output with --binary");
    return translation_read(pk_elf_section_bytes(opened->file.elf, TRANSLATION_SECTION),
                            &opened->translation);
}

static pk_error *read_binary(const pk_host *host, binary *opened)
{
    PK_AUTO_ELF pk_elf *debug = NULL;
    if (!has_section(opened->file.elf, ".symtab"))
        debug = pk_elf_find_debug_file(
            &(pk_elf_search){.host = host, .module = opened->file.module}, opened->file.elf);
    if (debug && debug->has_code) {
        pk_elf_close(opened->file.elf);
        opened->file.elf = PK_TAKE(debug);
    }

    const pk_elf *elf = opened->file.elf;
    opened->stripped = !has_section(elf, ".symtab");
    opened->has_symbols = !opened->stripped || has_section(debug, ".symtab");
    opened->rewritten = has_section(elf, ".note.bolt_info") || has_section(elf, ".bolt.org.text");
    /* BOLT drops the relocations, but moves functions out of .text only if it had them. */
    opened->relocatable = has_section(elf, ".rela.text") || has_section(elf, ".crel.text") ||
                          has_section(elf, ".bolt.org.text");

    PK_AUTO_VECTOR PK_VECTOR(pk_function) named = {0};
    PK_EACH_ROW (pk_function, row, opened->file.report->functions)
        if (opened->file.is_module[row->module])
            pk_push(&named, *row);
    opened->functions =
        functions_read(elf, debug ? debug : elf, PK_ARRAY_OF(&named), opened->rewritten);
    return opened->rewritten ? pk_error_wrap(read_translation(opened), "%s", elf->path) : NULL;
}

pk_error *binary_open(const pk_host *host, const pk_report *report, const char *wanted,
                      uint32_t event, binary *opened)
{
    *opened = (binary){0};
    pk_error *error = pk_binary_open(host, report, wanted, event, &opened->file);
    return error ? error : read_binary(host, opened);
}

void binary_close(binary *opened)
{
    functions_clear(&opened->functions);
    translation_clear(&opened->translation);
    pk_binary_close(&opened->file);
}

/* ---- Places ---- */

static place find_place(const binary *target, uint64_t address, bool is_source)
{
    const function *holder = functions_find(&target->functions, address);
    if (!holder)
        return (place){0};
    uint64_t offset = address - holder->start;
    const code_part *part = pk_table_find(&target->translation.parts, &holder->start);
    if (part) {
        const landmark *near = translation_find(&target->translation, part, offset);
        if (near)
            offset = near->original + (is_source ? 0 : offset - near->offset);
        holder = functions_find(&target->functions, part->owner);
    }
    return holder && holder->name ? (place){holder->name, offset} : (place){0};
}

place binary_place(const binary *target, uint64_t address)
{
    return find_place(target, address, false);
}

place binary_source_place(const binary *target, uint64_t address)
{
    return find_place(target, address, true);
}
