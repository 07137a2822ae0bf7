#include "elf/file.h"

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* A sparse file costs its maker nothing, and every table in it would be walked to its end. */
#define HOLES_LIMIT (256 << 20)

/* A file with no section headers counts as code. */
static bool holds_code(Elf *handle)
{
    bool emptied = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        if (header.sh_type != SHT_NOBITS)
            return true;
        emptied = true;
    }
    return !emptied;
}

static void read_segments(pk_elf *elf)
{
    GElf_Phdr load;
    for (int i = 0; gelf_getphdr(elf->handle, i, &load); i++)
        if (load.p_type == PT_LOAD)
            pk_push(&elf->segments,
                    (pk_segment){load.p_offset, load.p_vaddr, load.p_filesz, load.p_flags & PF_X});
}

/*
 * A debug file has lost the offsets of its binary. A linker puts each segment at the first free
 * offset that is congruent to its address, which recovers them up to the first writable segment,
 * whose size in the file is unknown.
 */
static void recover_segments(pk_elf *elf)
{
    uint64_t offset = 0;
    GElf_Phdr load;
    for (int i = 0; gelf_getphdr(elf->handle, i, &load); i++) {
        if (load.p_type != PT_LOAD)
            continue;
        if (load.p_flags & PF_W)
            break;
        offset += (load.p_vaddr - offset) % PK_MAX(load.p_align, 1);
        pk_push(&elf->segments,
                (pk_segment){offset, load.p_vaddr, load.p_memsz, load.p_flags & PF_X});
        offset += load.p_memsz;
    }
}

/* Takes `elf`, whose handle is whatever libelf made of the content. */
static pk_error *finish_opening(pk_elf *elf, const char *path, pk_elf **result)
{
    pk_error *error = NULL;
    if (!gelf_getehdr(elf->handle, &elf->header))
        error = pk_fail("not an ELF file");
    else if (elf->header.e_ident[EI_DATA] != ELFDATA2LSB)
        error = pk_fail("a big-endian file, which profkit cannot read");
    if (error) {
        pk_elf_close(elf);
        return error;
    }
    elf->path = pk_strdup(path);
    elf->build_id = pk_build_id_of_elf(elf->handle);
    elf->has_code = holds_code(elf->handle);
    if (elf->has_code)
        read_segments(elf);
    else
        recover_segments(elf);
    *result = elf;
    return NULL;
}

pk_error *pk_elf_open_path(const char *path, pk_elf **elf)
{
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    if (fd < 0)
        return pk_fail("%s", errno == EINVAL ? "not a regular file" : strerror(errno));
    return pk_elf_open_fd(fd, path, elf);
}

static bool has_large_holes(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_size <= HOLES_LIMIT)
        return false;
    off_t holes = 0;
    for (off_t data = 0, hole; (hole = lseek(fd, data, SEEK_HOLE)) >= 0; holes += data - hole)
        if ((data = lseek(fd, hole, SEEK_DATA)) < 0)
            data = PK_MAX(status.st_size, hole);
    return holes > HOLES_LIMIT;
}

pk_error *pk_elf_open_fd(int fd, const char *path, pk_elf **elf)
{
    if (has_large_holes(fd))
        return pk_fail("a sparse file with over %s of holes; if it is a real binary, copy it with "
                       "cp --sparse=never",
                       pk_byte_size(HOLES_LIMIT).text);
    elf_version(EV_CURRENT);
    pk_elf *opened = PK_NEW(pk_elf);
    opened->handle = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(opened->handle) == ELF_K_ELF && elf_cntl(opened->handle, ELF_C_FDREAD) != 0) {
        pk_elf_close(opened);
        return pk_fail("libelf: %s", elf_errmsg(-1));
    }
    return finish_opening(opened, path, elf);
}

pk_error *pk_elf_open_image(pk_array image, const char *path, pk_elf **elf)
{
    elf_version(EV_CURRENT);
    pk_elf *opened = PK_NEW(pk_elf);
    pk_append(&opened->image, image.rows, image.count);
    opened->handle = elf_memory((char *)opened->image.rows, opened->image.count);
    return finish_opening(opened, path, elf);
}

void pk_elf_close(pk_elf *elf)
{
    if (!elf)
        return;
    elf_end(elf->handle);
    pk_vector_clear(&elf->segments);
    pk_vector_clear(&elf->image);
    free(elf->path);
    free(elf);
}

bool pk_elf_address_of(const pk_elf *elf, uint64_t offset, uint64_t *address)
{
    const pk_segment *found = NULL;
    PK_EACH (segment, &elf->segments)
        if (offset - segment->offset < segment->size && (!found || !found->executable))
            found = segment;
    if (found)
        *address = offset - found->offset + found->address;
    return found;
}

bool pk_elf_offset_of(const pk_elf *elf, uint64_t address, uint64_t *offset)
{
    PK_EACH (segment, &elf->segments) {
        if (address - segment->address < segment->size) {
            *offset = address - segment->address + segment->offset;
            return true;
        }
    }
    return false;
}
