#include "elf/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as Fedora and RHEL install it */
#endif

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

enum {
    /* libiberty parses C++ on the stack, and by default refuses names longer than this. */
    SHORT_NAME_LIMIT = 1024,
    STACK_PER_CHARACTER = 512,
    STACK_BASE = 1 << 20
};

/* ---- C++, Rust and D ---- */

typedef struct job {
    const char *name;
    pk_scratch *result;
    bool done;
    jmp_buf too_long;
} job;

static void add_piece(const char *piece, size_t size, void *context)
{
    job *work = context;
    /* Back references let a short name stand for an endless one. */
    if (work->result->count + size > PK_DEMANGLED_LIMIT)
        longjmp(work->too_long, 1);
    pk_append(work->result, piece, size);
}

/* Rust goes first, because its older mangling is valid C++ too. */
static void *run_job(void *context)
{
    job *work = context;
    if (setjmp(work->too_long))
        return NULL;
    work->result->count = 0;
    work->done = rust_demangle_callback(work->name, DMGL_NO_OPTS, add_piece, work);
    if (!work->done) {
        work->result->count = 0;
        work->done = cplus_demangle_v3_callback(
            work->name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, add_piece, work);
    }
    return NULL;
}

static void run_on_own_stack(job *work, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    if (pthread_create(&thread, &attributes, run_job, work) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static const char *demangle_d(const char *name, pk_scratch *scratch)
{
    PK_AUTO_FREE char *plain = dlang_demangle(name, DMGL_NO_OPTS);
    scratch->count = 0;
    return plain ? pk_text_append(scratch, "%s", plain) : name;
}

/* ---- OCaml and Fortran ---- */

static const char *finish_text(pk_scratch *scratch)
{
    pk_push(scratch, '\0');
    return scratch->rows;
}

/* The compiler numbers every function. Only an anonymous one needs that to be told from others. */
static size_t length_without_number(const char *name)
{
    const char *mark = strrchr(name, '_');
    size_t digits = mark ? strspn(mark + 1, "0123456789") : 0;
    if (!digits || mark[1 + digits] || mark[-1] == '_')
        return strlen(name);
    size_t length = mark - name;
    bool is_anonymous = length > strlen(".fun") && memcmp(mark - strlen("fun"), "fun", 3) == 0 &&
                        (mark[-4] == '.' || memcmp(mark - 5, "__", 2) == 0);
    return is_anonymous ? strlen(name) : length;
}

/* camlWork__spin_81, or from OCaml 5.1 camlWork.spin_81. An operator is written as $5e$5e. */
static const char *demangle_ocaml(const char *name, pk_scratch *scratch)
{
    const char *next = name + strlen("caml");
    if (!isupper((uint8_t)*next) || !(strstr(next, "__") || strchr(next, '.')))
        return name;
    scratch->count = 0;
    for (const char *end = next + length_without_number(next); next < end;) {
        if (next[0] == '_' && next[1] == '_') {
            pk_push(scratch, '.');
            next += strlen("__");
        } else if (next[0] == '$' && next[1] > '1' && isxdigit((uint8_t)next[1]) &&
                   isxdigit((uint8_t)next[2])) {
            pk_push(scratch, (char)strtoul((char[]){next[1], next[2], '\0'}, NULL, 16));
            next += strlen("$5e");
        } else {
            pk_push(scratch, *next++);
        }
    }
    return finish_text(scratch);
}

/* gfortran writes __work_MOD_spin. It puts the source's names in lower case. */
static const char *demangle_fortran(const char *name, pk_scratch *scratch)
{
    const char *module = name + strlen("__");
    const char *mark = strstr(module, "_MOD_");
    if (!mark || !islower((uint8_t)*module) || !mark[strlen("_MOD_")] ||
        module + strspn(module, LOWER_CASE_NAME ".") != mark + 1)
        return name;
    scratch->count = 0;
    return pk_text_append(scratch, "%.*s::%s", (int)(mark - module), module,
                          mark + strlen("_MOD_"));
}

/* ---- Ada and Haskell, whose names could be those of C functions ---- */

const char *pk_demangle_ada(const char *name, pk_scratch *scratch)
{
    /* libiberty makes room for only one stream attribute, which an S introduces. */
    if (!(strstr(name, "__") || pk_starts_with(name, "_ada_")) || strchr(name, 'S'))
        return name;
    PK_AUTO_FREE char *plain = ada_demangle(name, DMGL_NO_OPTS);
    scratch->count = 0;
    return plain && *plain != '<' ? pk_text_append(scratch, "%s", plain) : name;
}

/* GHC writes each character that a C name cannot hold as z or Z and a letter. */
static void append_z_decoded(pk_scratch *scratch, const char *next, const char *end)
{
    static const char codes[] = "za&zb|zc^zd$ze=zg>zh#zi.zl<zm-zn!zp+zq'zr\\zs/zt*zu_zv%zzz"
                                "ZL(ZR)ZM[ZN]ZC:ZZZ";
    while (next < end) {
        const char *code = codes;
        while (*code && (code[0] != next[0] || code[1] != next[1]))
            code += strlen("za&");
        pk_push(scratch, *code ? code[2] : *next);
        next += *code ? 2 : 1;
    }
}

/* [PACKAGE_]Module_name_info, where no part has an underscore of its own. */
const char *pk_demangle_haskell(const char *name, pk_scratch *scratch)
{
    const char *module = name;
    if (islower((uint8_t)*module) && strchr(module, '_'))
        module = strchr(module, '_') + 1;
    const char *function = strchr(module, '_');
    const char *suffix = function ? strchr(function + 1, '_') : NULL;
    if (!suffix || !isupper((uint8_t)*module) || pk_starts_with(name, "stg_") ||
        !(strcmp(suffix, "_info") == 0 || strcmp(suffix, "_con_info") == 0))
        return name;
    scratch->count = 0;
    append_z_decoded(scratch, module, function);
    pk_push(scratch, '.');
    append_z_decoded(scratch, function + 1, suffix);
    return finish_text(scratch);
}

const char *pk_demangle(const char *name, pk_scratch *scratch)
{
    size_t length = strlen(name);
    if (pk_starts_with(name, "caml"))
        return demangle_ocaml(name, scratch);
    if (pk_starts_with(name, "__"))
        return demangle_fortran(name, scratch);
    if (pk_starts_with(name, "_D") && length <= SHORT_NAME_LIMIT)
        return demangle_d(name, scratch);
    if (!(pk_starts_with(name, "_Z") || pk_starts_with(name, "_R")) || length > PK_DEMANGLED_LIMIT)
        return name;

    job work = {.name = name, .result = scratch};
    if (length <= SHORT_NAME_LIMIT)
        run_job(&work);
    else
        run_on_own_stack(&work, STACK_BASE + length * STACK_PER_CHARACTER);
    return work.done ? finish_text(scratch) : name;
}
