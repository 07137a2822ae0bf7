#include "objects.h"

#define EMBEDDED_LIMIT 1024 /* bytes: no object is larger */

uint64_t read_word(const struct vm *vm, uint64_t address)
{
    uint64_t word;
    return vm->process->read(vm->process, address, &word, sizeof word) == sizeof word ? word : 0;
}

uint64_t object_flags(const struct vm *vm, uint64_t value)
{
    return value % 8 == 0 && value > 8 ? read_word(vm, value) : 0;
}

bool read_string(const struct vm *vm, uint64_t value, char text[TEXT_LIMIT])
{
    const pk_process *process = vm->process;
    uint64_t flags = object_flags(vm, value);
    if ((flags & TYPE_MASK) != TYPE_STRING)
        return false;
    if (!(flags & STRING_IS_ON_HEAP)) {
        uint64_t size =
            process->read(process, value + vm->layout->embedded_text, text, EMBEDDED_LIMIT);
        return memchr(text, '\0', size);
    }
    uint64_t length = read_word(vm, value + STRING_LENGTH);
    if (length >= TEXT_LIMIT)
        return false;
    text[length] = '\0';
    return process->read(process, read_word(vm, value + STRING_POINTER), text, length) == length;
}

uint64_t read_element(const struct vm *vm, uint64_t value, uint64_t index)
{
    uint64_t flags = object_flags(vm, value);
    if ((flags & TYPE_MASK) != TYPE_ARRAY)
        return 0;
    uint64_t elements =
        flags & ARRAY_IS_EMBEDDED ? value + ARRAY_ELEMENTS : read_word(vm, value + ARRAY_POINTER);
    return read_word(vm, elements + index * 8);
}
