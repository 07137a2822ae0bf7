#include "elf/search.h"

#include "base/system.h"
#include "elf/roots.h"
#include "elf/section.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* One search for one file. */
typedef struct file_search {
    const pk_elf_search *search;
    const char *role;
    pk_build_id id; /* what a candidate must have, if it is known */
    bool has_checksum;
    uint32_t checksum; /* likewise, if there is no id */
    /* Why a candidate is of no use, or NULL. */
    const char *(*lacks)(const pk_elf *candidate);
    /* Whether a usable candidate ends the search. NULL means that any does. */
    bool (*suffices)(const pk_elf *candidate);
    pk_elf *found;
    bool done;
    char *other_build; /* the first file that was refused as such, and why */
} file_search;

void pk_explain(const pk_host *host, const pk_module *module, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *text = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    bool known = false;
    for (uint32_t i = 0; i < module->trail.count && !known; i++)
        known = strcmp(pk_array_text(module->trail, i), text->message) == 0;
    if (!known)
        host->explain(host, module->id, text->message);
    pk_error_destroy(text);
}

char *pk_build_id_path(const char *folder, pk_build_id id, const char *suffix)
{
    pk_short_text hex = pk_build_id_text(id);
    return pk_format("%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, suffix);
}

/* ---- Checking candidates ---- */

static void explain_attempt(const file_search *self, const char *path, const char *verdict)
{
    pk_explain(self->search->host, self->search->module, "%s %s: %s", self->role, path, verdict);
}

static void refuse_other_build(file_search *self, const char *path, pk_error *reason)
{
    explain_attempt(self, path, reason->message);
    if (!self->other_build)
        self->other_build =
            pk_format("%s is not the file that was profiled (%s)", path, reason->message);
    pk_error_destroy(reason);
}

static pk_error *check_build(const file_search *self, const pk_elf *candidate)
{
    if (self->id.size && !pk_build_ids_match(self->id, candidate->build_id))
        return pk_fail("its build id is %s, not %s", pk_build_id_text(candidate->build_id).text,
                       pk_build_id_text(self->id).text);
    if (!self->id.size && self->has_checksum) {
        size_t size = 0;
        const char *bytes = elf_rawfile(candidate->handle, &size);
        if (libdeflate_crc32(0, bytes, size) != self->checksum)
            return pk_fail("its checksum is not the one in the debug link");
    }
    return NULL;
}

/* Takes the outcome of an attempt to open `path`. */
static void consider(file_search *self, const char *path, pk_error *error, pk_elf *opened)
{
    PK_AUTO_ELF pk_elf *candidate = opened;
    if (error) {
        explain_attempt(self, path, error->message);
        pk_error_destroy(error);
        return;
    }
    if ((error = check_build(self, candidate))) {
        refuse_other_build(self, path, error);
        return;
    }
    const char *lack = self->lacks(candidate);
    if (lack) {
        explain_attempt(self, path, lack);
        return;
    }
    self->done = !self->suffices || self->suffices(candidate);
    explain_attempt(self, path, self->done ? "used" : "has symbols, but no DWARF");
    if (self->done || !self->found) {
        pk_elf_close(self->found);
        self->found = PK_TAKE(candidate);
    }
}

/* Takes `path`. */
static void try_path(file_search *self, char *path)
{
    if (path && !self->done) {
        pk_elf *candidate = NULL;
        pk_error *error = pk_elf_open_path(path, &candidate);
        consider(self, path, error, candidate);
    }
    free(path);
}

static void try_image(file_search *self, pk_array image, const char *name)
{
    if (image.count && !self->done) {
        pk_elf *candidate = NULL;
        pk_error *error = pk_elf_open_image(image, name, &candidate);
        consider(self, name, error, candidate);
    }
}

/* ---- Places ---- */

/* In the cache of Linux perf an id names a folder, which holds `cached_as`. */
static void try_tree(file_search *self, const char *folder, const char *suffix,
                     const char *cached_as)
{
    if (!self->id.size || self->done)
        return;
    PK_AUTO_FREE char *entry = pk_build_id_path(folder, self->id, "");
    struct stat status;
    if (stat(entry, &status) == 0 && S_ISDIR(status.st_mode))
        try_path(self, pk_format("%s/%s", entry, cached_as));
    else
        try_path(self, pk_format("%s%s", entry, suffix));
}

static void try_trees(file_search *self, const char *suffix, const char *cached_as)
{
    PK_EACH_ROW (const char *, folder, self->search->host->symbol_dirs)
        try_tree(self, *folder, suffix, cached_as);
    try_tree(self, SYSTEM_DEBUG_DIR, suffix, cached_as);
    const char *home = getenv("HOME");
    if (home) {
        PK_AUTO_FREE char *perf_cache = pk_format("%s/.debug", home);
        if (access(perf_cache, X_OK) == 0)
            try_tree(self, perf_cache, suffix, cached_as);
    }
}

/* Each symbol folder as a sysroot, and as a flat folder. */
static void try_symbol_dirs(file_search *self, const char *path, const char *suffix)
{
    PK_EACH_ROW (const char *, folder, self->search->host->symbol_dirs) {
        if (path[0] == '/')
            try_path(self, pk_format("%s%s%s", *folder, path, suffix));
        try_path(self, pk_format("%s/%s%s", *folder, pk_base_name(path), suffix));
    }
}

/* `path` as the module's processes see it, where that differs. */
static void try_roots(file_search *self, const char *path)
{
    if (self->done || path[0] != '/')
        return;
    PK_AUTO_VECTOR pk_roots roots = pk_roots_of(self->search->module);
    PK_EACH (root, &roots)
        try_path(self, pk_format("%s%s", root->text, path));
}

static void try_tree_in_roots(file_search *self)
{
    PK_AUTO_FREE char *path = pk_build_id_path(SYSTEM_DEBUG_DIR, self->id, ".debug");
    if (self->id.size)
        try_roots(self, path);
}

static void try_fetching(file_search *self, bool debug)
{
    if (self->search->fetch && self->id.size && !self->done)
        try_path(self, self->search->fetch(self->search, self->id, debug));
}

/* To be freed. Symbolic links are followed, because relative links start from the real file. */
static char *folder_of(const char *path)
{
    char resolved[PATH_MAX];
    /* The link to the root of another process reads as our own. */
    if (!pk_starts_with(path, "/proc/") && realpath(path, resolved))
        path = resolved;
    const char *slash = strrchr(path, '/');
    return slash ? pk_format("%.*s", (int)(slash - path), path) : pk_strdup(".");
}

static pk_elf *finish(file_search *self)
{
    free(self->other_build);
    return self->found;
}

/* ---- The binary ---- */

static const char *lacks_code(const pk_elf *candidate)
{
    return candidate->has_code ? NULL : "a debug file, which has no code";
}

/* A rebuilt file often gets the inode of its predecessor, but not its generation. */
static bool has_other_inode(const pk_module_identity *identity)
{
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, identity->path);
    struct stat status;
    if (fd < 0 || !identity->inode || fstat(fd, &status) != 0)
        return false;
    uint32_t recorded = (uint32_t)identity->inode_generation;
    uint32_t found = pk_inode_generation(fd);
    /* An overlay file system keeps the number of a layer in the high bits. */
    return (uint32_t)status.st_ino != (uint32_t)identity->inode ||
           (recorded && found && recorded != found);
}

