#include "perf_event/describe.h"

#include "perf_data/decoder.h"
#include "perf_event/threads.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#define KERNEL_HALF (UINT64_C(1) << 63)

enum {
    VDSO_SIZE_LIMIT = 1 << 20
};

static void add_module(pk_describer *describer, const pk_module_identity *identity, pk_array image,
                       int fd)
{
    pk_module_record module = {.header = PK_RECORD_HEADER(pk_module_record, PK_RECORD_MODULE),
                               .identity = *identity,
                               .image = image,
                               .fd = fd};
    pk_batch_add(describer->batch, &module.header);
}

static const char *kept(pk_describer *describer, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(pk_batch_allocate(describer->batch, size), text, size);
}

static pk_array read_memory(pk_describer *describer, const pk_mapping_record *mapping)
{
    PK_AUTO_FREE char *path = pk_format("/proc/%d/mem", mapping->header.tid);
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    size_t size = PK_MIN(mapping->length, VDSO_SIZE_LIMIT);
    void *bytes = pk_batch_allocate(describer->batch, size);
    bool whole = fd >= 0 && pread(fd, bytes, size, (off_t)mapping->start) == (ssize_t)size;
    return (pk_array){bytes, whole ? size : 0, 1};
}

static void describe_vdso(pk_describer *describer, pk_mapping_record *mapping)
{
    bool is_32_bit = mapping->start <= UINT32_MAX && sizeof(void *) > sizeof(uint32_t);
    pk_build_id *id = is_32_bit ? &describer->vdso_32 : &describer->own_vdso;
    pk_array image = {0};
    if (!id->size) {
        image = is_32_bit ? read_memory(describer, mapping) : pk_own_vdso();
        *id = pk_build_id_of_image(image);
    }
    pk_identity_set_build_id(&mapping->identity, *id);
    if (image.count)
        add_module(describer, &mapping->identity, image, -1);
}

void pk_describe_content(pk_describer *describer, pk_mapping_record *mapping, pk_held_file *file)
{
    if (mapping->identity.kind == PK_MODULE_VDSO)
        describe_vdso(describer, mapping);
    /* Without its slash, readers of a recording do not take a program in a memfd for JIT code. */
    if (file && pk_starts_with(mapping->identity.path, PK_MEMFD_PREFIX)) {
        mapping->identity.kind = PK_MODULE_FILE;
        mapping->identity.path++;
    }
    if (mapping->identity.kind != PK_MODULE_FILE || !file)
        return;
    pk_identity_set_build_id(&mapping->identity, file->build_id);
    mapping->identity.inode_generation = file->generation;
    /* Without a build id, each path to the file is a module of its own. */
    if (!file->announced || !file->build_id.size)
        add_module(describer, &mapping->identity, (pk_array){0}, file->fd);
    file->announced = true;
}

/* ---- The kernel ---- */

static void add_kernel_mapping(pk_describer *describer, pk_mapping_record mapping, pk_build_id id)
{
    mapping.header = (pk_record)PK_RECORD_HEADER(pk_mapping_record, PK_RECORD_MAPPING);
    pk_identity_set_build_id(&mapping.identity, id);
    pk_batch_add(describer->batch, &mapping.header);
}

/* 0 if it is hidden. The symbol comes early, which matters: the whole list is slow to make. */
static uint64_t kernel_text_address(void)
{
    PK_AUTO_FCLOSE FILE *symbols = fopen("/proc/kallsyms", "re");
    PK_AUTO_FREE char *line = NULL;
    size_t room = 0;
    while (symbols && getline(&line, &room, symbols) > 0) {
        uint64_t address = strtoull(line, NULL, 16);
        /* Arm32's list may begin at _stext. */
        if (pk_ends_with(line, " _text\n") ||
            (address <= UINT32_MAX && pk_ends_with(line, " _stext\n")))
            return address;
    }
    return 0;
}

static int compare_starts(const void *a, const void *b)
{
    return PK_COMPARE(((const pk_mapping_record *)a)->start, ((const pk_mapping_record *)b)->start);
}

