/*
 * BOLT's address translation table (BAT), which --enable-bat leaves in a rewritten binary. For
 * each part of a function, it says where its blocks and branches were in the original function.
 * The table has no version number. This reads the layout of LLVM 19, and refuses any other.
 */
#ifndef PROFKIT_FDATA_TRANSLATION_H
#define PROFKIT_FDATA_TRANSLATION_H

#include "base/cursor.h"
#include "base/table.h"

#define TRANSLATION_SECTION ".note.bolt_bat"

typedef struct landmark {
    uint32_t offset;   /* in the part */
    uint32_t original; /* in the original function */
    bool is_branch;    /* a branch, call or return; otherwise a block starts here */
} landmark;

typedef struct code_part {
    uint64_t key;   /* its address */
    uint64_t owner; /* the address of its function's hot part */
    uint32_t first; /* its landmarks, by offset */
    uint32_t count;
} code_part;

/* A zeroed one translates nothing. */
typedef struct translation {
    PK_TABLE(code_part) parts;
    PK_VECTOR(landmark) landmarks;
} translation;

pk_error *translation_read(pk_cursor note, translation *table);
void translation_clear(translation *table);

/* The last landmark of a part at or before `offset`, or NULL. */
const landmark *translation_find(const translation *table, const code_part *part, uint64_t offset);

#endif
