#include "frames.h"

#include "base/sort.h"
#include "base/text.h"
#include "leaf.h"
#include "v8/names.h"

enum {
    INLINING_LIMIT = 64,
    SHOWN_PATTERN = 200
};

/* The symbols of one frame, innermost first. */
typedef struct chain {
    PK_VECTOR(pk_symbol) symbols;
    PK_VECTOR(char *) texts;
} chain;

static void clear_chain(chain *self)
{
    PK_EACH (text, &self->texts)
        free(*text);
    pk_vector_clear(&self->texts);
    pk_vector_clear(&self->symbols);
}

static char *own(chain *self, char *text)
{
    return *pk_push(&self->texts, text);
}

/* Takes ":NUMBER" off the end of `text`. False if it is not there. */
static bool cut_number(char *text, uint32_t *number)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return false;
    *number = (uint32_t)strtoul(colon + 1, NULL, 10);
    *colon = '\0';
    return true;
}

/* The space between the function's name and its script's. Either may hold spaces too. */
static char *end_of_name(char *label, const script *source)
{
    size_t length = strlen(label);
    size_t tail = source ? strlen(source->name) + 1 : SIZE_MAX;
    if (tail <= length && label[length - tail] == ' ' && pk_ends_with(label, source->name))
        return label + length - tail;
    return strstr(label, " /") ?: strrchr(label, ' ');
}

static uint32_t lines_before(const script *source, uint32_t offset)
{
    return pk_count_up_to_(source->line_starts, source->line_count, sizeof(uint64_t), 0, offset);
}

/* `offset` is where it is running, or PK_NONE. */
static void add_function(chain *self, const js_function *running, uint32_t offset)
{
    char *label = own(self, pk_strdup(running->label));
    pk_symbol *symbol = pk_push(&self->symbols, (pk_symbol){.name = running->label});
    uint32_t column, line;
    char *space;
    if (!cut_number(label, &column) || !cut_number(label, &line) ||
        !(space = end_of_name(label, running->script)))
        return;
    *space = '\0';
    symbol->file = own(self, pk_v8_file(space + 1));
    symbol->name = *label ? label : own(self, pk_v8_anonymous(symbol->file, line));
    symbol->line = symbol->start_line = *symbol->file ? line : 0;
    /* It counts from the function, because a script need not begin at line 1. */
    if (symbol->line && running->script && offset != PK_NONE && offset >= running->start)
        symbol->line +=
            lines_before(running->script, offset) - lines_before(running->script, running->start);
}

static void add_functions(chain *self, const js_code *compiled, position at)
{
    for (uint32_t depth = 0; at.inlining < compiled->inlinings.count && depth < INLINING_LIMIT;
         depth++) {
        const inlining *inlined = &compiled->inlinings.rows[at.inlining];
        if (inlined->function)
            add_function(self, inlined->function, at.offset);
        at = inlined->call;
    }
    add_function(self, compiled->function, at.inlining == PK_NONE ? at.offset : PK_NONE);
}

static uint32_t make_frame(const pk_process *process, const js_code *found, position at)
{
    PK_AUTO(clear_chain) chain frame = {0};
    const char *label = found->function->label;
    if (found->kind == CODE_REGEXP)
        label = own(&frame, pk_format("RegExp /%.*s/", SHOWN_PATTERN, label));
    if (found->kind < CODE_INTERPRETED)
        pk_push(&frame.symbols, (pk_symbol){.name = label});
    else
        add_functions(&frame, found, at);
    uint32_t flags = found->kind == CODE_BUILTIN       ? 0
                     : found->kind == CODE_INTERPRETED ? PK_FRAME_INTERPRETED
                                                       : PK_FRAME_JIT;
    return process->frame(process, flags, PK_ARRAY_OF(&frame.symbols));
}

static uint32_t frame_at(const pk_process *process, js_code *found, uint64_t offset)
{
    uint32_t past = pk_count_up_to(&found->stretches, start, offset);
    stretch *within = past ? &found->stretches.rows[past - 1] : NULL;
    uint32_t *frame = within ? &within->frame : &found->frame;
    if (*frame == PK_NONE)
        *frame =
            make_frame(process, found, within ? within->position : (position){PK_NONE, PK_NONE});
    return *frame;
}

static void add_frame(const pk_process *process, const code_map *map, const pk_runtime_walk *walk,
                      uint64_t address, uint32_t index)
{
    const code_range *range = code_map_find(map, address);
    if (range && range->code->kind != CODE_PLUMBING)
        walk->add(walk, frame_at(process, range->code, address - range->start), PK_TIE_INDEX,
                  index);
}

void add_frames(const pk_process *process, const code_map *map, const pk_runtime_walk *walk,
                const pk_numbers *addresses)
{
    skipped_caller skipped = find_skipped_caller(process, map, walk, addresses);
    for (uint32_t i = 0; i < addresses->count; i++) {
        add_frame(process, map, walk, addresses->rows[i] - (i > 0), i);
        if (skipped.return_address && i == skipped.callee)
            add_frame(process, map, walk, skipped.return_address - 1, i);
    }
}
