#include "thumb.h"

#include "elf/section.h"

enum {
    WORD = 4,
    REACH = 32 /* words on each side */
};

/* Whether the top half of an Arm instruction is often like this: unconditional, or for vectors. */
static bool is_like_arm(uint32_t half)
{
    return half >> 12 == 0xe || (half >= 0xf200 && half < 0xf600);
}

/*
 * In Arm code most words have such a top half, and few such a bottom half. In Thumb code few have
 * either. Near words count for more, since the next function may be in the other encoding.
 */
static int weigh(pk_cursor code, int nearest)
{
    int score = 0;
    for (int i = 0; i < REACH && pk_cursor_left(&code) >= WORD; i++) {
        uint32_t word = pk_cursor_u32(&code);
        int weight = REACH - abs(i - nearest);
        score += weight * (3 * is_like_arm(word >> 16) - 2 * is_like_arm(word & 0xffff) - 1);
    }
    return score;
}

static bool looks_like_arm(struct image *image, uint64_t address)
{
    pk_cursor before = image_code_before(image, address, (size_t)REACH * WORD);
    int score = weigh(before, (int)(pk_cursor_left(&before) / WORD));
    return score + weigh(image_code(image, address), 0) > 0;
}

static bool is_in_stubs(const struct image *image, uint64_t address)
{
    static const char *const names[] = {".plt", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; image->kind == IMAGE_FILE && i < PK_COUNT_OF(names); i++)
        if (pk_elf_section(image->file, names[i], &header) &&
            address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

uint64_t with_thumb_bit(struct image *image, uint64_t address)
{
    if (address % WORD)
        return address | THUMB_BIT;
    if (is_in_stubs(image, address))
        return address;
    struct extent function = image_function(image, address);
    bool is_thumb = function.end ? function.start & THUMB_BIT : !looks_like_arm(image, address);
    return address | is_thumb;
}
