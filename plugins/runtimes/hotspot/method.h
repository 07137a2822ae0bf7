/*
 * The name, the file and the lines of a Method. Its class may be unloaded and its address used
 * again, so what is cached is read anew from time to time.
 */
#ifndef HOTSPOT_METHOD_H
#define HOTSPOT_METHOD_H

#include "vm.h"

struct line {
    uint32_t bci; /* the index of its first bytecode */
    uint32_t number;
    uint32_t frame; /* for the interpreter; PK_NONE until it is needed */
};

struct method {
    char *name; /* com.acme.Shop.total */
    char *file; /* com/acme/Shop.java, or NULL */
    uint64_t bytecodes;
    uint32_t bytecode_size;
    PK_VECTOR(struct line) lines; /* the first is line 0, for where no other applies */
};

struct methods *methods_create(void);
void methods_destroy(struct methods *methods);

/* NULL if that is no Method. It stays valid for the sample in hand. */
struct method *method_at(struct vm *vm, uint64_t address);

struct line *method_line(const struct method *method, uint64_t bci);

static inline pk_symbol method_symbol(const struct method *method, const struct line *line)
{
    return (pk_symbol){.name = method->name, .file = method->file, .line = line->number};
}

#endif
