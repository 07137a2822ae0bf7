#include "scope.h"

#include "method.h"

#define INLINE_DEPTH_LIMIT 128

static int32_t row_field(const struct vm *vm, const struct blob *blob, uint64_t row,
                         struct field field)
{
    pk_cursor cursor = cursor_at(&blob->pcs, row * vm->layout.sizes.pc_desc + field.offset);
    return (int32_t)pk_cursor_u32(&cursor);
}

struct pc_desc pc_desc_from(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    const struct layout *layout = &vm->layout;
    uint64_t low = 0;
    for (uint64_t high = blob->pcs.count / layout->sizes.pc_desc; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (row_field(vm, blob, middle, layout->pc_offset) < (int64_t)(pc - blob->start))
            low = middle + 1;
        else
            high = middle;
    }
    return (struct pc_desc){blob->start + row_field(vm, blob, low, layout->pc_offset),
                            row_field(vm, blob, low, layout->pc_scope)};
}

static bool find_symbol(struct vm *vm, uint64_t address, uint64_t bci, pk_symbol *symbol)
{
    const struct method *method = method_at(vm, address);
    if (method)
        *symbol = method_symbol(method, method_line(method, bci));
    return method;
}

uint32_t scope_frame(struct vm *vm, const struct blob *blob, uint32_t scope, uint64_t bci)
{
    pk_symbol chain[INLINE_DEPTH_LIMIT];
    uint32_t count = 0;
    if (!scope && !find_symbol(vm, blob->method, bci, &chain[count++]))
        return PK_NONE;
    while (scope) {
        pk_cursor cursor = cursor_at(&blob->scopes, scope);
        scope = take_unsigned5(vm, &cursor);
        uint32_t index = take_unsigned5(vm, &cursor) - 1;
        uint32_t bci_after = take_unsigned5(vm, &cursor); /* 0 at the method's entry */
        pk_cursor method = cursor_at(&blob->metadata, (uint64_t)index * WORD);
        if (cursor.failed || count == INLINE_DEPTH_LIMIT ||
            !find_symbol(vm, pk_cursor_u64(&method), bci_after - !!bci_after, &chain[count++]))
            return PK_NONE;
    }
    return vm->process->frame(vm->process, PK_FRAME_JIT, (pk_array){chain, count, sizeof *chain});
}
