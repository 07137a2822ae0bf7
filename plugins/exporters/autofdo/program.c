#include "program.h"

#include "elf/section.h"

static bool has_lines(const pk_elf *elf)
{
    return elf && pk_elf_section(elf, ".debug_line", NULL) &&
           pk_elf_section(elf, ".debug_info", NULL);
}

pk_error *program_open(const pk_host *host, const pk_report *report, const char *wanted,
                       program *opened)
{
    *opened = (program){0};
    pk_error *error = pk_binary_open(host, report, wanted, report->main_event, &opened->file);
    if (error)
        return error;
    const pk_elf *elf = opened->file.elf;
    opened->search = (pk_elf_search){.host = host, .module = opened->file.module};
    if (!has_lines(elf))
        opened->debug = pk_elf_find_debug_file(&opened->search, elf);
    opened->dwarf = opened->debug ? opened->debug : elf;
    if (!has_lines(opened->dwarf))
        return pk_fail("%s has no line tables. If it was stripped, give --binary the unstripped "
                       "copy, or --symbol-dir the folder of its debug file; otherwise build it "
                       "with " BUILD_FLAGS ", and record again",
                       elf->path);
    if (pk_elf_section(opened->dwarf, ".pseudo_probe_desc", NULL))
        return pk_fail("%s has pseudo probes, and this profile goes by lines; build it without "
                       "-fpseudo-probe-for-profiling, and record again",
                       elf->path);
    if (!symbols_add(&opened->symbols, opened->dwarf, SHT_SYMTAB) &&
        !symbols_add(&opened->symbols, elf, SHT_SYMTAB))
        return pk_fail("%s has no symbol table; give --binary the unstripped copy", elf->path);
    symbols_finish(&opened->symbols, false);
    return NULL;
}

void program_close(program *opened)
{
    symbols_clear(&opened->symbols);
    pk_elf_close(opened->debug);
    pk_binary_close(&opened->file);
}

struct instruction program_instruction(const program *target, uint64_t address)
{
    pk_cursor code = pk_binary_code(&target->file, address);
    uint16_t machine = target->file.elf->header.e_machine;
    struct instruction found = {.flow = FLOW_UNKNOWN};
    if (machine == EM_X86_64)
        found = x86_decode(code);
    else if (machine == EM_AARCH64)
        found = arm64_decode(code);
    found.size = PK_MAX(found.size, 1);
    return found;
}
