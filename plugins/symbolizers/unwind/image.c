#include "image.h"

#include "base/sort.h"

#include <sys/uio.h>

#define WINDOW_SIZE 1024
#define NOTES_DISTANCE (64 << 10) /* linkers put the build id near the start of a file */

/* Some runtimes map their JIT code from a file, so that another mapping can write it. */
static bool holds_jit_code(const pk_module *module)
{
    char magic[SELFMAG];
    /* One with a build id was a binary, and has been overwritten. */
    return module->fd >= 0 && !module->identity.build_id_size &&
           pread(module->fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) != 0;
}

static const void *find_build_id(const pk_elf *file)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(file->handle, &size);
    return bytes && file->build_id.size ? memmem(bytes, PK_MIN(size, NOTES_DISTANCE),
                                                 file->build_id.bytes, file->build_id.size)
                                        : NULL;
}

static void open_file(struct image *image)
{
    const pk_module *module = image->search.module;
    image->file = pk_elf_find_binary(&image->search);
    if (image->file && image->file->header.e_machine == image->machine->elf_machine) {
        image->kind = IMAGE_FILE;
        image->mapped_build_id = find_build_id(image->file);
        image->eh_frame = dwarf_getcfi_elf(image->file->handle);
        image->exidx = exidx_of(image->file);
        image->go = pk_go_table_of(image->file);
    } else if (module->identity.kind != PK_MODULE_VDSO && !holds_jit_code(module)) {
        /* The kernel builds its vdso with frame pointers. Of another file that is not known. */
        image->kind = IMAGE_MISSING;
    }
}

struct image *image_open(const pk_host *host, const pk_module *module,
                         const struct machine *machine)
{
    struct image *image = PK_NEW(struct image);
    image->kind = IMAGE_JIT;
    image->machine = machine;
    image->search = (pk_elf_search){.host = host, .module = module};
    image->known_paths = module->other_paths.count;
    image->known_fd = module->fd;
    if (module->identity.kind != PK_MODULE_ANONYMOUS)
        open_file(image);
    else if (module->flags & PK_MODULE_LIVE)
        image->process = PK_MAX(module->pid, 0);
    return image;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    dwarf_cfi_end(image->eh_frame);
    pk_dwarf_close(&image->debug_frame);
    pk_elf_close(image->debug_file);
    pk_elf_close(image->file);
    pk_vector_clear(&image->functions);
    pk_vector_clear(&image->window);
    free(image);
}

struct image *image_find_replacement(struct image *image)
{
    const pk_module *module = image->search.module;
    bool is_newly_overwritten = image->mapped_build_id && !image->was_overwritten &&
                                memcmp(image->mapped_build_id, image->file->build_id.bytes,
                                       image->file->build_id.size) != 0;
    image->was_overwritten |= is_newly_overwritten;
    if (image->kind != IMAGE_MISSING && !image->was_overwritten)
        return NULL;
    bool has_news =
        module->other_paths.count != image->known_paths || module->fd != image->known_fd;
    if (!has_news && !is_newly_overwritten)
        return NULL;
    image->known_paths = module->other_paths.count;
    image->known_fd = module->fd;
    struct image *other = image_open(image->search.host, module, image->machine);
    if (other->kind != IMAGE_FILE)
        image_close(PK_TAKE(other));
    return other;
}

/* ---- Code ---- */

static const pk_segment *code_segment(const struct image *image, uint64_t address)
{
    PK_EACH (segment, &image->file->segments)
        if (segment->executable && address - segment->address < segment->size)
            return segment;
    return NULL;
}

static pk_cursor file_code(const struct image *image, uint64_t address)
{
    const pk_segment *segment = code_segment(image, address);
    if (!segment)
        return pk_cursor_over(NULL, 0, 0);
    size_t size = 0;
    const char *bytes = elf_rawfile(image->file->handle, &size);
    pk_cursor file = pk_cursor_over(bytes, size, 0);
    pk_cursor_bytes(&file, segment->offset);
    pk_cursor code = pk_cursor_part(&file, segment->size);
    pk_cursor_bytes(&code, address - segment->address);
    return code.failed ? pk_cursor_over(NULL, 0, 0) : code;
}

static void fill_window(struct image *image, uint64_t address)
{
    /* In two parts, since the next page may not be mapped. */
    size_t first = PK_MIN(WINDOW_SIZE, SMALLEST_PAGE - address % SMALLEST_PAGE);
    struct iovec local = {pk_reserve(&image->window, WINDOW_SIZE), WINDOW_SIZE};
    struct iovec remote[] = {{(void *)(uintptr_t)address, first},
                             {(void *)(uintptr_t)(address + first), WINDOW_SIZE - first}};
    ssize_t size = process_vm_readv(image->process, &local, 1, remote, PK_COUNT_OF(remote), 0);
    image->window.count = PK_MAX(size, 0);
    image->window_address = address;
}

