#include "plt.h"

#include "elf/section.h"

enum {
    X86_STUB_SIZE = 16,
    X86_SHORT_STUB_SIZE = 8,
    X86_PUSH = 0x68,
    X86_JUMP_VIA_ADDRESS = 0x25ff, /* relative to the next instruction in 64-bit code */
    X86_JUMP_VIA_EBX = 0xa3ff,
    X86_MOVE_TO_R11 = 0xbb41,
    X86_BOUND_PREFIX = 0xf2,
    X86_TWO_BYTE_NOP = 0x9066,
    ARM64_INSTRUCTION_SIZE = 4,
    ARM64_LONGEST_STUB = 24,
    ARM_INSTRUCTION_SIZE = 4,
    ARM_PC_AHEAD = 8,
    ARM_LONGEST_STUB = 16,
    THUMB_BX_PC = 0x4778
};

static const uint32_t X86_ENDBR = 0xfa1e0ff3, X86_ENDBR32_BIT = 0x01000000;
static const uint32_t ARM64_BTI_C = 0xd503245f;
static const uint32_t ARM64_ADRP_X16 = 0x90000010, ARM64_ADRP_MASK = 0x9f00001f;
static const uint32_t ARM64_LDR_X17 = 0xf9400211, ARM64_LDR_MASK = 0xffc003ff;
static const uint32_t ARM_ADD_IP_PC = 0xe28fc000, ARM_ADD_IP_IP = 0xe28cc000;
static const uint32_t ARM_LDR_PC_IP = 0xe5bcf000, ARM_OPERAND = 0xfff;

void plt_init(plt *self, const pk_elf *binary, const symbol_table *symbols)
{
    *self = (plt){.binary = binary, .symbols = symbols};
    const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; binary && i < PK_COUNT_OF(names); i++)
        if (pk_elf_section(binary, names[i], &header))
            pk_push(&self->sections, (plt_section){header, pk_elf_section_bytes(binary, names[i])});
}

void plt_deinit(plt *self)
{
    pk_vector_clear(&self->sections);
    pk_table_clear(&self->targets);
    pk_vector_clear(&self->lazy_slots);
}

/* ---- What the slots lead to ---- */

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    if (data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation);
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/* A slot that a resolver fills at start-up has no symbol, but the resolver has. */
static const char *resolved_name(const plt *self, const GElf_Rela *relocation)
{
    uint32_t resolved =
        self->binary->header.e_machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE;
    if (GELF_R_TYPE(relocation->r_info) != resolved)
        return NULL;
    const function *resolver = symbols_find(self->symbols, relocation->r_addend);
    return resolver && resolver->start == (uint64_t)relocation->r_addend ? resolver->name : NULL;
}

static void read_relocations(plt *self, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf *elf = self->binary->handle;
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header = {0};
    gelf_getshdr(table, &table_header);
    bool lazy = pk_ends_with(pk_elf_section_name(self->binary, header), ".plt");

    GElf_Rela relocation;
    for (int i = 0; data && get_relocation(data, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        const char *name = index && gelf_getsym(symbols, index, &symbol)
                               ? elf_strptr(elf, table_header.sh_link, symbol.st_name)
                               : resolved_name(self, &relocation);
        if (name && *name)
            pk_table_put(&self->targets, &relocation.r_offset, NULL)->name = name;
        if (lazy)
            pk_push(&self->lazy_slots, relocation.r_offset);
    }
}

static void read_targets(plt *self)
{
    self->has_targets = true;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->binary->handle, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            read_relocations(self, section, &header);
}

/* ---- Each decoder places a stub, and returns the slot that it jumps through, or 0 ---- */

static pk_cursor code_at(const plt_section *section, uint64_t address)
{
    return pk_cursor_from(section->code, address - section->header.sh_addr);
}

/* Steps over `size` bytes if, without the bits of `ignored`, they are `wanted`. */
static bool accept(pk_cursor *code, size_t size, uint32_t wanted, uint32_t ignored)
{
    pk_cursor ahead = *code;
    uint32_t found = pk_cursor_number(&ahead, size);
    if (ahead.failed || (found & ~ignored) != wanted)
        return false;
    *code = ahead;
    return true;
}

/* Not every linker states the size. Only a short stub has padding straight after its jump. */
static uint64_t x86_stub_size(const plt_section *section)
{
    pk_cursor code = pk_cursor_from(section->code, X86_SHORT_STUB_SIZE - sizeof(uint16_t));
    bool is_short = section->header.sh_entsize == X86_SHORT_STUB_SIZE ||
                    pk_cursor_u16(&code) == X86_TWO_BYTE_NOP;
    return is_short ? X86_SHORT_STUB_SIZE : X86_STUB_SIZE;
}

static uint64_t decode_x86(const plt *self, const plt_section *section, uint64_t address,
                           plt_stub *stub)
{
    bool wide = self->binary->header.e_machine == EM_X86_64;
    stub->length = x86_stub_size(section);
    stub->start = address - (address - section->header.sh_addr) % stub->length;
    pk_cursor code = code_at(section, stub->start);
    accept(&code, sizeof(uint32_t), X86_ENDBR, X86_ENDBR32_BIT);
    if (accept(&code, 1, X86_PUSH, 0)) { /* the lazy half of a stub in .plt.sec */
        uint32_t index = pk_cursor_u32(&code) / (wide ? 1 : sizeof(Elf32_Rel));
        return index < self->lazy_slots.count ? self->lazy_slots.rows[index] : 0;
    }
    if (accept(&code, sizeof(uint16_t), X86_MOVE_TO_R11, 0)) /* mold */
        pk_cursor_u32(&code);
    accept(&code, 1, X86_BOUND_PREFIX, 0);

    uint16_t jump = pk_cursor_u16(&code);
    int32_t operand = (int32_t)pk_cursor_u32(&code);
    if (jump == X86_JUMP_VIA_ADDRESS)
        return wide ? section->header.sh_addr + pk_cursor_offset(&code) + operand
                    : (uint32_t)operand;
    GElf_Shdr got;
    if (jump == X86_JUMP_VIA_EBX && (pk_elf_section(self->binary, ".got.plt", &got) ||
                                     pk_elf_section(self->binary, ".got", &got)))
        return got.sh_addr + operand;
    return 0;
}

/* The slot of a stub that starts at `address`: [bti c;] adrp x16, page; ldr x17, [x16, n] */
static uint64_t arm64_slot_at(const plt_section *section, uint64_t address)
{
    pk_cursor code = code_at(section, address);
    if (accept(&code, ARM64_INSTRUCTION_SIZE, ARM64_BTI_C, 0))
        address += ARM64_INSTRUCTION_SIZE;
    uint32_t adrp = pk_cursor_u32(&code);
    uint32_t ldr = pk_cursor_u32(&code);
    if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 || (ldr & ARM64_LDR_MASK) != ARM64_LDR_X17)
        return 0;
    /* The signed count of pages has its high part in bits 5 to 23, and its low in 29 and 30. */
    int64_t pages = (int64_t)((int32_t)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);
    return ((address >> 12) + pages) * 4096 + (ldr >> 10 & 0xfff) * sizeof(uint64_t);
}

