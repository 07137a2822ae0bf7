/* Collector `folded`: lines of the form "outermost;...;leaf WEIGHT". */
#include "base/text.h"
#include "import/amounts.h"
#include "import/collector.h"

#define SIZE_LIMIT (UINT64_C(1) << 30)
#define QUOTED_BYTES 40
/* The host gives up on a pipe after 4096 bytes, so a longer line is judged by its start. */
#define LONG_LINE 2048

typedef struct span {
    const char *start;
    const char *end;
} span;

typedef struct parser {
    pk_import *import;
    pk_pool names; /* numbered as the frames are */
} parser;

static size_t length_of(span text)
{
    return (size_t)(text.end - text.start);
}

static bool has_byte(span text, char byte)
{
    return memchr(text.start, byte, length_of(text)) != NULL;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static span trimmed(span text)
{
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Takes the next line off `text`. A NUL ends it early, and is then what `end` points to. */
static span take_line(span *text)
{
    /* Files that were joined with cat may each bring a byte order mark. */
    text->start += pk_mark_length(text->start);
    span line = {text->start, text->start + strcspn(text->start, "\r\n")};
    text->start =
        PK_MIN(line.end + (line.end[0] == '\r' && line.end[1] == '\n' ? 2 : 1), text->end);
    return line;
}

static bool says_nothing(span line)
{
    return !length_of(line) ||
           (*line.start == '#' && (length_of(line) == 1 || is_blank(line.start[1])));
}

static span take_last_word(span *line)
{
    span word = {line->end, line->end};
    while (word.start > line->start && !is_blank(word.start[-1]))
        word.start--;
    *line = trimmed((span){line->start, word.start});
    return word;
}

static bool parse_number(span word, long double *number)
{
    if (!length_of(word) || strspn(word.start, "0123456789.eE+-") < length_of(word))
        return false;
    char *end;
    *number = strtold(word.start, &end);
    return end == word.end;
}

/* ---- Recognition ---- */

static bool is_binary(span text)
{
    for (const char *next = text.start; next < text.end; next++)
        if ((unsigned char)*next < ' ' && !(*next && strchr("\t\r\n\033", *next)))
            return true;
    return false;
}

/* Frames such as [unknown] and {main} begin in the same way, but have no quote after that. */
static bool is_json(span text)
{
    const char *first = text.start + strspn(text.start, " \t\r\n");
    return *first && strchr("[{", *first) && first[strspn(first, "[{ \t\r\n")] == '"';
}

static bool recognizes(pk_cursor head)
{
    span text = {(const char *)head.next, (const char *)head.end};
    if (is_binary((span){text.start, text.start + PK_MIN(length_of(text), LONG_LINE)}) ||
        is_json(text))
        return false;
    uint32_t good = 0;
    uint32_t bad = 0;
    bool has_callers = false;
    while (text.start < text.end) {
        span whole = take_line(&text);
        span line = trimmed(whole);
        if (says_nothing(line))
            continue;
        bool may_go_on = whole.end == text.end;
        bool has_semicolon = has_byte(line, ';');
        span word = take_last_word(&line);
        long double number;
        /* YAML has a colon before its numbers, and `perf script` indents its lines. */
        bool is_lone_frame = length_of(line) && line.end[-1] != ':' && !is_blank(*whole.start) &&
                             parse_number(word, &number);
        /* A weight that only begins as a number is worth an error with its line. */
        bool is_stack =
            has_semicolon &&
            ((has_byte(line, ';') && line.end[-1] != ':' && strspn(word.start, "0123456789.+-")) ||
             (may_go_on && length_of(whole) >= LONG_LINE));
        has_callers |= is_stack;
        good += is_stack || is_lone_frame;
        bad += !is_stack && !is_lone_frame && !may_go_on;
    }
    return has_callers ? good >= bad : good && !bad;
}

/* ---- Reading ---- */

/* flamegraph.pl's marks stay in the names, so that the stacks can be written as they came. */
static uint32_t frame_named(parser *self, span name)
{
    uint32_t frame = pk_pool_number(&self->names, name.start, length_of(name));
    if (frame < self->import->frames.count)
        return frame;
    const char *text = pk_pool_text(&self->names, frame);
    return pk_import_add_symbol(self->import, pk_ends_with(text, "_[k]") ? "[kernel]" : "[folded]",
                                (pk_symbol){.name = text},
                                pk_ends_with(text, "_[j]") ? PK_FRAME_JIT : 0);
}

static uint32_t stack_of(parser *self, span frames)
{
    uint32_t stack = PK_IMPORT_ROOT;
    while (frames.start < frames.end && !self->import->error) {
        const char *separator = memchr(frames.start, ';', length_of(frames));
        span name = {frames.start, separator ? separator : frames.end};
        if (length_of(name))
            stack = pk_import_call(self->import, stack, frame_named(self, name));
        frames.start = name.end + 1;
    }
    return stack;
}

/* Returns whether another number stands before the weight, as on the line of a diff. */
static bool parse_line(parser *self, span line)
{
    span word = take_last_word(&line);
    long double weight;
    if (!parse_number(word, &weight)) {
        pk_import_fail(self->import,
                       "it ends in '%.*s', which is no weight; write each line as "
                       "`outer;inner 12` or `outer;inner 1.5`, or begin it with `# `",
                       (int)PK_MIN(length_of(word), QUOTED_BYTES),
                       word.end - PK_MIN(length_of(word), QUOTED_BYTES));
        return false;
    }
    uint32_t stack = self->import->amounts_only ? PK_IMPORT_ROOT : stack_of(self, line);
    pk_import_add_amount(self->import, (pk_import_sample){.stack = stack}, weight);
    return length_of(line) && word.start[-1] == ' ' &&
           parse_number(take_last_word(&line), &weight) && length_of(line);
}

static void parse(pk_import *import, pk_cursor content)
{
    parser self = {.import = import};
    span text = {(const char *)content.next, (const char *)content.end};
    uint64_t with_one_weight = 0;
    uint64_t with_two_weights = 0;
    pk_import_add_event(import, "samples", "count", 0);
    pk_import_set_place(import, "line");
    while (text.start < text.end && !import->error) {
        import->position++;
        span line = take_line(&text);
        if (line.end < text.end && !*line.end)
            pk_import_fail(import, "it has a NUL byte, so it is damaged or not UTF-8 text");
        else if (!says_nothing(trimmed(line)))
            ++*(parse_line(&self, trimmed(line)) ? &with_two_weights : &with_one_weight);
    }
    pk_pool_clear(&self.names);
    pk_import_leave_place(import);
    if (with_two_weights && !with_one_weight)
        pk_import_fail(import,
                       "every line has two weights, as in a difference of two profiles; give both "
                       "of them to `profkit diff`. If the names end in numbers, put a tab before "
                       "the weights");
}

static const pk_import_format FORMAT = {.size_limit = SIZE_LIMIT,
                                        .is_text = true,
                                        .has_amounts = true,
                                        .recognizes = recognizes,
                                        .parse = parse};

PK_IMPORT_PLUGIN(FORMAT, "folded", "folded stacks",
                 "Folded stacks, as flame graph tools take them");