/* Where a recording has no build id, the inode is all that tells a file from its successor. */
static void try_recorded_path(file_search *self)
{
    const pk_module *module = self->search->module;
    const char *path = module->identity.path;
    if (path[0] != '/' || self->done)
        return;
    if (!self->id.size && has_other_inode(&module->identity)) {
        refuse_other_build(self, path, pk_fail("its inode differs, and no build id was recorded"));
        return;
    }
    try_path(self, pk_strdup(path));
    if (self->done && !self->id.size && !module->identity.inode &&
        !(module->flags & PK_MODULE_LIVE))
        pk_log(self->search->host, PK_LOG_NOTICE,
               "%s is used unchecked, because the recording has neither its build id nor its inode",
               path);
}

/* Only a build id can tell that these have the same content. */
static void try_other_copies(file_search *self)
{
    const pk_module *module = self->search->module;
    try_roots(self, module->identity.path);
    PK_EACH_ROW (const char *, path, module->other_paths) {
        if (**path == '/')
            try_path(self, pk_strdup(*path));
        try_roots(self, *path);
    }
}

static void try_kernel_places(file_search *self)
{
    try_symbol_dirs(self, "vmlinux", "");
    struct utsname system;
    if (!pk_build_ids_match(self->id, pk_build_id_of_kernel()) || uname(&system) != 0)
        return;
    try_path(self, pk_format(SYSTEM_DEBUG_DIR "/boot/vmlinux-%s", system.release));
    try_path(self, pk_format(SYSTEM_DEBUG_DIR "/lib/modules/%s/vmlinux", system.release));
    try_path(self, pk_format("/boot/vmlinux-%s", system.release));
    try_path(self, pk_format("/lib/modules/%s/build/vmlinux", system.release));
}

