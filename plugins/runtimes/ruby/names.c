#include "names.h"

#include "base/text.h"
#include "classes.h"
#include "ids.h"
#include "lines.h"

#define NESTING_LIMIT 64   /* of blocks */
#define FRAME_LIMIT 200000 /* a program can make new ones for ever */

/* ---- Copied and live objects ---- */

struct code decode_code(const struct layout *layout, const pk_piece *body)
{
    if (!body)
        return (struct code){0};
    uint64_t first_line = pk_piece_number(body, layout->location + LOCATION_FIRST_LINE, 4);
    return (struct code){
        .body = body->address,
        .start = pk_piece_number(body, BODY_CODE, 8),
        .path = pk_piece_number(body, layout->location + LOCATION_PATH, 8),
        .base_label = pk_piece_number(body, layout->location + LOCATION_BASE_LABEL, 8),
        .label = pk_piece_number(body, layout->location + LOCATION_LABEL, 8),
        .size = (uint32_t)pk_piece_number(body, BODY_SIZE, 4),
        .first_line = (int32_t)first_line > 0 ? (uint32_t)first_line >> layout->line_shift : 0};
}

struct method decode_method(const pk_piece *entry)
{
    uint64_t flags = pk_piece_number(entry, 0, 8);
    if (is_memo(flags, MEMO_SPECIALS))
        return (struct method){.entry = pk_piece_number(entry, SPECIALS_ENTRY, 8)};
    if (!entry || !is_memo(flags, MEMO_METHOD))
        return (struct method){0};
    return (struct method){entry->address, pk_piece_number(entry, METHOD_ID, 8),
                           pk_piece_number(entry, METHOD_OWNER, 8)};
}

static pk_piece copy_now(const struct vm *vm, uint64_t address, uint8_t *bytes, uint32_t size)
{
    size = (uint32_t)vm->process->read(vm->process, address, bytes, size);
    return (pk_piece){.size = size, .address = address, .bytes = bytes};
}

static bool is_unchanged(const struct vm *vm, const struct code *code)
{
    uint8_t bytes[PK_STEP_SIZE_LIMIT];
    pk_piece body = copy_now(vm, code->body, bytes, code_size(vm->layout));
    struct code now = decode_code(vm->layout, &body);
    return memcmp(&now, code, sizeof now) == 0;
}

/* Reads what the sample lacks: the entry, and perhaps the special variables that hide it. */
static struct method complete_method(const struct vm *vm, struct method method)
{
    for (int i = 0; i < 2 && method.entry && !method.owner; i++) {
        uint8_t bytes[METHOD_OWNER + 8];
        pk_piece entry = copy_now(vm, method.entry, bytes, sizeof bytes);
        method = decode_method(&entry);
    }
    return method;
}

/* One that is not in the sample belongs to a method that has returned, and lies on the heap. */
static struct environment find_environment(const struct vm *vm, const calls *sample,
                                           uint64_t address)
{
    PK_EACH (call, sample)
        if (call->environment.address == address)
            return call->environment;
    return (struct environment){.flags = read_word(vm, address + ENV_FLAGS),
                                .parent = read_word(vm, address + ENV_PARENT) & ~ENV_PARENT_TAG,
                                .method.entry = read_word(vm, address + ENV_ENTRY)};
}

/* ---- Names ---- */

static char *qualify(struct vm *vm, uint64_t owner, const char *label, const char *method)
{
    char class[TEXT_LIMIT];
    const char *separator = pk_ends_with(label, method) ? read_owner(vm, owner, class) : NULL;
    if (!separator)
        return pk_strdup(label);
    int lead = (int)(strlen(label) - strlen(method));
    return pk_format("%.*s%s%s%s", lead, label, class, separator, method);
}

static char *name_by_id(struct vm *vm, struct method method)
{
    char name[TEXT_LIMIT];
    method = complete_method(vm, method);
    return read_id(vm, method.id, name) ? qualify(vm, method.owner, name, name) : NULL;
}

static char *name_by_label(struct vm *vm, const calls *sample, const struct call *call)
{
    char label[TEXT_LIMIT], base_label[TEXT_LIMIT], called[TEXT_LIMIT];
    if (!read_string(vm, call->code.label, label) ||
        !read_string(vm, call->code.base_label, base_label))
        return NULL;
    struct environment outer = call->environment;
    for (int i = 0; i < NESTING_LIMIT && outer.parent && !(outer.flags & IS_LOCAL); i++)
        outer = find_environment(vm, sample, outer.parent);
    if ((outer.flags & KIND_MASK) != KIND_METHOD)
        return pk_strdup(label);

    /* An environment that was read just now may be another method's by now. */
    struct method method = complete_method(vm, outer.method);
    if (!outer.address && !(read_id(vm, method.id, called) && strcmp(called, base_label) == 0))
        return pk_strdup(label);
    return qualify(vm, method.owner, label, base_label);
}

/* A path is a string, or an array of the path as it was given and the real path, which may be nil.
 */
static bool read_path(const struct vm *vm, uint64_t path, char text[TEXT_LIMIT])
{
    return read_string(vm, path, text) || read_string(vm, read_element(vm, path, 1), text) ||
           read_string(vm, read_element(vm, path, 0), text);
}

static struct function *find_function(struct names *names, struct vm *vm, const calls *sample,
                                      const struct call *call)
{
    struct function_key key = {call->code, call->environment.method};
    struct function *function = pk_table_find(&names->functions, &key);
    if (function)
        return function;

    bool has_code = call->code.body;
    PK_AUTO_FREE char *name = !has_code || call->environment.flags & IS_DEFINED_METHOD
                                  ? name_by_id(vm, key.method)
                                  : name_by_label(vm, sample, call);
    char file[TEXT_LIMIT];
    if (!name || (has_code && !(read_path(vm, key.code.path, file) && is_unchanged(vm, &key.code))))
        return NULL;
    function = pk_table_put(&names->functions, &key, NULL);
    function->name = pk_arena_text(&names->texts, name, strlen(name));
    function->file = has_code ? pk_arena_text(&names->texts, file, strlen(file)) : NULL;
    return function;
}

/* ---- Frames ---- */

/* The pc is past the instruction that runs. Compiled code may leave another function's there. */
static uint32_t position_of(const struct call *call)
{
    uint64_t next = (call->pc - call->code.start) / 8;
    if (!call->code.body || next > call->code.size)
        return PK_NONE;
    return next ? (uint32_t)next - 1 : 0;
}

uint32_t names_frame(struct names *names, struct vm *vm, const calls *sample,
                     const struct call *call)
{
    if (names->frames.count == FRAME_LIMIT)
        names_clear(names);
    const struct function *function = find_function(names, vm, sample, call);
    if (!function)
        return PK_NONE;

    uint32_t position = position_of(call);
    uint64_t key = (uint64_t)(function - names->functions.rows) << 32 | position;
    bool added;
    uint32_t *frame = &pk_table_put(&names->frames, &key, &added)->frame;
    if (added) {
        uint32_t line = position == PK_NONE ? 0 : read_line(vm, call->code.body, position);
        pk_symbol symbol = {.name = function->name,
                            .file = function->file,
                            .line = line && is_unchanged(vm, &call->code) ? line : 0,
                            .start_line = call->code.first_line};
        *frame = vm->process->frame(vm->process, PK_FRAME_INTERPRETED,
                                    (pk_array){&symbol, 1, sizeof symbol});
    }
    return *frame;
}

void names_clear(struct names *names)
{
    pk_table_clear(&names->functions);
    pk_table_clear(&names->frames);
    pk_arena_clear(&names->texts);
}
