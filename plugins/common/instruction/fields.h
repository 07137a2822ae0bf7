/* The bit fields of an instruction of fixed size. */
#ifndef PROFKIT_INSTRUCTION_FIELDS_H
#define PROFKIT_INSTRUCTION_FIELDS_H

#include <stdint.h>

static inline unsigned field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1U << width) - 1);
}

static inline int64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, low, width) ^ sign) - sign;
}

#endif
