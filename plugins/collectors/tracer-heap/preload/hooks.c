/*
 * Preloaded into a launched command and its children. Each hook passes its call on to the next
 * library that has that function, which is libc or an allocator such as jemalloc.
 */
#include "hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Before glibc 2.34, only a program that links libdl has dlsym(). */
#pragma weak dlsym
#define GLIBC_HAS(name, type) \
    extern __attribute__((weak, visibility("default"))) type glibc_##name __asm__("__libc_" #name)
GLIBC_HAS(malloc, __typeof__(malloc));
GLIBC_HAS(calloc, __typeof__(calloc));
GLIBC_HAS(realloc, __typeof__(realloc));
GLIBC_HAS(memalign, __typeof__(memalign));
GLIBC_HAS(free, __typeof__(free));

static void free_before_start(void *block);

static struct {
    __typeof__(malloc) *malloc;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
    __typeof__(memalign) *memalign;
    __typeof__(aligned_alloc) *aligned_alloc;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(free) *free;
    __typeof__(mmap) *mmap;
    __typeof__(munmap) *munmap;
    __typeof__(mremap) *mremap;
    __typeof__(mprotect) *mprotect;
} next = {.free = free_before_start};

static pk_span loader, allocator;

static enum {
    UNSTARTED,
    RESOLVING, /* dlsym() may allocate, and copes when that fails */
    RESOLVED,
    PROBING,
    STARTED
} stage;

/* ---- Starting ---- */

static bool holds(pk_span span, const void *address)
{
    return (uintptr_t)address - span.start < span.end - span.start;
}

bool is_in_allocator(const void *address)
{
    return holds(allocator, address);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uint64_t start = library->dlpi_addr + segment->p_vaddr;
        pk_span code = {start, start + segment->p_memsz};
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (library->dlpi_addr == getauxval(AT_BASE))
            loader = code;
        if (holds(code, next.malloc) && !holds(code, getauxval))
            allocator = code;
    }
    return 0;
}

static void *find(const char *name, void *otherwise)
{
    return dlsym ? dlsym(RTLD_NEXT, name) : otherwise;
}

static void resolve(void)
{
    stage = RESOLVING;
    next.malloc = find("malloc", glibc_malloc);
    next.calloc = find("calloc", glibc_calloc);
    next.realloc = find("realloc", glibc_realloc);
    next.memalign = find("memalign", glibc_memalign);
    next.aligned_alloc = find("aligned_alloc", glibc_memalign);
    next.posix_memalign = find("posix_memalign", NULL);
    next.free = find("free", glibc_free);
    next.mmap = find("mmap", NULL);
    next.munmap = find("munmap", NULL);
    next.mremap = find("mremap", NULL);
    next.mprotect = find("mprotect", NULL);
    dl_iterate_phdr(note_library, NULL);
    stage = RESOLVED;
}

/* The program's own malloc would come before the hook. */
static bool has_own_allocator(void)
{
    void *(*volatile first_malloc)(size_t) = malloc;
    stage = PROBING;
    void *block = first_malloc(1);
    bool was_bypassed = stage == PROBING;
    stage = STARTED;
    if (was_bypassed)
        free(block);
    return was_bypassed;
}

/* Other libraries allocate before our constructor runs, and the loader even before libc's. */
static bool is_ready(void)
{
    if (stage == UNSTARTED)
        resolve();
    return stage != RESOLVING;
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    if (is_ready() && stage == RESOLVED && environ)
        recorder_start(has_own_allocator());
    errno = saved_errno;
}

static void free_before_start(void *block)
{
    if (is_ready())
        next.free(block);
}

/* It is for after an allocation, by which time the allocator has started too. */
static bool enter(const caller *from)
{
    if (holds(loader, (const void *)from->return_address))
        has_new_code = true;
    return stage == STARTED && recorder_enter();
}

/* ---- The malloc family ---- */

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc has reserved names

/* An allocator may call itself while it starts, and must not be probed then. */
static _Thread_local uint32_t depth;

#define ALLOCATE(from, size, call)                   \
    __extension__({                                  \
        depth++;                                     \
        void *block_ = is_ready() ? (call) : NULL;   \
        if (!--depth && block_)                      \
            note_allocation((from), block_, (size)); \
        block_;                                      \
    })

static void note_allocation(const caller *from, const void *block, size_t size)
{
    if (stage != STARTED)
        start();
    if (enter(from)) {
        record_allocation(from, block, size);
        recorder_leave();
    }
}

void *allocate_for(const caller *from, size_t alignment, size_t size)
{
    return ALLOCATE(from, size, alignment ? next.memalign(alignment, size) : next.malloc(size));
}

void *allocate_quickly(size_t size)
{
    return is_passed_over(size) ? next.malloc(size) : NULL;
}

SLOW_PATH void *malloc_slowly(size_t size)
{
    if (stage != PROBING)
        return allocate_for(&CALLER, 0, size);
    stage = STARTED;
    return NULL;
}

/* The loader allocates after it has mapped a library, and before any code of that runs. */
EXPORTED void *malloc(size_t size)
{
    if (!holds(loader, __builtin_return_address(0)) && is_passed_over(size))
        return next.malloc(size);
    return malloc_slowly(size);
}

SLOW_PATH void *calloc_slowly(size_t count, size_t size)
{
    return ALLOCATE(&CALLER, count * size, next.calloc(count, size));
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return is_passed_over(count * size) ? next.calloc(count, size) : calloc_slowly(count, size);
}