static uint64_t decode_arm64(const plt_section *section, uint64_t address, plt_stub *stub)
{
    const uint64_t step = ARM64_INSTRUCTION_SIZE;
    uint64_t start = address - address % step;
    uint64_t slot;
    while (!(slot = arm64_slot_at(section, start)) && address - start < ARM64_LONGEST_STUB)
        start -= step;
    if (arm64_slot_at(section, start - step) == slot)
        start -= step;
    uint64_t end = start + 2 * step;
    while (end - start < ARM64_LONGEST_STUB && !arm64_slot_at(section, end) &&
           end < section->header.sh_addr + section->header.sh_size)
        end += step;
    stub->start = start;
    stub->length = end - start;
    return address < end ? slot : 0;
}

static uint32_t arm_constant(uint32_t word)
{
    uint32_t value = word & 0xff, turn = (word >> 8 & 15) * 2;
    return value >> turn | value << (-turn & 31);
}

/* A stub is: [bx pc, for Thumb code;] add ip, pc, n; add ip, ip, n...; ldr pc, [ip, n]! */
static uint64_t arm_slot_at(const plt_section *section, uint64_t address, plt_stub *stub)
{
    pk_cursor code = code_at(section, address);
    accept(&code, ARM_INSTRUCTION_SIZE, THUMB_BX_PC, 0xffff0000);
    uint32_t slot = (uint32_t)(section->header.sh_addr + pk_cursor_offset(&code)) + ARM_PC_AHEAD;
    uint32_t word = pk_cursor_u32(&code);
    if ((word & ~ARM_OPERAND) != ARM_ADD_IP_PC)
        return 0;
    int additions = 0;
    do {
        slot += arm_constant(word);
        word = pk_cursor_u32(&code);
    } while ((word & ~ARM_OPERAND) == ARM_ADD_IP_IP && ++additions < 3);
    stub->start = address;
    stub->length = section->header.sh_addr + pk_cursor_offset(&code) - address;
    return (word & ~ARM_OPERAND) == ARM_LDR_PC_IP ? slot + (word & ARM_OPERAND) : 0;
}

static uint64_t decode_arm(const plt_section *section, uint64_t address, plt_stub *stub)
{
    uint64_t last = address - address % ARM_INSTRUCTION_SIZE;
    for (int back = ARM_LONGEST_STUB; back >= 0; back -= ARM_INSTRUCTION_SIZE) {
        uint64_t slot = arm_slot_at(section, last - back, stub);
        if (slot && address - stub->start < stub->length)
            return slot;
    }
    return 0;
}

bool plt_find(plt *self, uint64_t address, plt_stub *stub)
{
    PK_EACH (section, &self->sections) {
        if (address - section->header.sh_addr >= section->header.sh_size)
            continue;
        if (!self->has_targets)
            read_targets(self);
        uint64_t slot = 0;
        uint16_t machine = self->binary->header.e_machine;
        if (machine == EM_X86_64 || machine == EM_386)
            slot = decode_x86(self, section, address, stub);
        else if (machine == EM_AARCH64)
            slot = decode_arm64(section, address, stub);
        else if (machine == EM_ARM)
            slot = decode_arm(section, address, stub);
        __auto_type target = slot ? pk_table_find(&self->targets, &slot) : NULL;
        stub->target = target ? target->name : NULL;
        return target;
    }
    return false;
}
