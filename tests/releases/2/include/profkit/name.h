/* Names from a profiled program are arbitrary bytes. These helpers write them harmlessly. */
#ifndef PROFKIT_NAME_H
#define PROFKIT_NAME_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/*
 * The bytes of the character at `text`, if it is valid UTF-8 that can neither steer a terminal,
 * break a line nor reorder text. Otherwise 0, as at the end.
 */
static inline size_t pk_plain_character(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0xc2 || *bytes > 0xf4)
        return *bytes >= ' ' && *bytes <= '~';
    size_t size = *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    uint32_t code = *bytes & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    uint32_t least = size == 2 ? 0xa0 : size == 3 ? 0x800 : 0x10000;
    if (code < least || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    if (code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
        (code >= 0x2066 && code <= 0x2069))
        return 0;
    return size;
}

/*
 * Writes a name, with \xNN for each byte that is in no plain character, or is in `special`: the
 * ASCII characters that have a meaning in your format.
 */
static inline void pk_write_name(FILE *file, const char *name, const char *special)
{
    while (*name) {
        size_t length = 0;
        for (size_t size, most = strcspn(name, special);
             length < most && (size = pk_plain_character(name + length));)
            length += size;
        fwrite(name, 1, length, file);
        name += length;
        if (*name)
            fprintf(file, "\\x%02x", (unsigned char)*name++);
    }
}

/* Writes a JSON string, quotes included, whose value is what pk_write_name() makes of the name. */
static inline void pk_write_json_name(FILE *file, const char *name)
{
    putc('"', file);
    for (size_t size; *name; name += size ? size : 1) {
        size = pk_plain_character(name);
        if (size)
            fprintf(file, "%s%.*s", strchr("\"\\", *name) ? "\\" : "", (int)size, name);
        else
            fprintf(file, "\\\\x%02x", (unsigned char)*name);
    }
    putc('"', file);
}

#endif