/*
 * A line reads: name size users dependants state address. The size includes data that may lie
 * elsewhere, so ranges can overlap. They are emitted by rising address, so that each replaces the
 * excess of the one before.
 */
static void describe_kernel_modules(pk_describer *describer)
{
    PK_AUTO_FREE char *list = pk_read_text("/proc/modules");
    PK_AUTO_VECTOR PK_VECTOR(pk_mapping_record) modules = {0};
    for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " ");
        const char *address = line ? strstr(line, " 0x") : NULL;
        uint64_t start = address ? strtoull(address, NULL, 16) : 0;
        if (start)
            pk_push(&modules, (pk_mapping_record){.identity = {.path = name},
                                                  .start = start,
                                                  .length = strtoull(line, NULL, 10)});
    }
    pk_sort(&modules, compare_starts);
    PK_EACH (module, &modules) {
        const char *name = module->identity.path;
        PK_AUTO_FREE char *path = pk_format("[%s]", name);
        module->identity =
            (pk_module_identity){.path = kept(describer, path), .kind = PK_MODULE_KERNEL_MODULE};
        add_kernel_mapping(describer, *module, pk_build_id_of_kernel_module(name));
    }
}

void pk_describe_kernel(pk_describer *describer)
{
    /* It reaches to the end of memory, and so holds the code that the kernel makes at run time. */
    uint64_t text = kernel_text_address();
    uint64_t start = text ? text : KERNEL_HALF;
    pk_mapping_record kernel = {.identity = {.path = PK_PERF_KERNEL_PATH, .kind = PK_MODULE_KERNEL},
                                .start = start,
                                .length = UINT64_MAX - start,
                                .offset = text ? 0 : start};
    add_kernel_mapping(describer, kernel, pk_build_id_of_kernel());
    describe_kernel_modules(describer);
}

/* ---- Processes ---- */

static pk_record header_of(uint32_t size, uint32_t kind, int32_t pid, int32_t tid, uint64_t time)
{
    return (pk_record){.size = size, .kind = kind, .time = time, .pid = pid, .tid = tid, .cpu = -1};
}

static void name_thread(pk_describer *describer, int32_t pid, int32_t tid, uint64_t time,
                        const char *name)
{
    pk_thread_name_record named = {header_of(sizeof named, PK_RECORD_THREAD_NAME, pid, tid, time),
                                   kept(describer, name)};
    pk_batch_add(describer->batch, &named.header);
}

static void describe_thread(pk_describer *describer, int32_t pid, int32_t tid, uint64_t time)
{
    /* A zombie would seem to be waiting. */
    pk_thread_status status = pk_thread_status_of(tid);
    if (status.state && status.state != 'Z')
        name_thread(describer, pid, tid, time, status.comm);
}

/* Adds the mapping of a range, whose content is that of `file` from `offset` on. */
static const pk_mapping_record *add_mapping(pk_describer *describer, pk_held_files *files,
                                            const pk_mapped_file *file, pk_code_range range,
                                            uint64_t offset)
{
    pk_mapping_record mapping = {
        .header = header_of(sizeof mapping, PK_RECORD_MAPPING, file->pid, file->tid, range.time),
        .identity = pk_perf_identify(describer->batch,
                                     *file->path ? kept(describer, file->path) : "//anon"),
        .start = range.start,
        .length = range.end - range.start,
        .offset = offset};
    mapping.identity.inode = file->id.inode;
    pk_describe_content(describer, &mapping, pk_hold_file(files, file));
    return pk_batch_add(describer->batch, &mapping.header);
}

/* Takes `moved`. */
static void add_moved_text(pk_describer *describer, pk_held_files *files, pk_moved_text moved)
{
    PK_EACH (run, &moved.runs) {
        add_mapping(describer, files, &run->file, run->range, run->offset);
        pk_code_history_add(&describer->code_history, run->file.pid, run->range);
    }
    pk_moved_text_clear(&moved);
}

void pk_describe_moved_text(pk_describer *describer, pk_held_files *files, const pk_record *record)
{
    if (record->kind == PK_RECORD_MAPPING || record->kind == PK_RECORD_EXIT)
        add_moved_text(describer, files, pk_moved_text_follow(&describer->code_history, record));
}

