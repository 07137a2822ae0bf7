#include "elf/build_id.h"

#include "base/cursor.h"
#include "base/system.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>

enum {
    RECORDED_SIZE = 20,
    NOTE_ALIGNMENT = 4,
    NOTES_LIMIT = 1 << 20,
    KERNEL_NOTES_LIMIT = 4096
};

pk_build_id pk_build_id_from(const void *bytes, size_t size)
{
    pk_build_id id = {.size = PK_MIN(size, PK_BUILD_ID_MAX)};
    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

static void skip_padding(pk_cursor *notes, uint64_t alignment)
{
    pk_cursor_bytes(notes, -pk_cursor_offset(notes) & (alignment - 1));
}

static pk_build_id find_in_notes(const void *bytes, size_t size, uint64_t alignment)
{
    alignment = alignment == sizeof(uint64_t) ? alignment : NOTE_ALIGNMENT;
    for (pk_cursor notes = pk_cursor_over(bytes, size, 0); !notes.failed;) {
        uint32_t name_size = pk_cursor_u32(&notes);
        uint32_t id_size = pk_cursor_u32(&notes);
        uint32_t type = pk_cursor_u32(&notes);
        const char *name = pk_cursor_bytes(&notes, name_size);
        skip_padding(&notes, alignment);
        const void *id = pk_cursor_bytes(&notes, id_size);
        if (id && name && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
            memcmp(name, ELF_NOTE_GNU, name_size) == 0)
            return pk_build_id_from(id, id_size);
        skip_padding(&notes, alignment);
    }
    return (pk_build_id){0};
}

static pk_build_id find_in_range(Elf *elf, uint64_t offset, uint64_t size, uint64_t alignment)
{
    const Elf_Data *notes =
        elf_getdata_rawchunk(elf, (int64_t)offset, PK_MIN(size, NOTES_LIMIT), ELF_T_BYTE);
    return notes ? find_in_notes(notes->d_buf, notes->d_size, alignment) : (pk_build_id){0};
}

/* Sections come first, because the segments of a debug file describe bytes that it has lost. */
pk_build_id pk_build_id_of_elf(Elf *elf)
{
    pk_build_id id = {0};
    GElf_Shdr section;
    for (Elf_Scn *next = NULL; !id.size && (next = elf_nextscn(elf, next));)
        if (gelf_getshdr(next, &section) && section.sh_type == SHT_NOTE)
            id = find_in_range(elf, section.sh_offset, section.sh_size, section.sh_addralign);
    GElf_Phdr segment;
    for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            id = find_in_range(elf, segment.p_offset, segment.p_filesz, segment.p_align);
    return id;
}

static pk_build_id read_and_end(Elf *elf)
{
    pk_build_id id = elf_kind(elf) == ELF_K_ELF ? pk_build_id_of_elf(elf) : (pk_build_id){0};
    elf_end(elf);
    return id;
}

pk_build_id pk_build_id_of_fd(int fd)
{
    elf_version(EV_CURRENT);
    return read_and_end(elf_begin(fd, ELF_C_READ, NULL));
}

pk_build_id pk_build_id_of_image(pk_array bytes)
{
    if (!bytes.count)
        return (pk_build_id){0};
    PK_AUTO_VECTOR pk_bytes copy = {0}; /* libelf may write to an image */
    pk_append(&copy, bytes.rows, bytes.count);
    elf_version(EV_CURRENT);
    return read_and_end(elf_memory((char *)copy.rows, copy.count));
}

static pk_build_id find_in_notes_file(const char *path)
{
    uint8_t notes[KERNEL_NOTES_LIMIT];
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof notes);
    return find_in_notes(notes, size > 0 ? (size_t)size : 0, NOTE_ALIGNMENT);
}

pk_build_id pk_build_id_of_kernel(void)
{
    return find_in_notes_file("/sys/kernel/notes");
}

pk_build_id pk_build_id_of_kernel_module(const char *name)
{
    PK_AUTO_FREE char *path = pk_format("/sys/module/%s/notes/.note.gnu.build-id", name);
    return find_in_notes_file(path);
}

bool pk_build_ids_match(pk_build_id a, pk_build_id b)
{
    bool recorded = a.size == RECORDED_SIZE || b.size == RECORDED_SIZE;
    return a.size && b.size &&
           memcmp(a.bytes, b.bytes, recorded ? RECORDED_SIZE : PK_BUILD_ID_MAX) == 0;
}

pk_array pk_own_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (pk_array){NULL, 0, 1};
    /* The section headers end the image. */
    return (pk_array){header, header->e_shoff + header->e_shnum * header->e_shentsize, 1};
}
