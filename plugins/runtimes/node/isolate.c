#include "isolate.h"

#include "base/sort.h"

#include <ctype.h>
#include <fnmatch.h>

#define CREATION "code-creation,"

enum {
    LABEL_LIMIT = 4096,
    CODE_ALIGNMENT = 64,
    /* V8 numbers its kinds of code differently in each version, but builtins come before this. */
    FIRST_FUNCTION_KIND = 5
};

/* ---- Fields: each of these moves `text` past what it has read ---- */

static bool skip(const char **text, const char *prefix)
{
    bool is_there = pk_starts_with(*text, prefix);
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

static void skip_field(const char **text)
{
    *text += strcspn(*text, ",");
    skip(text, ",");
}

/* Decimal, or hexadecimal after 0x. The letters that V8 puts between numbers are capitals. */
static uint64_t read_number(const char **text)
{
    uint64_t number = 0;
    uint64_t base = skip(text, "0x") ? 16 : 10;
    for (;; ++*text) {
        if (**text >= '0' && **text <= '9')
            number = number * base + (uint64_t)(**text - '0');
        else if (base == 16 && **text >= 'a' && **text <= 'f')
            number = number * base + (uint64_t)(**text - 'a' + 10);
        else
            return number;
    }
}

static uint64_t read_field(const char **text)
{
    uint64_t number = read_number(text);
    skip_field(text);
    return number;
}

/* The UTF-16 unit of \n, \\, \xHH or \uHHHH. */
static uint32_t read_escape(const char **text)
{
    ++*text;
    if (skip(text, "n"))
        return '\n';
    size_t length = skip(text, "x") ? 2 : skip(text, "u") ? 4 : 0;
    if (!length) {
        skip(text, "\\");
        return '\\';
    }
    char digits[5] = {0};
    for (size_t i = 0; i < length && isxdigit((uint8_t)(*text)[0]); i++)
        digits[i] = *(*text)++;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t read_escaped_character(const char **text)
{
    uint32_t unit = read_escape(text);
    if (unit >> 10 == 0xd800 >> 10 && pk_starts_with(*text, "\\ud"))
        return 0x10000 + ((unit & 0x3ff) << 10) + (read_escape(text) & 0x3ff);
    return unit;
}

static void add_utf8(pk_scratch *text, uint32_t character)
{
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    pk_push(text, (char)(LEADS[following] | character >> 6 * following));
    while (following--)
        pk_push(text, (char)(0x80 | (character >> 6 * following & 0x3f)));
}

/* The text up to `end` without its escapes, in `scratch`. */
static const char *unescape(const char *text, const char *end, pk_scratch *scratch)
{
    scratch->count = 0;
    while (text < end && scratch->count < LABEL_LIMIT) {
        if (*text == '\\')
            add_utf8(scratch, read_escaped_character(&text));
        else
            pk_push(scratch, *text++);
    }
    pk_push(scratch, '\0');
    return scratch->rows;
}

static const char *keep_text(isolate *self, const char *text)
{
    return pk_arena_text(&self->code->arena, text, strlen(text));
}

/* ---- Scripts ---- */

static void read_script(isolate *self, const char *text)
{
    uint64_t id = read_field(&text);
    script *added = pk_arena_allocate(&self->code->arena, sizeof *added);
    added->name = keep_text(self, unescape(text, strchrnul(text, ','), &self->scratch));
    skip_field(&text);
    PK_AUTO_VECTOR pk_numbers starts = {0};
    uint64_t offset = 0;
    for (const char *escape; (escape = strchr(text, '\\'));) {
        offset += (uint64_t)(escape - text) + 1;
        text = escape;
        if (read_escape(&text) == '\n')
            pk_push(&starts, offset);
    }
    if ((added->line_count = starts.count))
        added->line_starts =
            pk_arena_copy(&self->code->arena, starts.rows, starts.count * sizeof *starts.rows);
    pk_table_put(&self->scripts, &id, NULL)->script = added;
}

/* ---- Code ---- */

static bool is_plumbing(const char *builtin)
{
    static const char *const PATTERNS[] = {
        "Interpreter*", "*Baseline*",        "*Trampoline*", "Call_*",      "CallFunction*",
        "CallBound*",   "Call*Varargs",      "CallWith*",    "CallApi*",    "Construct*",
        "JS*Entry",     "JS*ConstructStub*", "CEntry_*",     "AdaptorWith*"};
    for (size_t i = 0; i < PK_COUNT_OF(PATTERNS); i++)
        if (fnmatch(PATTERNS[i], builtin, 0) == 0)
            return true;
    return false;
}

void isolate_flush(isolate *self)
{
    if (self->plumbing_end)
        self->process->mark_code(self->process, self->plumbing_start, self->plumbing_end,
                                 PK_CODE_OWN);
    self->plumbing_end = 0;
}

static js_function *create_function(isolate *self, const char *label)
{
    js_function *created = pk_arena_allocate(&self->code->arena, sizeof *created);
    created->label = keep_text(self, label);
    return created;
}

static void add_code(isolate *self, code_range range, uint32_t kind, js_function *owner)
{
    js_code *added = code_map_add(self->code, range.start, range.end);
    added->kind = kind;
    added->function = owner;
}

static void add_builtin(isolate *self, code_range range, const char *name, bool is_handler)
{
    /* Each isolate lists them again. */
    const code_range *known = code_map_find(self->code, range.start);
    if (known && known->start == range.start && known->code->kind <= CODE_BUILTIN)
        return;
    if (!is_handler && !is_plumbing(name)) {
        isolate_flush(self);
        add_code(self, range, CODE_BUILTIN, create_function(self, name));
        return;
    }
    if (range.start - self->plumbing_end > CODE_ALIGNMENT)
        isolate_flush(self);
    self->plumbing_start = self->plumbing_end ? self->plumbing_start : range.start;
    self->plumbing_end = range.end;
    add_code(self, range, CODE_PLUMBING, NULL);
}

/* False if `label` has not its last two fields. It may hold commas, so they are found from the end.
 */
static bool add_function(isolate *self, code_range range, uint64_t kind, const char *label)
{
    const char *tier = strrchr(label, ',');
    const char *end = tier ? memrchr(label, ',', (size_t)(tier - label)) : NULL;
    if (!end || !pk_starts_with(end, ",0x"))
        return false;
    uint64_t address = read_number(&(const char *){end + 1});
    label = unescape(label, end, &self->scratch);
    js_function **owner = &pk_table_put(&self->functions, &address, NULL)->function;
    if (!*owner || strcmp((*owner)->label, label) != 0)
        *owner = create_function(self, label);
    /* Bytecode is logged too, but it is data to the CPU. */
    if (strcmp(tier, ",~") != 0)
        add_code(self, range, strcmp(tier, ",^") == 0 ? CODE_BASELINE : CODE_COMPILED, *owner);
    else if (kind < FIRST_FUNCTION_KIND)
        add_code(self, range, CODE_INTERPRETED, *owner);
    return true;
}

/* False if the line is unfinished. */
static bool read_creation(isolate *self, const char *text)
{
    const char *tag = text;
    skip_field(&text);
    uint64_t kind = read_field(&text);
    skip_field(&text); /* the time */
    code_range range = {.start = read_field(&text)};
    range.end = range.start + read_field(&text);
    if (range.end <= range.start || pk_starts_with(tag, "Callback,"))
        return true;
    bool is_handler = pk_starts_with(tag, "BytecodeHandler,");
    if (is_handler || pk_starts_with(tag, "Builtin,") || pk_starts_with(tag, "Stub,"))
        add_builtin(self, range, unescape(text, strchr(text, '\0'), &self->scratch), is_handler);
    else if (pk_starts_with(tag, "RegExp,"))
        add_code(self, range, CODE_REGEXP,
                 create_function(self, unescape(text, strchr(text, '\0'), &self->scratch)));
    else
        return add_function(self, range, kind, text);
    return true;
}

uint64_t isolate_time_of(const char *line)
{
    if (!skip(&line, CREATION))
        return 0;
    skip_field(&line);
    skip_field(&line);
    return read_number(&line);
}

/* ---- Positions ---- */

static position read_position(const char **text)
{
    skip(text, "O");
    /* A call that has no place in the source is at -1. */
    bool is_known = !skip(text, "-");
    uint32_t offset = (uint32_t)read_number(text);
    return (position){is_known ? offset : PK_NONE,
                      skip(text, "I") ? (uint32_t)read_number(text) : PK_NONE};
}

static js_function *function_at(const isolate *self, uint64_t address)
{
    __auto_type row = pk_table_find(&self->functions, &address);
    return row ? row->function : NULL;
}

static void read_inlinings(const isolate *self, js_code *compiled, const char *text)
{
    const char *list = text;
    skip_field(&list);
    PK_AUTO_VECTOR PK_VECTOR(const js_function *) functions = {0};
    while (skip(&list, "S"))
        pk_push(&functions, function_at(self, read_number(&list)));
    while (skip(&text, "F")) {
        /* Without a number, the function was inlined into itself. */
        const js_function *inlined = compiled->function;
        if (*text != 'O') {
            uint64_t index = read_number(&text);
            inlined = index < functions.count ? functions.rows[index] : NULL;
        }
        pk_push(&compiled->inlinings, (inlining){inlined, read_position(&text)});
    }
}

static void read_source_info(isolate *self, const char *text)
{
    uint64_t start = read_field(&text);
    uint64_t id = read_field(&text);
    const code_range *range = code_map_find(self->code, start);
    if (!range || range->start != start || range->code->kind < CODE_INTERPRETED)
        return;
    js_code *compiled = range->code;
    __auto_type source = pk_table_find(&self->scripts, &id);
    compiled->function->script = source ? source->script : NULL;
    compiled->function->start = (uint32_t)read_field(&text);
    skip_field(&text); /* where the function ends */
    compiled->stretches.count = compiled->inlinings.count = 0;
    while (skip(&text, "C")) {
        uint64_t offset = read_number(&text);
        pk_push(&compiled->stretches, (stretch){offset, read_position(&text), PK_NONE});
    }
    pk_sort_by_number(&compiled->stretches, start, NULL);
    skip_field(&text);
    read_inlinings(self, compiled, text);
}

/* ---- Lines ---- */

static void read_move(isolate *self, const char *text)
{
    js_function *moved = function_at(self, read_field(&text));
    uint64_t address = read_field(&text);
    if (moved)
        pk_table_put(&self->functions, &address, NULL)->function = moved;
}

void isolate_read(isolate *self, const char *line)
{
    pk_scratch *unfinished = &self->unfinished;
    if (skip(&line, CREATION)) {
        unfinished->count = 0;
        if (!read_creation(self, line))
            pk_text_append(unfinished, "%.*s", LABEL_LIMIT, line);
    } else if (skip(&line, "code-source-info,")) {
        read_source_info(self, line);
    } else if (skip(&line, "script-source,")) {
        read_script(self, line);
    } else if (skip(&line, "sfi-move,")) {
        read_move(self, line);
    } else if (unfinished->count && unfinished->count < LABEL_LIMIT) {
        if (read_creation(self, pk_text_append(unfinished, "\n%.*s", LABEL_LIMIT, line)))
            unfinished->count = 0;
    }
}

void isolate_clear(isolate *self)
{
    pk_table_clear(&self->functions);
    pk_table_clear(&self->scripts);
    pk_vector_clear(&self->unfinished);
    pk_vector_clear(&self->scratch);
}
