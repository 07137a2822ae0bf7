/* Machine code as text, by LLVM, whose one library knows AVX-512 and SVE on any host. */
#ifndef PROFKIT_LISTING_DISASSEMBLER_H
#define PROFKIT_LISTING_DISASSEMBLER_H

#include "base/text.h"

#include <profkit/error.h>

struct decoded {
    uint32_t size;
    bool has_target; /* it is a direct jump or call */
    bool is_call;
    uint64_t target;
    char text[256];
};

/* It must not move while it is open. */
typedef struct disassembler {
    void *context;
    uint32_t machine;
    struct decoded decoded;
    size_t (*decode)(void *context, const uint8_t *bytes, uint64_t size, uint64_t address,
                     char *text, size_t room);
    void (*dispose)(void *context);
} disassembler;

/* `machine` is as in an ELF header. */
pk_error *disassembler_open(disassembler *self, uint32_t machine);
void disassembler_close(disassembler *self);

/* The instruction that the bytes begin with. If there is none, it is the least that can be skipped.
 */
const struct decoded *disassembler_decode(disassembler *self, const uint8_t *bytes, size_t size,
                                          uint64_t address);

#endif
