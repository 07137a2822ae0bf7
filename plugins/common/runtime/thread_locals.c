/*
 * A program's block lies next to the thread pointer. A library's place is chosen by the loader,
 * which tells the library through its relocations: either a fixed offset, or an index in the
 * thread's vector of blocks (DTV).
 */
#include "runtime/thread_locals.h"

#include "base/text.h"

#ifdef __aarch64__
enum {
    MODULE_INDEX = R_AARCH64_TLS_DTPMOD,
    FIXED_OFFSET = R_AARCH64_TLS_TPREL,
    DESCRIPTOR = R_AARCH64_TLSDESC,
    DTV_POINTER = 0 /* from the thread pointer */
};
#else
enum {
    MODULE_INDEX = R_X86_64_DTPMOD64,
    FIXED_OFFSET = R_X86_64_TPOFF64,
    DESCRIPTOR = R_X86_64_TLSDESC,
    DTV_POINTER = 8
};
#endif

#define DTV_ENTRY_SIZE 16 /* in glibc */

/* A descriptor holds either a fixed offset or, if there was no room for one, a pointer. */
#define FIXED_OFFSET_LIMIT (1 << 22)

static void at_fixed_offset(pk_step *steps, int64_t offset)
{
    for (int i = 0; i < PK_THREAD_LOCAL_STEPS; i++)
        steps[i] = (pk_step){.kind = PK_STEP_THREAD, .offset = offset};
}

static void through_dtv(pk_step *steps, int64_t offset)
{
    steps[0] = (pk_step){.kind = PK_STEP_THREAD};
    steps[1] = (pk_step){.kind = PK_STEP_POINTER, .from = 0, .offset = DTV_POINTER};
    steps[2] = (pk_step){.kind = PK_STEP_POINTER, .from = 1, .offset = offset};
}

static int64_t offset_in_program(const GElf_Phdr *block)
{
    uint64_t mask = block->p_align ? block->p_align - 1 : 0;
#ifdef __aarch64__
    return (int64_t)(16 + ((block->p_vaddr - 16) & mask));
#else
    return -(int64_t)(block->p_memsz + (-(block->p_vaddr + block->p_memsz) & mask));
#endif
}

static bool uses_glibc(const pk_elf *elf)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++)
            if (entry.d_tag == DT_NEEDED &&
                pk_same_text(elf_strptr(elf->handle, header.sh_link, entry.d_un.d_val),
                             "libc.so.6"))
                return true;
    }
    return false;
}

/* A relocation of one of the file's own variables. Its addend becomes the offset in the block. */
static bool find_relocation(const pk_elf *elf, GElf_Rela *relocation)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *rows = elf_getdata(section, NULL);
        Elf_Data *symbols = elf_getdata(elf_getscn(elf->handle, header.sh_link), NULL);
        for (int i = 0; gelf_getrela(rows, i, relocation); i++) {
            uint64_t type = GELF_R_TYPE(relocation->r_info);
            int index = (int)GELF_R_SYM(relocation->r_info);
            GElf_Sym symbol = {0};
            if ((type != MODULE_INDEX && type != FIXED_OFFSET && type != DESCRIPTOR) ||
                (index && !(gelf_getsym(symbols, index, &symbol) && symbol.st_shndx)))
                continue;
            relocation->r_addend = (int64_t)((uint64_t)relocation->r_addend + symbol.st_value);
            return true;
        }
    }
    return false;
}

static pk_error *find_in_library(const pk_process *process, const pk_elf *elf, uint64_t bias,
                                 pk_step *steps, bool *is_found)
{
    GElf_Rela relocation;
    if (!find_relocation(elf, &relocation))
        return pk_fail("no relocation says where its thread-local variables are");
    uint64_t type = GELF_R_TYPE(relocation.r_info);
    uint64_t address = bias + relocation.r_offset + (type == DESCRIPTOR ? 8 : 0);
    uint64_t value = 0;
    *is_found = process->read(process, address, &value, sizeof value) == sizeof value && value;
    if (!*is_found)
        return NULL;
    if (type != MODULE_INDEX) {
        if (value + FIXED_OFFSET_LIMIT >= UINT64_C(2) * FIXED_OFFSET_LIMIT)
            return pk_fail("it was loaded too late for its thread-local variables to be found");
        at_fixed_offset(steps, (int64_t)(value - (uint64_t)relocation.r_addend));
        return NULL;
    }
    through_dtv(steps, (int64_t)(value * DTV_ENTRY_SIZE));
    return uses_glibc(elf) ? NULL
                           : pk_fail("its thread-local variables can be found only with glibc");
}

pk_error *pk_thread_locals(const pk_process *process, const pk_elf *elf, uint64_t bias,
                           pk_step steps[PK_THREAD_LOCAL_STEPS], uint64_t *size)
{
    GElf_Phdr segment, block = {0};
    bool is_program = elf->header.e_type == ET_EXEC;
    for (int i = 0; gelf_getphdr(elf->handle, i, &segment); i++) {
        is_program |= segment.p_type == PT_INTERP;
        block = segment.p_type == PT_TLS ? segment : block;
    }
    *size = 0;
    if (!block.p_memsz)
        return pk_fail("it has no thread-local variables");
    bool is_found = true;
    pk_error *error = NULL;
    if (is_program)
        at_fixed_offset(steps, offset_in_program(&block));
    else
        error = find_in_library(process, elf, bias, steps, &is_found);
    *size = is_found && !error ? block.p_memsz : 0;
    return error;
}
