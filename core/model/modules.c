#include "model/modules.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define PLACE_LIMIT 64

static struct module_key key_of(struct profile *profile, const pk_module_identity *identity,
                                int32_t pid)
{
    struct module_key key = {.kind = identity->kind};
    if (identity->kind == PK_MODULE_ANONYMOUS) {
        key.source = profile->sources.count;
        key.pid = pid;
    } else if (identity->build_id_size) {
        key.build_id_size = identity->build_id_size;
        memcpy(key.build_id, identity->build_id, identity->build_id_size);
    } else {
        key.path = identity->path;
        key.inode = identity->inode;
        key.inode_generation = identity->inode_generation;
        key.source = identity->kind == PK_MODULE_KERNEL ? profile->sources.count : 0;
    }
    return key;
}

static void note_place(struct module *module, const char *path, int32_t pid)
{
    bool is_new = path != module->shared.identity.path;
    PK_EACH (known, &module->other_paths)
        is_new &= *known != path;
    if (is_new && module->other_paths.count < PLACE_LIMIT)
        pk_push(&module->other_paths, path);
    /* The first processes may be servers, and the latest are the likeliest to be alive. */
    if (pid > 0 && module->pids.count < PLACE_LIMIT)
        pk_push(&module->pids, pid);
    else if (pid > 0)
        module->pids.rows[PLACE_LIMIT / 2 + pid % (PLACE_LIMIT / 2)] = pid;
    module->shared.other_paths = PK_ARRAY_OF(&module->other_paths);
    module->shared.pids = PK_ARRAY_OF(&module->pids);
}

uint32_t modules_intern(struct profile *profile, const pk_module_identity *identity, int32_t pid)
{
    bool anonymous = identity->kind == PK_MODULE_ANONYMOUS;
    pk_module_identity own = *identity;
    own.path = profile_text(profile, anonymous ? "[anon]" : own.path ? own.path : "[unknown]");
    own.build_id_size = PK_MIN(own.build_id_size, PK_BUILD_ID_MAX);

    struct module_key key = key_of(profile, &own, pid);
    bool added;
    uint32_t id = pk_table_intern(&profile->modules, &key, &added);
    if (added) {
        struct module *module = pk_arena_allocate(&profile->arena, sizeof *module);
        module->shared = (pk_module){
            .size = sizeof(pk_module),
            .id = id,
            .identity = own,
            .name = profile_text(profile, pk_base_name(own.path)),
            .fd = -1,
            .source = profile->sources.count - 1,
            .pid = anonymous ? pid : -1,
        };
        profile->modules.rows[id].module = module;
    }
    if (own.kind == PK_MODULE_FILE)
        note_place(profile->modules.rows[id].module, own.path, pid);
    if (profile_source(profile)->flags & PK_SOURCE_LIVE)
        profile->modules.rows[id].module->shared.flags |= PK_MODULE_LIVE;
    return id;
}

uint32_t modules_special(struct profile *profile, uint32_t kind)
{
    pk_module_identity identity = {
        .path = kind == PK_MODULE_MARKER ? "[none]" : "[unknown]",
        .kind = kind,
    };
    return modules_intern(profile, &identity, -1);
}

static uint64_t version_of(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return pk_hash(&status.st_mtim, sizeof status.st_mtim) ^ (uint64_t)status.st_size;
}

void modules_take_content(struct profile *profile, const pk_module_record *record)
{
    pk_module *module = &profile->modules.rows[record->module].module->shared;
    if (record->image.count && !module->image.count) {
        const void *bytes = pk_arena_copy(&profile->arena, record->image.rows, record->image.count);
        module->image = (pk_array){bytes, record->image.count, 1};
    }
    /* Another file with the same build id takes the place of one that has been overwritten. */
    uint64_t *version = &profile->modules.rows[record->module].module->fd_version;
    if (record->fd >= 0 && (module->fd < 0 || (module->identity.build_id_size &&
                                               version_of(module->fd) != *version))) {
        int overwritten = module->fd;
        module->fd = fcntl(record->fd, F_DUPFD_CLOEXEC, 0);
        if (module->fd < 0)
            profile_log(profile, PK_LOG_WARNING,
                        "cannot hold every profiled file open (%s), so one that is deleted or "
                        "replaced will have no names; raise `ulimit -Hn`",
                        strerror(errno));
        if (overwritten >= 0)
            close(overwritten); /* only now, so that the new one has another number */
        *version = version_of(record->fd);
    }
}

void modules_explain(struct profile *profile, uint32_t id, const char *text)
{
    struct module *module = profile->modules.rows[id].module;
    const char *line = profile_text(profile, text);
    PK_EACH (known, &module->trail)
        if (*known == line)
            return;
    pk_push(&module->trail, line);
    module->shared.trail = PK_ARRAY_OF(&module->trail);
}

void modules_clear(struct profile *profile)
{
    PK_EACH (row, &profile->modules) {
        if (row->module->shared.fd >= 0)
            close(row->module->shared.fd);
        pk_vector_clear(&row->module->trail);
        pk_vector_clear(&row->module->other_paths);
        pk_vector_clear(&row->module->pids);
    }
    pk_table_clear(&profile->modules);
}
