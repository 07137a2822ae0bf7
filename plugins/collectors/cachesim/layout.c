#include "layout.h"

#include "base/system.h"

#include <sys/stat.h>

/* Valgrind keeps a program far below these made-up places. */
#define FIRST_SPARE_BIAS (UINT64_C(1) << 44)
#define SPARE_SIZE (UINT64_C(1) << 34)

static pk_error *announce(const pk_host *host, const object *file, int fd)
{
    pk_module_record record = {
        .header = PK_RECORD_HEADER(pk_module_record, PK_RECORD_MODULE),
        .identity = file->identity,
        .fd = fd,
    };
    return pk_emit(host, &record.header);
}

pk_error *objects_open(objects *all, int32_t pid, const char *path, const object **opened)
{
    /* The process may have a mount namespace of its own. */
    PK_AUTO_FREE char *their_path = pk_format("/proc/%d/root%s", pid, path);
    struct stat status = {0};
    if (stat(their_path, &status) != 0)
        stat(path, &status);
    struct object_key key = {pk_hash(path, strlen(path)), status.st_ino,
                             status.st_mtim.tv_sec * PK_SECOND + status.st_mtim.tv_nsec};
    object **file = &pk_table_put(&all->known, &key, NULL)->object;
    if (*file) {
        *opened = *file;
        return NULL;
    }
    *opened = *file = PK_NEW(object);
    (*file)->identity = (pk_module_identity){.path = pk_strdup(path), .inode = status.st_ino};
    pk_mapped_file mapped = {
        .id = {status.st_dev, status.st_ino}, .path = path, .pid = pid, .tid = pid};
    const pk_held_file *held = pk_hold_file(&all->files, &mapped);
    if (held)
        pk_error_destroy(pk_elf_open_fd(held->fd, path, &(*file)->elf));
    if (!held || !(*file)->elf) {
        pk_log(all->host, PK_LOG_WARNING, "%s could no longer be read, so its code has no names",
               path);
        return NULL;
    }
    pk_identity_set_build_id(&(*file)->identity, (*file)->elf->build_id);
    return announce(all->host, *file, held->fd);
}

void objects_clear(objects *all)
{
    PK_EACH (row, &all->known) {
        pk_elf_close(row->object->elf);
        free((char *)row->object->identity.path);
        free(row->object);
    }
    pk_table_clear(&all->known);
    pk_held_files_clear(&all->files);
}

static bool overlap(const load *a, const load *b)
{
    if (!a->object->elf || !b->object->elf)
        return false;
    PK_EACH (one, &a->object->elf->segments)
        PK_EACH (other, &b->object->elf->segments) {
            uint64_t start = one->address + a->bias;
            uint64_t other_start = other->address + b->bias;
            if (one->executable && other->executable && start < other_start + other->size &&
                other_start < start + one->size)
                return true;
        }
    return false;
}

static uint64_t spare_bias(layout *space)
{
    return FIRST_SPARE_BIAS + space->moved++ * SPARE_SIZE;
}

void layout_add(layout *space, const loads *loaded)
{
    PK_EACH (added, loaded) {
        bool known = false;
        bool overlaps = false;
        PK_EACH (placed, &space->loads)
            known |= placed->object == added->object;
        if (known)
            continue;
        PK_EACH (other, loaded)
            overlaps |= other->object != added->object && overlap(other, added);
        PK_EACH (placed, &space->loads)
            overlaps |= overlap(placed, added);
        pk_push(&space->loads, (load){added->object, overlaps ? spare_bias(space) : added->bias});
    }
}

uint64_t layout_bias(void *context, const char *path)
{
    layout *space = context;
    PK_EACH (placed, &space->loads)
        if (strcmp(placed->object->identity.path, path) == 0)
            return placed->bias;
    if (space->error)
        return 0;
    const object *file;
    space->error = objects_open(space->objects, space->pid, path, &file);
    return pk_push(&space->loads, (load){file, spare_bias(space)})->bias;
}

bool layout_holds(const layout *space, uint64_t address)
{
    uint64_t offset;
    PK_EACH (placed, &space->loads)
        if (placed->object->elf &&
            pk_elf_offset_of(placed->object->elf, address - placed->bias, &offset))
            return true;
    return false;
}

pk_error *layout_emit(const layout *space, pk_record header, bool generates_code)
{
    const pk_host *host = space->objects->host;
    header.size = sizeof(pk_mapping_record);
    header.kind = PK_RECORD_MAPPING;
    pk_mapping_record record = {
        .header = header,
        .identity = {.path = "//anon", .kind = PK_MODULE_ANONYMOUS},
        .length = FIRST_SPARE_BIAS,
    };
    pk_error *error = generates_code ? pk_emit(host, &record.header) : NULL;
    PK_EACH (placed, &space->loads) {
        if (!placed->object->elf)
            continue;
        record.identity = placed->object->identity;
        PK_EACH (segment, &placed->object->elf->segments) {
            record.start = segment->address + placed->bias;
            record.length = segment->size;
            record.offset = segment->offset;
            if (!error && segment->executable)
                error = pk_emit(host, &record.header);
        }
    }
    return error;
}

void layout_clear(layout *space)
{
    pk_vector_clear(&space->loads);
    pk_error_destroy(PK_TAKE(space->error));
}
