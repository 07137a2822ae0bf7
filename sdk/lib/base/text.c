#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <profkit/name.h>
#include <pthread.h>
#include <stdarg.h>
#include <wchar.h>
#include <wctype.h>

enum {
    LAST_CODE_POINT = 0x10ffff,
    LONGEST_COMPARED_NAME = 64
};

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

struct character {
    size_t size; /* 1 for a byte that starts no character */
    bool valid;
    int width; /* -1 unless it is safe to print */
};

static struct character decode(const char *text)
{
    unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return (struct character){1, true, first >= ' ' && first != 0x7f ? 1 : -1};

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    wchar_t code;
    mbstate_t state = {0};
    int saved = errno; /* it may be that of a failed write, which is only looked at later */
    size_t size = mbrtowc(&code, text, strnlen(text, 4), &state);
    errno = saved;
    struct character character = {1, false, -1};
    if (size <= 4 && code <= LAST_CODE_POINT)
        character = (struct character){size, true, pk_plain_character(text) ? wcwidth(code) : -1};
    uselocale(previous);
    return character;
}

static const char *escape(const char *text, bool printable, pk_scratch *scratch)
{
    const char *unwritten = text;
    for (const char *next = text; *next;) {
        struct character character = decode(next);
        if (printable ? character.width >= 0 : character.valid) {
            next += character.size;
            continue;
        }
        if (unwritten == text)
            scratch->count = 0;
        pk_append(scratch, unwritten, (size_t)(next - unwritten));
        for (size_t i = 0; i < character.size; i++)
            pk_text_append(scratch, "\\x%02x", (unsigned char)*next++);
        unwritten = next;
    }
    return unwritten == text ? text : pk_text_append(scratch, "%s", unwritten);
}

const char *pk_text_utf8(const char *text, pk_scratch *scratch)
{
    return escape(text, false, scratch);
}

const char *pk_text_printable(const char *text, pk_scratch *scratch)
{
    return escape(text, true, scratch);
}

static size_t measure(const char *text, size_t columns, size_t *width)
{
    const char *next = text;
    for (*width = 0; *next;) {
        struct character character = decode(next);
        size_t wider = *width + (size_t)PK_MAX(character.width, 0);
        if (wider > columns)
            break;
        *width = wider;
        next += character.size;
    }
    return (size_t)(next - text);
}

size_t pk_text_width(const char *text)
{
    size_t width;
    measure(text, SIZE_MAX, &width);
    return width;
}

size_t pk_text_fitting(const char *text, size_t columns)
{
    size_t width;
    return measure(text, columns, &width);
}

const char *pk_text_append(pk_scratch *scratch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PK_AUTO_FREE char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        pk_out_of_memory();
    pk_append(scratch, text, (size_t)length + 1);
    scratch->count--;
    return scratch->rows;
}

/* Edit distance, in which swapping two neighbours is one edit and case does not count. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_COMPARED_NAME + 1][LONGEST_COMPARED_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t skipped = PK_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = PK_MIN(skipped, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = PK_MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void pk_nearest_offer(pk_nearest *nearest, const char *candidate)
{
    size_t wanted_length = strlen(nearest->wanted);
    size_t length = strlen(candidate);
    if (wanted_length > LONGEST_COMPARED_NAME || length > LONGEST_COMPARED_NAME)
        return;
    size_t edits = distance(nearest->wanted, wanted_length, candidate, length);
    bool abbreviated = PK_MIN(length, wanted_length) >= 3 &&
                       (strstr(candidate, nearest->wanted) || strstr(nearest->wanted, candidate));
    if (!abbreviated && edits > PK_MAX(wanted_length, length) * 2 / 5 + (length < 3))
        return;
    if (!nearest->best || edits < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = edits;
    }
}

pk_short_text pk_grouped(uint64_t number)
{
    char digits[24];
    int left = snprintf(digits, sizeof digits, "%" PRIu64, number);
    pk_short_text result = {0};
    char *next = result.text;
    for (const char *digit = digits; *digit; digit++) {
        *next++ = *digit;
        if (--left && left % 3 == 0)
            *next++ = ',';
    }
    return result;
}

pk_short_text pk_duration(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; unit + 1 < PK_COUNT_OF(units) && (nanoseconds >= 1000 || nanoseconds <= -1000); unit++)
        nanoseconds /= 1000;
    pk_short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit ? 2 : 0, nanoseconds, units[unit]);
    return result;
}

pk_short_text pk_byte_size(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; unit + 1 < PK_COUNT_OF(units) && size >= 1024; unit++)
        size /= 1024;
    pk_short_text result;
    bool whole = size == (double)(uint64_t)size;
    snprintf(result.text, sizeof result.text, "%.*f %s", whole ? 0 : 1, size, units[unit]);
    return result;
}

pk_short_text pk_utc_text(time_t time)
{
    pk_short_text result = {0};
    struct tm parts;
    if (gmtime_r(&time, &parts))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

pk_short_text pk_hex(const uint8_t *bytes, size_t size)
{
    pk_short_text result = {0};
    for (size_t i = 0; i < size && 2 * i + 2 < sizeof result.text; i++)
        snprintf(result.text + 2 * i, 3, "%02x", bytes[i]);
    return result;
}

int pk_text_decimals(double scale)
{
    for (int decimals = 1; decimals <= 18; decimals++) {
        scale *= 10;
        if (scale > 1 - 1e-9 && scale < 1 + 1e-9)
            return decimals;
    }
    return 0;
}
