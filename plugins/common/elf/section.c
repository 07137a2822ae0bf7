#include "elf/section.h"

#include <dwarf.h>
#include <libdeflate.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older C libraries lack */
    /* DWARF shrinks to about a fifth. Only a small section may claim far more than that. */
    RATIO_LIMIT = 64,
    SMALL_SECTION = 64 << 20
};

#define EXPANDED_LIMIT (UINT64_C(4) << 30)

const char *pk_elf_section_name(const pk_elf *elf, const GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf->handle, &names);
    const char *name = elf_strptr(elf->handle, names, header->sh_name);
    return name ? name : "";
}

static bool is_gnu_compressed(const char *name)
{
    return pk_starts_with(name, ".zdebug_");
}

Elf_Scn *pk_elf_section(const pk_elf *elf, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS || !header->sh_size)
            continue;
        const char *found = pk_elf_section_name(elf, header);
        if (is_gnu_compressed(found) ? strcmp(found + 2, name + 1) == 0 : strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

static pk_cursor bytes_of(Elf_Scn *section)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    return data ? pk_cursor_over(data->d_buf, data->d_size, 0) : pk_cursor_over(NULL, 0, 0);
}

pk_cursor pk_elf_section_bytes(const pk_elf *elf, const char *name)
{
    return bytes_of(pk_elf_section(elf, name, NULL));
}

static bool inflate_all(const void *packed, size_t packed_size, void *expanded, size_t size)
{
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    if (!decoder)
        pk_out_of_memory();
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decoder, packed, packed_size, expanded, size, NULL);
    libdeflate_free_decompressor(decoder);
    return result == LIBDEFLATE_SUCCESS;
}

static pk_error *expand(uint32_t method, uint64_t size, pk_arena *arena, pk_cursor *content)
{
    size_t packed = pk_cursor_left(content);
    if (content->failed)
        return pk_fail("its compression header is damaged");
    uint64_t limit = PK_MAX(SMALL_SECTION, PK_MIN(packed * RATIO_LIMIT, EXPANDED_LIMIT));
    if (size > limit)
        return pk_fail("it would expand to over %s, the limit for its size; if it is sound, run "
                       "objcopy --decompress-debug-sections on the file",
                       pk_byte_size(limit).text);
    uint8_t *expanded = pk_arena_allocate(arena, size);
    bool whole;
    if (method == ELFCOMPRESS_ZLIB)
        whole = inflate_all(content->next, packed, expanded, size);
    else if (method == COMPRESSED_WITH_ZSTD)
        whole = ZSTD_decompress(expanded, size, content->next, packed) == size;
    else
        return pk_fail("it is compressed by the unknown method %u", method);
    if (!whole)
        return pk_fail("its compressed data are damaged");
    *content = pk_cursor_over(expanded, size, 0);
    return NULL;
}

pk_error *pk_elf_section_content(const pk_elf *elf, const char *name, pk_arena *arena,
                                 pk_cursor *content)
{
    GElf_Shdr header;
    Elf_Scn *section = pk_elf_section(elf, name, &header);
    *content = bytes_of(section);
    if (!section)
        return NULL;

    pk_error *error = NULL;
    if (header.sh_flags & SHF_COMPRESSED) {
        GElf_Chdr packing = {0};
        gelf_getchdr(section, &packing);
        pk_cursor_bytes(content, gelf_fsize(elf->handle, ELF_T_CHDR, 1, EV_CURRENT));
        error = expand(packing.ch_type, packing.ch_size, arena, content);
    } else if (is_gnu_compressed(pk_elf_section_name(elf, &header))) {
        pk_cursor_bytes(content, strlen("ZLIB"));
        uint64_t size = __builtin_bswap64(pk_cursor_u64(content));
        error = expand(ELFCOMPRESS_ZLIB, size, arena, content);
    }
    return pk_error_wrap(error, "section %s", name);
}

/* 0 unless the rules at `address` give their function's start in the usual encoding. */
static uint64_t size_in_rules(pk_cursor frames, uint64_t frames_address, uint64_t address,
                              uint64_t start)
{
    address += 2 * sizeof(uint32_t); /* their length, and their CIE */
    pk_cursor_bytes(&frames, address - frames_address);
    return address + (int32_t)pk_cursor_u32(&frames) == start ? pk_cursor_u32(&frames) : 0;
}

pk_elf_extents pk_elf_unwound_functions(const pk_elf *elf)
{
    /* The version and the encodings that every linker writes. */
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Shdr header = {0};
    pk_cursor index = bytes_of(pk_elf_section(elf, ".eh_frame_hdr", &header));
    const void *encodings = pk_cursor_bytes(&index, sizeof usual);
    pk_cursor_u32(&index); /* where .eh_frame is */
    uint32_t count = pk_cursor_u32(&index);
    pk_elf_extents functions = {0};
    if (!pk_cursor_holds(&index, count, 2 * sizeof(uint32_t)) ||
        memcmp(encodings, usual, sizeof usual) != 0)
        return functions;
    GElf_Shdr frames_header = {0};
    pk_cursor frames = bytes_of(pk_elf_section(elf, ".eh_frame", &frames_header));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t start = header.sh_addr + (int32_t)pk_cursor_u32(&index);
        uint64_t rules = header.sh_addr + (int32_t)pk_cursor_u32(&index);
        pk_push(&functions,
                (pk_elf_extent){start, size_in_rules(frames, frames_header.sh_addr, rules, start)});
    }
    return functions;
}