SLOW_PATH void *memalign_slowly(size_t alignment, size_t size)
{
    return ALLOCATE(&CALLER, size, next.memalign(alignment, size));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return is_passed_over(size) ? next.memalign(alignment, size) : memalign_slowly(alignment, size);
}

EXPORTED void *valloc(size_t size)
{
    return memalign_slowly((size_t)getpagesize(), size);
}

EXPORTED void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    return memalign_slowly(page, size + -size % page < size ? size : size + -size % page);
}

SLOW_PATH void *aligned_alloc_slowly(size_t alignment, size_t size)
{
    return ALLOCATE(&CALLER, size, next.aligned_alloc(alignment, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return is_passed_over(size) ? next.aligned_alloc(alignment, size)
                                : aligned_alloc_slowly(alignment, size);
}

static int align(void **block, size_t alignment, size_t size)
{
    if (next.posix_memalign)
        return next.posix_memalign(block, alignment, size);
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    return (*block = next.memalign(alignment, size)) ? 0 : ENOMEM;
}

SLOW_PATH int posix_memalign_slowly(void **block, size_t alignment, size_t size)
{
    int refusal = ENOMEM;
    ALLOCATE(&CALLER, size, (refusal = align(block, alignment, size)) ? NULL : *block);
    return refusal;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    return is_passed_over(size) ? align(block, alignment, size)
                                : posix_memalign_slowly(block, alignment, size);
}

/* With the lock held, no other thread can record the old address before it is known to be free. */
SLOW_PATH void *realloc_slowly(void *old, size_t size)
{
    if (!old || !may_be_sampled(old) || !recorder_enter())
        return ALLOCATE(&CALLER, size, next.realloc(old, size));
    void *block = next.realloc(old, size);
    int failure = errno;
    if (block || !size)
        record_free(old);
    if (block)
        record_allocation(&CALLER, block, size);
    recorder_leave();
    errno = block ? errno : failure;
    return block;
}

EXPORTED void *realloc(void *old, size_t size)
{
    return !may_be_sampled(old) && is_passed_over(size) ? next.realloc(old, size)
                                                        : realloc_slowly(old, size);
}

SLOW_PATH void free_slowly(void *block)
{
    if (block && recorder_enter()) {
        record_free(block);
        recorder_leave();
    }
    next.free(block);
}

void release(void *block)
{
    if (may_be_sampled(block))
        free_slowly(block);
    else
        next.free(block);
}

EXPORTED __attribute__((alias("release"))) void free(void *block);

/* ---- Mappings. The allocator's own hold the blocks that are counted above. ---- */

static pk_span pages(const void *start, size_t size)
{
    return (pk_span){(uintptr_t)start, (uintptr_t)start + size + -size % (size_t)getpagesize()};
}

static bool enter_for_mapping(const caller *from)
{
    return !depth && !is_in_allocator((const void *)from->return_address) && enter(from);
}

/* Ends a call that was made with the lock held. */
static void leave_with_errno(int failure)
{
    recorder_leave();
    errno = failure;
}

EXPORTED void *mmap(void *place, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *start = is_ready() && next.mmap
                      ? next.mmap(place, size, protection, flags, fd, offset)
                      : (void *)syscall(SYS_mmap, place, size, protection, flags, fd, offset);
    bool is_memory = flags & MAP_ANONYMOUS && protection != PROT_NONE;
    if (protection & PROT_EXEC)
        has_new_code = true;
    if (start == MAP_FAILED || !(is_memory || (flags & MAP_FIXED && process.has_regions)) ||
        !enter_for_mapping(&CALLER))
        return start;
    record_mapping(&CALLER, is_memory ? ENTRY_MAPPED : ENTRY_UNMAPPED, pages(start, size),
                   (pk_span){0});
    recorder_leave();
    return start;
}

EXPORTED __attribute__((alias("mmap"))) void *mmap64(void *place, size_t size, int protection,
                                                     int flags, int fd, off64_t offset);

EXPORTED int munmap(void *start, size_t size)
{
    bool is_recorded = process.has_regions && enter_for_mapping(&CALLER);
    int result = is_ready() && next.munmap ? next.munmap(start, size)
                                           : (int)syscall(SYS_munmap, start, size);
    int failure = errno;
    if (is_recorded && result == 0)
        record_mapping(&CALLER, ENTRY_UNMAPPED, pages(start, size), (pk_span){0});
    if (is_recorded)
        leave_with_errno(failure);
    return result;
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *place = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    bool is_recorded = process.has_regions && enter_for_mapping(&CALLER);
    void *start = is_ready() && next.mremap
                      ? next.mremap(old, old_size, size, flags, place)
                      : (void *)syscall(SYS_mremap, old, old_size, size, flags, place);
    int failure = errno;
    if (is_recorded && start != MAP_FAILED)
        record_mapping(&CALLER, ENTRY_REMAPPED, pages(start, size), pages(old, old_size));
    if (is_recorded)
        leave_with_errno(failure);
    return start;
}

/* A JIT compiler makes its code executable with this. */
EXPORTED int mprotect(void *start, size_t size, int protection)
{
    int result = is_ready() && next.mprotect ? next.mprotect(start, size, protection)
                                             : (int)syscall(SYS_mprotect, start, size, protection);
    if (protection & PROT_EXEC)
        has_new_code = true;
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
