#include "names.h"

#include "base/text.h"
#include "layout.h"

#define TEXT_LIMIT 4096       /* bytes */
#define FUNCTION_LIMIT 100000 /* a program can make new ones for ever */

/* PHP's hash function, DJBX33A. It adds signed characters on x86 and unsigned ones on Arm. */
static uint64_t hash_text(const char *text, uint64_t length)
{
    uint64_t hash = 5381;
    for (uint64_t i = 0; i < length; i++)
        hash = hash * 33 + (uint64_t)text[i];
    return hash | UINT64_C(1) << 63;
}

/* PHP never hashes a few strings, such as the file name of eval(). Their address must do. */
static uint64_t identify(const pk_piece *string)
{
    uint64_t hash = pk_piece_number(string, STRING_HASH, 8);
    if (hash || !string)
        return hash;
    return string->address ^ pk_piece_number(string, STRING_LENGTH, 8) << 48;
}

/* False if the string has changed since the sample. No string is an empty text. */
static bool read_text(const pk_process *process, const pk_piece *string, char text[TEXT_LIMIT])
{
    uint64_t length = pk_piece_number(string, STRING_LENGTH, 8);
    uint64_t hash = pk_piece_number(string, STRING_HASH, 8);
    text[0] = '\0';
    if (!string)
        return true;
    if (length == 0 || length >= TEXT_LIMIT ||
        process->read(process, string->address + STRING_TEXT, text, length + 1) != length + 1 ||
        text[length] != '\0')
        return false;
    return hash ? hash == hash_text(text, length) : strlen(text) == length;
}

static char *qualify(const char *class, const char *name, const char *file, uint32_t first_line)
{
    if (!*name)
        return pk_strdup("{main}");
    /* Before PHP 8.4 all closures have one name. Since then, it says where they are. */
    if (pk_ends_with(name, "{closure}"))
        return pk_format("{closure:%s:%u}", pk_base_name(file), first_line);
    if (!*class || name[0] == '{')
        return pk_strdup(name);
    return pk_format("%s::%s", class, name);
}

static struct function *find_function(struct names *names, const pk_process *process,
                                      const struct call *call)
{
    struct function_key key = {.first_line = call->first_line};
    for (int i = 0; i < STRING_COUNT; i++)
        key.hashes[i] = identify(call->strings[i]);
    struct function *function = pk_table_find(&names->functions, &key);
    if (function)
        return function;

    char texts[STRING_COUNT][TEXT_LIMIT];
    for (int i = 0; i < STRING_COUNT; i++)
        if (!read_text(process, call->strings[i], texts[i]))
            return NULL;
    const char *file = texts[SOURCE_FILE];
    PK_AUTO_FREE char *name = qualify(texts[CLASS], texts[NAME], file, call->first_line);

    if (names->functions.count == FUNCTION_LIMIT)
        names_clear(names);
    function = pk_table_put(&names->functions, &key, NULL);
    function->name = pk_arena_text(&names->texts, name, strlen(name));
    function->file = *file ? pk_arena_text(&names->texts, file, strlen(file)) : NULL;
    function->frame = PK_NONE;
    return function;
}

uint32_t names_frame(struct names *names, const pk_process *process, const struct call *call)
{
    struct function *function = find_function(names, process, call);
    if (!function)
        return PK_NONE;
    if (function->frame == PK_NONE || function->line != call->line) {
        pk_symbol symbol = {.name = function->name,
                            .file = function->file,
                            .line = call->line,
                            .start_line = call->first_line};
        function->line = call->line;
        function->frame =
            process->frame(process, PK_FRAME_INTERPRETED, (pk_array){&symbol, 1, sizeof symbol});
    }
    return function->frame;
}

void names_clear(struct names *names)
{
    pk_table_clear(&names->functions);
    pk_arena_clear(&names->texts);
}