static pk_cursor process_code(struct image *image, uint64_t address, size_t wanted)
{
    uint64_t skipped = address - image->window_address;
    if (skipped > image->window.count || image->window.count - skipped < wanted) {
        fill_window(image, address);
        skipped = 0;
    }
    return pk_cursor_over(image->window.rows + skipped, image->window.count - skipped, 0);
}

static pk_cursor read_code(struct image *image, uint64_t address, size_t wanted)
{
    if (image->kind == IMAGE_FILE)
        return file_code(image, address);
    return image->process ? process_code(image, address, wanted) : pk_cursor_over(NULL, 0, 0);
}

pk_cursor image_code(struct image *image, uint64_t address)
{
    return read_code(image, without_thumb_bit(image->machine, address), INSTRUCTION_SIZE_MAX);
}

pk_cursor image_code_before(struct image *image, uint64_t address, size_t size)
{
    address = without_thumb_bit(image->machine, address);
    const pk_segment *segment = image->kind == IMAGE_FILE ? code_segment(image, address - 1) : NULL;
    if (segment)
        size = PK_MIN(size, address - segment->address);
    pk_cursor code = read_code(image, address - size, size);
    return pk_cursor_part(&code, size);
}

/* ---- Tables ---- */

static const pk_elf *debug_file(struct image *image)
{
    if (!image->sought_debug_file)
        image->debug_file = pk_elf_find_debug_file(&image->search, image->file);
    image->sought_debug_file = true;
    return image->debug_file;
}

/* The binary if it has this section, or else its debug file if that does; or NULL. */
static const pk_elf *file_with(struct image *image, const char *section)
{
    if (pk_elf_section(image->file, section, NULL))
        return image->file;
    const pk_elf *debug = debug_file(image);
    return debug && pk_elf_section(debug, section, NULL) ? debug : NULL;
}

static Dwarf_CFI *debug_frame(struct image *image)
{
    const pk_elf *holder = image->sought_debug_frame ? NULL : file_with(image, ".debug_frame");
    image->sought_debug_frame = true;
    pk_error *error = holder ? pk_dwarf_open_frames(holder, &image->debug_frame) : NULL;
    if (error)
        pk_log(image->search.host, PK_LOG_WARNING, "%s: its unwind rules cannot be read: %s",
               holder->path, error->message);
    pk_error_destroy(error);
    return dwarf_getcfi(image->debug_frame.handle);
}

Dwarf_Frame *image_frame(struct image *image, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (image->kind == IMAGE_FILE && dwarf_cfi_addrframe(image->eh_frame, address, &frame) != 0 &&
        dwarf_cfi_addrframe(debug_frame(image), address, &frame) != 0)
        return NULL;
    return frame;
}

static int by_start_and_end(const void *left, const void *right)
{
    const struct extent *a = left;
    const struct extent *b = right;
    return a->start != b->start ? PK_COMPARE(a->start, b->start) : PK_COMPARE(a->end, b->end);
}

/* The part that a compiler splits off a function is entered by a jump, with a frame in place. */
static bool is_function(const struct image *image, const GElf_Sym *symbol, const char *name)
{
    /* A label has no THUMB_BIT, even in Thumb code. */
    bool is_label = !is_arm32(image->machine) && GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
                    GELF_ST_BIND(symbol->st_info) == STB_GLOBAL;
    return (is_label || GELF_ST_TYPE(symbol->st_info) == STT_FUNC) &&
           symbol->st_shndx != SHN_UNDEF && name && !strstr(name, ".cold");
}

/* Assembly often gives no sizes. In a full table, such a function reaches to the next one. */
static void extend_unsized(struct image *image)
{
    struct extent *rows = image->functions.rows;
    for (uint32_t next = image->functions.count; next-- > 1;)
        if (rows[next - 1].end == rows[next - 1].start)
            rows[next - 1].end = without_thumb_bit(image->machine, rows[next].start) |
                                 (is_arm32(image->machine) ? rows[next - 1].start & THUMB_BIT : 0);
}

static void read_functions(struct image *image)
{
    bool is_full = file_with(image, ".symtab");
    const char *table = is_full ? ".symtab" : ".dynsym";
    const pk_elf *holder = file_with(image, table);
    if (!holder)
        return;
    GElf_Shdr header = {0};
    Elf_Data *symbols = elf_getdata(pk_elf_section(holder, table, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
        if (is_function(image, &symbol, elf_strptr(holder->handle, header.sh_link, symbol.st_name)))
            pk_push(&image->functions,
                    (struct extent){symbol.st_value, symbol.st_value + symbol.st_size});
    pk_sort(&image->functions, by_start_and_end);
    if (is_full)
        extend_unsized(image);
}

struct extent image_function(struct image *image, uint64_t address)
{
    if (image->kind == IMAGE_FILE && !image->sought_functions)
        read_functions(image);
    image->sought_functions = true;

    if (is_arm32(image->machine))
        address |= THUMB_BIT;
    uint32_t begun = pk_count_up_to(&image->functions, start, address);
    bool covered = begun && address < image->functions.rows[begun - 1].end;
    return covered ? image->functions.rows[begun - 1] : (struct extent){0};
}