/* Returns whether the line is of anonymous code. */
static bool describe_mapping(pk_describer *describer, pk_held_files *files, pk_record header,
                             char *line)
{
    pk_mapped_file mapped = {.pid = header.pid, .tid = header.tid, .existing = true};
    uint64_t offset;
    if (!pk_parse_maps_line(line, "??x?", &mapped, &offset))
        return false;
    pk_code_range range = {mapped.start, mapped.end, header.time};
    if (add_mapping(describer, files, &mapped, range, offset)->identity.kind == PK_MODULE_ANONYMOUS)
        return true;
    pk_code_history_add(&describer->code_history, header.pid, range);
    return false;
}

void pk_describe_lines(pk_describer *describer, pk_held_files *files, int32_t pid, int32_t tid,
                       uint64_t time, char *lines)
{
    pk_record header = header_of(sizeof(pk_mapping_record), PK_RECORD_MAPPING, pid, tid, time);
    bool has_anonymous = false;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        has_anonymous |= describe_mapping(describer, files, header, line);
    if (has_anonymous)
        add_moved_text(describer, files,
                       pk_moved_text_find(pid, tid, (pk_code_range){0, UINT64_MAX, time}));
}

/* Any thread shows the mappings, but a main thread that has ended shows none. */
static void describe_mappings(pk_describer *describer, pk_held_files *files, int32_t pid,
                              const pk_ids *tids, uint64_t time)
{
    PK_EACH (tid, tids) {
        PK_AUTO_FREE char *maps = pk_read_text("/proc/%d/task/%d/maps", pid, *tid);
        if (!maps && (errno == EACCES || errno == EPERM)) {
            pk_table_put(&describer->unreadable, &pid, NULL)->should_warn = true;
            return;
        }
        if (!maps || !*maps)
            continue;
        pk_describe_lines(describer, files, pid, *tid, time, maps);
        return;
    }
}

/* With an attachment, only its threads are named. */
static void describe_process(pk_describer *describer, pk_held_files *files, int32_t pid,
                             uint64_t time, const pk_attachment *attachment)
{
    PK_AUTO_VECTOR pk_ids tids = {0};
    pk_list_ids(&tids, "/proc/%d/task", pid);
    PK_EACH (tid, &tids)
        if (!attachment || pk_table_find(&attachment->threads, tid))
            describe_thread(describer, pid, *tid, time);
    describe_mappings(describer, files, pid, &tids, time);
}

void pk_describe_process(pk_describer *describer, pk_held_files *files, int32_t pid, uint64_t time)
{
    describe_process(describer, files, pid, time, NULL);
}

static void list_cgroup(const char *folder, pk_ids *pids)
{
    PK_AUTO_FREE char *members = pk_read_text("%s/cgroup.procs", folder);
    for (char *rest = members, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            pk_push(pids, (int32_t)strtol(line, NULL, 10));
    DIR *children = opendir(folder);
    if (!children)
        return;
    for (const struct dirent *entry; (entry = readdir(children));) {
        PK_AUTO_FREE char *child = pk_format("%s/%s", folder, entry->d_name);
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
            list_cgroup(child, pids);
    }
    closedir(children);
}

pk_error *pk_describe_target(pk_describer *describer, const pk_attachment *attachment,
                             pk_held_files *files, pk_ids *described)
{
    const pk_target *target = attachment->target;
    bool by_thread = pk_target_is_threads(target);
    if (target->cgroup) {
        list_cgroup(target->cgroup, described);
    } else if (!by_thread) {
        name_thread(describer, 0, 0, 0, "swapper");
        pk_list_ids(described, "/proc");
    } else if (!(target->flags & PK_TARGET_LAUNCHED)) {
        pk_attachment_pids(attachment, described);
    }
    PK_EACH (pid, described) {
        describe_process(describer, files, *pid, 0, by_thread ? attachment : NULL);
        pk_error *error = pk_batch_emit(describer->batch, describer->host);
        if (error)
            return error;
    }
    return pk_batch_emit(describer->batch, describer->host);
}
