#include "classes.h"

#include "base/memory.h"
#include "ids.h"

#define VARIABLE_LIMIT 256

static bool is_class_or_module(uint64_t flags)
{
    return (flags & TYPE_MASK) == TYPE_CLASS || (flags & TYPE_MASK) == TYPE_MODULE;
}

/* Ruby 3.1 keeps in a hidden instance variable what later ones keep at `offset`. */
static uint64_t read_member(struct vm *vm, uint64_t class, uint8_t offset, const char *variable)
{
    if (offset)
        return read_word(vm, class + offset);
    uint64_t extension = read_word(vm, class + CLASS_EXTENSION);
    uint64_t table = read_word(vm, extension + vm->layout->class_variables);
    uint64_t entry = read_word(vm, table + TABLE_ENTRIES);
    uint64_t count = read_word(vm, table + TABLE_END);
    for (uint64_t i = 0; i < PK_MIN(count, VARIABLE_LIMIT); i++, entry += ENTRY_SIZE) {
        char name[TEXT_LIMIT];
        if (read_id(vm, read_word(vm, entry + ENTRY_KEY), name) && strcmp(name, variable) == 0)
            return read_word(vm, entry + ENTRY_VALUE);
    }
    return 0;
}

const char *read_owner(struct vm *vm, uint64_t owner, char name[TEXT_LIMIT])
{
    const struct layout *layout = vm->layout;
    uint64_t flags = object_flags(vm, owner);
    bool is_singleton = (flags & TYPE_MASK) == TYPE_CLASS && flags >> layout->singleton_bit & 1;
    if (is_singleton) {
        owner = read_member(vm, owner, layout->class_attached, "__attached__");
        flags = object_flags(vm, owner);
    }
    /* A name such as #<Module:0x7f…>::Shop would differ in every run. */
    if (!is_class_or_module(flags) ||
        !read_string(vm, read_member(vm, owner, layout->class_path, "__classpath__"), name) ||
        name[0] == '#')
        return NULL;
    return is_singleton ? "." : "#";
}
