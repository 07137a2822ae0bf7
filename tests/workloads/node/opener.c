/* A preload whose fopen() goes straight to glibc, past any later preload. */
#include <stdio.h>

FILE *glibc_fopen(const char *path, const char *mode) __asm__("_IO_fopen");
FILE *open_small(const char *path, const char *mode) __asm__("fopen");
FILE *open_large(const char *path, const char *mode) __asm__("fopen64");

FILE *open_small(const char *path, const char *mode)
{
    return glibc_fopen(path, mode);
}

FILE *open_large(const char *path, const char *mode)
{
    return glibc_fopen(path, mode);
}