static void try_module_itself(file_search *self)
{
    const pk_module *module = self->search->module;
    if (module->fd >= 0) {
        pk_elf *candidate = NULL;
        pk_error *error = pk_elf_open_fd(module->fd, module->identity.path, &candidate);
        consider(self, module->identity.path, error, candidate);
    }
    try_image(self, module->image, module->identity.path);
}

pk_elf *pk_elf_find_binary(const pk_elf_search *search)
{
    const pk_module *module = search->module;
    const pk_module_identity *identity = &module->identity;
    file_search self = {.search = search,
                        .role = "binary",
                        .id = pk_build_id_of_identity(identity),
                        .lacks = lacks_code};
    try_module_itself(&self);
    if (identity->kind == PK_MODULE_FILE) {
        /* Only a build id makes the order irrelevant. Without one, the user knows best. */
        if (self.id.size)
            try_recorded_path(&self);
        try_symbol_dirs(&self, identity->path, "");
        if (self.id.size)
            try_other_copies(&self);
        else
            try_recorded_path(&self);
    } else if (!self.id.size) {
        if (!self.done)
            explain_attempt(&self, identity->path,
                            "no build id was recorded, so no file can stand for it");
    } else if (identity->kind == PK_MODULE_VDSO) {
        try_image(&self, pk_own_vdso(), "[vdso] of the running kernel");
    } else if (identity->kind == PK_MODULE_KERNEL) {
        try_kernel_places(&self);
    } else if (identity->kind == PK_MODULE_KERNEL_MODULE) {
        try_recorded_path(&self);
        try_symbol_dirs(&self, identity->path, "");
    }
    try_trees(&self, "", identity->kind == PK_MODULE_VDSO ? "vdso" : "elf");
    try_fetching(&self, false);
    if (!self.found && self.other_build && identity->kind == PK_MODULE_FILE)
        pk_log(search->host, PK_LOG_WARNING,
               "%s, so it is not used; put the right one in a folder and name that with "
               "--symbol-dir",
               self.other_build);
    return finish(&self);
}

/* ---- Debug files ---- */

static bool has_dwarf(const pk_elf *candidate)
{
    return pk_elf_section(candidate, ".debug_info", NULL) ||
           pk_elf_section(candidate, ".debug_frame", NULL);
}

static const char *lacks_symbols(const pk_elf *candidate)
{
    bool useful = has_dwarf(candidate) || pk_elf_section(candidate, ".symtab", NULL);
    return useful ? NULL : "has no symbols";
}

static void follow_link_in_roots(file_search *self, const char *binary, const char *name)
{
    int length = (int)(pk_base_name(binary) - binary);
    PK_AUTO_FREE char *beside = pk_format("%.*s%s", length, binary, name);
    PK_AUTO_FREE char *hidden = pk_format("%.*s.debug/%s", length, binary, name);
    PK_AUTO_FREE char *installed = pk_format(SYSTEM_DEBUG_DIR "%s", beside);
    try_roots(self, beside);
    try_roots(self, hidden);
    try_roots(self, installed);
}

