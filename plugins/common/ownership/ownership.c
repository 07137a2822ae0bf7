#include "ownership/ownership.h"

#include "base/short_name.h"

#include <fnmatch.h>

static const char *const OPTIONS[] = {"library-code", "own-code"};

/* clang-format off */
/* Where systems and package managers put code, and the files of runtimes wherever they are. */
static const char *const LIBRARY_PATHS[] = {
    "/usr/include/*", "/usr/lib*", "/usr/share/*", "/usr/bin/*", "/usr/sbin/*", "/lib/*", "/lib64/*",
    "/bin/*", "/sbin/*", "/usr/local/include/*", "/usr/local/lib*", "/usr/local/go/*", "/nix/store/*",
    "*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*", "*/third_party/*", "*/_deps/*", "*/vendor/*",
    "*/site-packages/*", "*/dist-packages/*", "*/lib/python[23]*", "<frozen *",
    "*/lib/ruby/*", "*/gems/*", "<internal:*", "*/node_modules/*", "node:*",
    "/rustc/*", "*/.cargo/registry/*", "*/.cargo/git/*", "*/rustlib/*", "library/*/src/*",
    "*/pkg/mod/*", "*/go/src/runtime/*",
    "*/libc.so*", "*/libm.so*", "*/ld-linux*", "*/ld-musl*", "*/libstdc++.so*", "*/libc++.so*",
    "*/libgcc_s.so*", "*/libz.so*", "*/libpython*", "*/libruby*", "*/libnode*", "*/libjvm.so",
    "*/libjava.so", "*/libjli.so", "*/bin/python*", "*/bin/ruby", "*/bin/node", "*/bin/java",
    "*/bin/php*",
};

/* Libraries that are linked in were built anywhere, and their names must tell. */
static const char *const RESERVED_NAMES[] = {"std::", "<std::", "__gnu_cxx::", "__cxxabiv1::", "__libc_"};
/* These count only for code that has no folder to go by, since a user may have chosen them too. */
static const char *const USUAL_NAMES[] = {
    "core::", "alloc::", "<core::", "<alloc::", "operator new", "operator delete", "runtime.",
    "java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.",
    "(garbage collector)", "(program)", "(idle)",
};
/* clang-format on */

pk_error *ownership_init(ownership *self, const pk_host *host)
{
    *self = (ownership){0};
    for (int own = 0; own < 2; own++) {
        PK_EACH_ROW (const char *, text, pk_option_list(host, OPTIONS[own])) {
            pk_pattern pattern;
            pk_error *error = pk_pattern_compile(&pattern, OPTIONS[own], *text);
            if (error)
                return error;
            pk_push(&self->patterns[own], pattern);
        }
    }
    return NULL;
}

void ownership_clear(ownership *self)
{
    for (int own = 0; own < 2; own++) {
        PK_EACH (pattern, &self->patterns[own])
            pk_pattern_clear(pattern);
        pk_vector_clear(&self->patterns[own]);
    }
    pk_table_clear(&self->paths);
}

static bool is_library_path(ownership *self, const char *path)
{
    bool added;
    bool *is_library = &pk_table_put(&self->paths, &path, &added)->is_library;
    for (size_t i = 0; added && i < PK_COUNT_OF(LIBRARY_PATHS) && !*is_library; i++)
        *is_library = fnmatch(LIBRARY_PATHS[i], path, 0) == 0;
    return *is_library;
}

static bool is_library_name(const char *name, bool has_folder)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    name = pk_bare_name(name, &scratch);
    bool found = strcmp(name, "_start") == 0 || pk_ends_with(name, "@plt");
    for (size_t i = 0; i < PK_COUNT_OF(RESERVED_NAMES); i++)
        found |= pk_starts_with(name, RESERVED_NAMES[i]);
    for (size_t i = 0; !has_folder && i < PK_COUNT_OF(USUAL_NAMES); i++)
        found |= pk_starts_with(name, USUAL_NAMES[i]);
    return found;
}

static bool is_claimed(ownership *self, bool own, const pk_stack_entry *entry)
{
    const char *texts[] = {entry->file, entry->module->identity.path, entry->name};
    bool matches = false;
    PK_EACH (pattern, &self->patterns[own])
        for (size_t i = 0; i < PK_COUNT_OF(texts); i++)
            matches |= texts[i] && pk_pattern_matches(pattern, texts[i], NULL, 0);
    return matches;
}

bool ownership_is_own(ownership *self, const pk_stack_entry *entry)
{
    if (entry->function_flags & PK_FUNCTION_MARKER)
        return false;
    bool is_library = is_claimed(self, false, entry), is_own = is_claimed(self, true, entry);
    if (is_own || is_library)
        return is_own;
    uint32_t kind = entry->module->identity.kind;
    bool is_of_runtime = entry->frame_flags & (PK_FRAME_INTERPRETED | PK_FRAME_JIT);
    if ((kind != PK_MODULE_FILE && kind != PK_MODULE_ANONYMOUS && kind != PK_MODULE_SYMBOLIC) ||
        entry->frame_flags & PK_FRAME_SYNTHETIC || (is_of_runtime && !entry->file) ||
        (kind == PK_MODULE_ANONYMOUS && entry->function_flags & PK_FUNCTION_UNNAMED) ||
        is_library_path(self, entry->module->identity.path) ||
        (entry->file && is_library_path(self, entry->file)))
        return false;
    return !is_library_name(entry->name, entry->file && *entry->file == '/');
}

void ownership_warn_of_misses(const ownership *self, const pk_host *host)
{
    for (int own = 0; own < 2; own++)
        PK_EACH (pattern, &self->patterns[own])
            pk_pattern_warn_if_unused(pattern, host);
}
