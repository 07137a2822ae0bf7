/* Reads a process's memory with a system call, so that a bad address does no harm. */
#ifndef PLUGINS_COMMON_SAMPLER_MEMORY_H
#define PLUGINS_COMMON_SAMPLER_MEMORY_H

#include <stdint.h>
#include <sys/uio.h>

/* The bytes that could be read, which end at the first hole. If it fails, 0 with errno set. */
static inline size_t pk_read_memory(int32_t tid, uint64_t address, void *into, size_t size)
{
    ssize_t got = process_vm_readv(tid, &(struct iovec){into, size}, 1,
                                   &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

#endif