static void follow_debug_link(file_search *self, const pk_elf *binary)
{
    pk_cursor link = pk_elf_section_bytes(binary, ".gnu_debuglink");
    const char *name = pk_cursor_text(&link);
    pk_cursor_bytes(&link, -pk_cursor_offset(&link) % sizeof self->checksum);
    self->checksum = pk_cursor_u32(&link);
    self->has_checksum = !link.failed;
    if (link.failed || self->done)
        return;
    PK_AUTO_FREE char *folder = folder_of(binary->path);
    try_path(self, pk_format("%s/%s", folder, name));
    try_path(self, pk_format("%s/.debug/%s", folder, name));

    PK_AUTO_FREE char *recorded_folder = folder_of(self->search->module->identity.path);
    PK_AUTO_FREE char *beside = pk_format("%s/%s", recorded_folder, name);
    PK_AUTO_FREE char *installed = pk_format(SYSTEM_DEBUG_DIR "%s", beside);
    try_symbol_dirs(self, beside, "");
    try_symbol_dirs(self, installed, "");
    try_path(self, PK_TAKE(installed));

    const pk_module *module = self->search->module;
    follow_link_in_roots(self, module->identity.path, name);
    PK_EACH_ROW (const char *, path, module->other_paths)
        follow_link_in_roots(self, *path, name);
}

pk_elf *pk_elf_find_debug_file(const pk_elf_search *search, const pk_elf *binary)
{
    const pk_module_identity *identity = &search->module->identity;
    file_search self = {.search = search,
                        .role = "debug file",
                        .id = binary ? binary->build_id : pk_build_id_of_identity(identity),
                        .lacks = lacks_symbols,
                        .suffices = has_dwarf};
    try_trees(&self, ".debug", "debug");
    try_tree_in_roots(&self);
    if (binary)
        follow_debug_link(&self, binary);
    if (self.id.size) {
        PK_EACH_ROW (const char *, folder, search->host->symbol_dirs) {
            PK_AUTO_FREE char *sysroot_tree = pk_format("%s" SYSTEM_DEBUG_DIR, *folder);
            try_tree(&self, sysroot_tree, ".debug", "debug");
            try_tree(&self, *folder, "", "elf"); /* perhaps a copy from before it was stripped */
        }
        try_symbol_dirs(&self, identity->path, ".debug");
        try_symbol_dirs(&self, identity->path, "");
    }
    try_fetching(&self, true);
    return finish(&self);
}

bool pk_elf_needs_supplement(const pk_elf *owner)
{
    return pk_elf_section(owner, ".gnu_debugaltlink", NULL);
}

static const char *lacks_shared_dwarf(const pk_elf *candidate)
{
    bool useful = has_dwarf(candidate) || pk_elf_section(candidate, ".debug_str", NULL);
    return useful ? NULL : "has no DWARF";
}

pk_elf *pk_elf_find_supplement(const pk_elf_search *search, const pk_elf *owner)
{
    pk_cursor link = pk_elf_section_bytes(owner, ".gnu_debugaltlink");
    const char *path = pk_cursor_text(&link);
    file_search self = {.search = search,
                        .role = "dwz file",
                        .id = pk_build_id_from(link.next, pk_cursor_left(&link)),
                        .lacks = lacks_shared_dwarf};
    if (link.failed || !self.id.size)
        return NULL;
    PK_AUTO_FREE char *folder = folder_of(owner->path);
    try_path(&self, path[0] == '/' ? pk_strdup(path) : pk_format("%s/%s", folder, path));
    try_trees(&self, ".debug", "debug");
    try_symbol_dirs(&self, path, "");
    try_roots(&self, path);
    try_tree_in_roots(&self);
    try_fetching(&self, true);
    return finish(&self);
}

static const char *lacks_index(const pk_elf *candidate)
{
    return pk_elf_section(candidate, ".debug_cu_index", NULL) ? NULL : "has no index of units";
}

pk_elf *pk_elf_find_package(const pk_elf_search *search, const pk_elf *owner)
{
    const char *path = search->module->identity.path;
    file_search self = {.search = search, .role = "DWARF package", .lacks = lacks_index};
    if (owner->build_id.size)
        PK_EACH_ROW (const char *, folder, search->host->symbol_dirs)
            try_path(&self, pk_build_id_path(*folder, owner->build_id, ".dwp"));
    try_path(&self, pk_format("%s.dwp", owner->path));
    try_symbol_dirs(&self, path, ".dwp");
    PK_AUTO_FREE char *beside = pk_format("%s.dwp", path);
    try_path(&self, pk_strdup(beside));
    try_roots(&self, beside);
    return finish(&self);
}
