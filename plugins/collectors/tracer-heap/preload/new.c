/*
 * The operators new and delete. Those of jemalloc and tcmalloc would bypass the hook of malloc, and
 * the C++ library's would be the leaf of every stack, so they are replaced by malloc and free. Any
 * other is called as it is, as is each when memory has run out: it knows how to throw.
 */
#include "hooks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#pragma weak dlsym
#pragma weak dlopen
#pragma weak dladdr

/* It covers every form. Arguments that a form lacks are whatever their registers hold. */
typedef void *operator_call(size_t first, size_t second, size_t third);

typedef struct replaced {
    _Atomic(operator_call *) call; /* NULL until the operator is first used */
    bool is_malloc;
} replaced;

/* A C program may load a C++ library for one of its plugins alone, where RTLD_NEXT misses it. */
static void *find_for(const char *name, const void *user)
{
    if (!dlsym)
        return NULL;
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info about;
    const char *libraries[] = {!found && dladdr && dladdr(user, &about) ? about.dli_fname : NULL,
                               "libstdc++.so.6", "libc++.so.1"};
    for (size_t i = 0; !found && dlopen && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = libraries[i] ? dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        found = library ? dlsym(library, name) : NULL;
    }
    return found;
}

static bool is_standard(const void *function)
{
    Dl_info about;
    return dladdr(function, &about) &&
           (strstr(about.dli_fname, "/libstdc++.so") || strstr(about.dli_fname, "/libc++"));
}

static void *out_of_memory(size_t first, size_t second, size_t third)
{
    (void)first, (void)second, (void)third;
    abort();
}

/* The library's other forms call its basic ones, which the program itself may have replaced. */
static void look_up(replaced *self, const char *name, bool is_basic, const void *user)
{
    operator_call *call = find_for(name, user);
    release(NULL); /* so that the allocator is known */
    self->is_malloc = !call || is_in_allocator(call) || (is_basic && is_standard(call));
    self->call = call ?: out_of_memory;
}

#define NEW(name, is_basic, alignment)                                                             \
    static replaced replaced##name;                                                                \
    SLOW_PATH void *slowly##name(size_t size, size_t second, size_t third)                         \
    {                                                                                              \
        if (!replaced##name.call)                                                                  \
            look_up(&replaced##name, #name, (is_basic), __builtin_return_address(0));              \
        void *block =                                                                              \
            replaced##name.is_malloc ? allocate_for(&CALLER, (alignment), size ?: 1) : NULL;       \
        return block ?: replaced##name.call(size, second, third);                                  \
    }                                                                                              \
    EXPORTED operator_call hook##name __asm__(#name);                                              \
    void *hook##name(size_t size, size_t second, size_t third)                                     \
    {                                                                                              \
        if (replaced##name.call && !replaced##name.is_malloc)                                      \
            return replaced##name.call(size, second, third);                                       \
        void *block = replaced##name.call && !(alignment) && size ? allocate_quickly(size) : NULL; \
        return block ?: slowly##name(size, second, third);                                         \
    }

#define DELETE(name)                                                                   \
    EXPORTED void hook##name(void *block, size_t second, size_t third) __asm__(#name); \
    void hook##name(void *block, size_t second, size_t third)                          \
    {                                                                                  \
        static replaced self;                                                          \
        if (!self.call)                                                                \
            look_up(&self, #name, false, __builtin_return_address(0));                 \
        if (self.is_malloc)                                                            \
            release(block);                                                            \
        else                                                                           \
            self.call((size_t)block, second, third);                                   \
    }

/* The names are those of the Itanium C++ ABI: nw and dl are for objects, and na and da for arrays.
 */
NEW(_Znwm, true, 0)
NEW(_Znam, false, 0)
NEW(_ZnwmRKSt9nothrow_t, false, 0)
NEW(_ZnamRKSt9nothrow_t, false, 0)
NEW(_ZnwmSt11align_val_t, true, second)
NEW(_ZnamSt11align_val_t, false, second)
NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, false, second)
NEW(_ZnamSt11align_val_tRKSt9nothrow_t, false, second)

DELETE(_ZdlPv)
DELETE(_ZdaPv)
DELETE(_ZdlPvm)
DELETE(_ZdaPvm)
DELETE(_ZdlPvRKSt9nothrow_t)
DELETE(_ZdaPvRKSt9nothrow_t)
DELETE(_ZdlPvSt11align_val_t)
DELETE(_ZdaPvSt11align_val_t)
DELETE(_ZdlPvmSt11align_val_t)
DELETE(_ZdaPvmSt11align_val_t)
DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
