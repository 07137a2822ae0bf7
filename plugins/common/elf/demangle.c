#include "elf/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

enum {
    /* libiberty parses C++ on the stack, and by default refuses names longer than this. */
    SHORT_NAME_LIMIT = 1024,
    STACK_PER_CHARACTER = 512,
    STACK_BASE = 1 << 20
};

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

const char *pk_demangle(const char *name, pk_scratch *scratch)
{
    size_t length = strlen(name);
    if (pk_starts_with(name, "_D") && length <= SHORT_NAME_LIMIT)
        return demangle_d(name, scratch);
    if (!(pk_starts_with(name, "_Z") || pk_starts_with(name, "_R")) || length > PK_DEMANGLED_LIMIT)
        return name;

    job work = {.name = name, .result = scratch};
    if (length <= SHORT_NAME_LIMIT)
        run_job(&work);
    else
        run_on_own_stack(&work, STACK_BASE + length * STACK_PER_CHARACTER);
    if (!work.done)
        return name;
    pk_push(scratch, '\0');
    return scratch->rows;
}
