#include "method.h"

#define CHECK_INTERVAL_NS 200000000
#define TEXT_SIZE 1024
#define LINE_TABLE_LIMIT (1 << 16)
#define HAS_LINE_TABLE 1 /* in ConstMethod's flags */

struct methods {
    PK_TABLE(struct {
        uint64_t key;
        uint64_t read_time;
        struct method *method;
    }) by_address;
};

static void method_destroy(struct method *method)
{
    if (!method)
        return;
    free(method->name);
    free(method->file);
    pk_vector_clear(&method->lines);
    free(method);
}

struct methods *methods_create(void)
{
    return PK_NEW(struct methods);
}

void methods_destroy(struct methods *methods)
{
    PK_EACH (row, &methods->by_address)
        method_destroy(row->method);
    pk_table_clear(&methods->by_address);
    free(methods);
}

/* ---- Names ---- */

/* A control character shows that the Symbol has been freed, or that it never was one. */
static bool read_symbol(const struct vm *vm, uint64_t symbol, char text[TEXT_SIZE])
{
    const struct layout *layout = &vm->layout;
    struct copy copy;
    uint64_t body = layout->symbol_body.offset;
    if (body > sizeof copy || !read_copy(vm->process, symbol, body, &copy))
        return false;
    uint64_t length = PK_MIN(field_of(&copy, layout->symbol_length), TEXT_SIZE - 1);
    if (body + length <= sizeof copy)
        memcpy(text, copy.bytes + body, length);
    else if (!read_bytes(vm->process, symbol + body, text, length))
        return false;
    text[length] = '\0';
    for (uint64_t i = 0; i < length; i++)
        if ((uint8_t)text[i] < ' ')
            return false;
    return length;
}

static bool read_constant(const struct vm *vm, uint64_t pool, const struct copy *header,
                          uint64_t index, char text[TEXT_SIZE])
{
    return index && index < field_of(header, vm->layout.pool_length) &&
           read_symbol(vm, read_word(vm->process, pool + vm->layout.sizes.pool + index * WORD),
                       text);
}

static bool read_names(const struct vm *vm, const struct copy *const_method, struct method *method)
{
    const struct layout *layout = &vm->layout;
    uint64_t pool = field_of(const_method, layout->constants);
    struct copy header;
    char class[TEXT_SIZE];
    char text[TEXT_SIZE];
    if (!read_copy(vm->process, pool, layout->sizes.pool, &header))
        return false;
    uint64_t holder = field_of(&header, layout->pool_holder);
    if (!read_symbol(vm, read_field(vm->process, holder, layout->class_name), class) ||
        !read_constant(vm, pool, &header, field_of(const_method, layout->name_index), text))
        return false;

    /* The name of a hidden class, such as a lambda's, ends in an address that differs each run. */
    char *suffix = strstr(class, "+0x");
    if (suffix)
        *suffix = '\0';
    method->name = pk_format("%s.%s", class, text);
    for (char *slash = method->name; (slash = strchr(slash, '/'));)
        *slash = '.';

    const char *last_slash = strrchr(class, '/');
    int folder_length = last_slash ? (int)(last_slash + 1 - class) : 0;
    if (read_constant(vm, pool, &header, field_of(&header, layout->file_index), text))
        method->file = pk_format("%.*s%s", folder_length, class, text);
    return true;
}

/* ---- Lines ---- */

static uint32_t take_signed(const struct vm *vm, pk_cursor *cursor)
{
    uint32_t folded = take_unsigned5(vm, cursor);
    return folded >> 1 ^ -(folded & 1);
}

/* Each entry is a step in both numbers: in one byte if they are small. A zero ends the table. */
static void decode_lines(const struct vm *vm, pk_cursor table, struct method *method)
{
    struct line line = {.frame = PK_NONE};
    for (uint8_t byte; (byte = pk_cursor_u8(&table));) {
        line.bci += byte == UINT8_MAX ? take_signed(vm, &table) : byte >> 3U;
        line.number += byte == UINT8_MAX ? take_signed(vm, &table) : byte & 7U;
        if (!table.failed)
            pk_push(&method->lines, line);
    }
}

struct line *method_line(const struct method *method, uint64_t bci)
{
    struct line *best = method->lines.rows;
    if (bci < method->bytecode_size)
        PK_EACH (line, &method->lines)
            if (line->bci <= bci && line->bci >= best->bci)
                best = line;
    return best;
}

/* ---- Methods ---- */

/* A ConstMethod is followed by the bytecodes, and those by the line table. */
static struct method *read_method(const struct vm *vm, uint64_t address)
{
    const struct layout *layout = &vm->layout;
    uint64_t const_method = read_field(vm->process, address, layout->const_method);
    struct copy copy;
    struct method method = {.bytecodes = const_method + layout->sizes.const_method};
    if (!read_copy(vm->process, const_method, layout->sizes.const_method, &copy) ||
        !read_names(vm, &copy, &method))
        return NULL;
    method.bytecode_size = field_of(&copy, layout->bytecode_size);
    pk_push(&method.lines, (struct line){.frame = PK_NONE});

    uint64_t start = method.bytecodes + method.bytecode_size;
    uint64_t size = const_method + field_of(&copy, layout->const_method_words) * WORD - start;
    PK_AUTO_VECTOR pk_bytes table = {0};
    if ((field_of(&copy, layout->method_flags) & HAS_LINE_TABLE) &&
        read_range(vm->process, start, start + PK_MIN(size, LINE_TABLE_LIMIT), LINE_TABLE_LIMIT,
                   &table))
        decode_lines(vm, cursor_at(&table, 0), &method);
    return memcpy(PK_NEW(struct method), &method, sizeof method);
}

static size_t size_of(const struct method *method)
{
    return method ? 2 * strlen(method->name) + method->lines.capacity * sizeof(struct line) : 0;
}

struct method *method_at(struct vm *vm, uint64_t address)
{
    bool added;
    __auto_type row = pk_table_put(&vm->methods->by_address, &address, &added);
    if (added) {
        row->read_time = vm->now;
        vm->cached_bytes += sizeof *row + sizeof *row->method;
    } else if (!is_due(vm, &row->read_time, CHECK_INTERVAL_NS) && row->method) {
        return row->method;
    }
    /* If it is gone, or the process is, the sample is from the time when it was still there. */
    struct method *method = read_method(vm, address);
    if (method) {
        vm->cached_bytes += size_of(method) - size_of(row->method);
        method_destroy(row->method);
        row->method = method;
    }
    return row->method;
}
