#include "page.h"

#include <resolv.h>

__asm__(".pushsection .rodata\n"
        "bundled_page:\n"
        ".incbin \"" PAGE_FILE "\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char bundled_page[];

#define PROFILE_TAG "<script id=\"profile\" type=\"application/octet-stream\">"

/* Mail servers may break a line of 1000 characters or more. */
#define BYTES_PER_LINE 720

/* In base 64 nothing that a profile holds can be taken for markup. */
static void write_base64(FILE *stream, const pk_bytes *bytes)
{
    for (size_t at = 0; at < bytes->count; at += BYTES_PER_LINE) {
        char line[2 * BYTES_PER_LINE];
        b64_ntop(bytes->rows + at, PK_MIN(bytes->count - at, BYTES_PER_LINE), line, sizeof line);
        fprintf(stream, "\n%s", line);
    }
}

void page_write(FILE *stream, const pk_bytes *profile)
{
    const char *rest = strstr(bundled_page, PROFILE_TAG) + strlen(PROFILE_TAG);
    fwrite(bundled_page, 1, (size_t)(rest - bundled_page), stream);
    write_base64(stream, profile);
    fputs(rest, stream);
}
