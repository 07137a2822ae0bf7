#include "v8/names.h"

#include "base/text.h"

#include <ctype.h>

char *pk_v8_file(const char *url)
{
    if (!pk_starts_with(url, "file:///"))
        return pk_strdup(url);
    char *path = pk_strdup(url + strlen("file://"));
    char *out = path;
    for (const char *in = path; *in; in++) {
        bool is_escape = *in == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2]);
        long byte = is_escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : 0;
        *out++ = byte ? (char)byte : *in;
        in += byte ? 2 : 0;
    }
    *out = '\0';
    return path;
}

char *pk_v8_anonymous(const char *file, uint32_t line)
{
    return *file && line ? pk_format("(anonymous %s:%u)", pk_base_name(file), line)
                         : pk_strdup("(anonymous)");
}
