/*
 * A breakpoint in the middle of an instruction would break the target. So a function is only probed
 * if all of it decodes, and every jump within it leads to the start of an instruction.
 */
#include "exits.h"

#include "base/table.h"
#include "instruction/instruction.h"
#include "protocol.h"

enum {
    MOST_PARTS = 16,    /* the function, its cold part, and those that it ends in by tail calls */
    TABLE_DISTANCE = 6, /* instructions, from the sum that a switch jumps to until its jump */
    NO_REGISTER = -1
};

/* What matters here of an instruction that the unwinder's decoder leaves open. */
enum detail {
    DETAIL_NONE,
    DETAIL_UNKNOWN,
    DETAIL_RETURN,
    DETAIL_SUM,  /* of two registers, into `reg` */
    DETAIL_JUMP, /* to `reg`, or through memory */
    DETAIL_VECTOR
};

struct decoded {
    struct instruction plain;
    enum detail detail;
    int reg;
};

#ifdef __aarch64__
static struct decoded decode(pk_cursor code)
{
    struct decoded found = {arm64_decode(code), DETAIL_NONE, NO_REGISTER};
    uint32_t word = pk_cursor_u32(&code);
    if ((word & 0xfffff000) == 0xd65f0000)
        found.detail = DETAIL_RETURN;
    else if ((word & 0xfefff000) == 0xd61f0000)
        found = (struct decoded){found.plain, DETAIL_JUMP, (int)(word >> 5 & 31)};
    else if ((word & 0xff000000) == 0x8b000000)
        found = (struct decoded){found.plain, DETAIL_SUM, (int)(word & 31)};
    return found;
}
#else
static struct decoded decode(pk_cursor code)
{
    struct decoded found = {x86_decode(code), DETAIL_NONE, NO_REGISTER};
    uint8_t opcode, rex = 0;
    while ((opcode = pk_cursor_u8(&code)) >> 4 == 4 || opcode == 0xf2 || opcode == 0xf3 ||
           opcode == 0x3e)
        rex = opcode >> 4 == 4 ? opcode : 0;
    uint8_t modrm = pk_cursor_u8(&code), sib = pk_cursor_u8(&code);
    bool is_direct = modrm >> 6 == 3;
    bool is_indexed = !is_direct && (modrm & 7) == 4 && ((sib >> 3 & 7) != 4 || rex & 2);
    int operand = is_direct ? (modrm & 7) | (rex & 1) << 3 : NO_REGISTER;
    bool is_trap = opcode == 0xcc || opcode == 0xf4 || (opcode == 0x0f && modrm == 0x0b);
    if (opcode == 0xc2 || opcode == 0xc3)
        found.detail = DETAIL_RETURN;
    else if (opcode == 0xff && (modrm >> 3 & 7) == 4)
        found = (struct decoded){found.plain, is_indexed ? DETAIL_NONE : DETAIL_JUMP, operand};
    else if (opcode == 0x01 && is_direct)
        found = (struct decoded){found.plain, DETAIL_SUM, operand};
    else if (opcode == 0xc4 || opcode == 0xc5 || opcode == 0x62)
        found.detail = DETAIL_VECTOR;
    if (found.plain.flow == FLOW_UNKNOWN && !is_trap && opcode != 0xff)
        found.detail = DETAIL_UNKNOWN;
    return found;
}
#endif

struct search {
    const binary *file;
    const function *traced;
    sites *found;
    PK_VECTOR(function) parts;
    PK_TABLE(struct { uint64_t key; }) starts; /* of the instructions */
    pk_numbers targets;
};

static void add_site(struct search *search, uint64_t address, uint32_t flags)
{
    if (address == search->traced->start)
        search->found->rows[0].flags |= flags;
    else
        pk_push(search->found, (site){address, flags});
}

/* False if the code there gets no probes. */
static bool follow(struct search *search, uint64_t target)
{
    bool is_known = false;
    PK_EACH (part, &search->parts)
        is_known |= target - part->start < part->size;
    const function *next = is_known ? NULL : binary_function_at(search->file, target);
    if (!is_known &&
        (!next || search->parts.count == MOST_PARTS || binary_is_in_plt(search->file, target)))
        return false;
    if (next)
        pk_push(&search->parts, *next);
    pk_push(&search->targets, target);
    return true;
}

static pk_error *see_jump(struct search *search, uint64_t address, const struct instruction *jump)
{
    uint64_t target = address + (uint64_t)jump->distance;
    bool is_certain = jump->flow == FLOW_JUMP;
    if (target == search->traced->start && !is_certain)
        return pk_fail(
            "a loop leads back to its first instruction, so each turn would count as a call");
    if (target == search->traced->start)
        add_site(search, address, PROBE_RESTART);
    else if (!follow(search, target) && is_certain)
        add_site(search, address, PROBE_EXIT | PROBE_EARLY);
    return NULL;
}

static pk_error *sweep(struct search *search, function part)
{
    pk_cursor code = binary_code(search->file, &part);
    uint32_t count = TABLE_DISTANCE, summed_at[32] = {0};
    for (uint64_t address = part.start; address < part.start + part.size;) {
        struct decoded next = decode(code);
        pk_cursor_bytes(&code, next.plain.size);
        if (code.failed || !next.plain.size || next.detail == DETAIL_UNKNOWN)
            return pk_fail("its bytes at 0x%jx are no known instruction", (uintmax_t)address);
        if (next.detail == DETAIL_VECTOR && address == search->traced->start)
            return pk_fail("it begins with a vector instruction, which some kernels probe wrongly");
        pk_table_put(&search->starts, &address, NULL);
        count++;
        pk_error *error = NULL;
        if (next.detail == DETAIL_SUM)
            summed_at[next.reg] = count;
        else if (next.detail == DETAIL_RETURN)
            add_site(search, address, PROBE_EXIT);
        else if (next.detail == DETAIL_JUMP &&
                 (next.reg == NO_REGISTER || count - summed_at[next.reg] > TABLE_DISTANCE))
            add_site(search, address, PROBE_EXIT | PROBE_EARLY);
        else if (next.plain.flow == FLOW_JUMP || next.plain.flow == FLOW_BRANCH)
            error = see_jump(search, address, &next.plain);
        if (error)
            return error;
        address += next.plain.size;
    }
    return NULL;
}

/* glibc jumps over the prefix `lock` in a process with one thread. */
static bool is_sound_target(const struct search *search, uint64_t target)
{
    pk_cursor before = binary_code(search->file, &(function){target - 1, .size = 1});
    return pk_table_find(&search->starts, &target) ||
           (pk_table_find(&search->starts, &(uint64_t){target - 1}) &&
            pk_cursor_u8(&before) == 0xf0);
}

pk_error *exits_find(const binary *file, const function *traced, sites *found)
{
    if (traced->is_indirect)
        return pk_fail(
            "it only chooses among several versions as the program starts; name one of those");
    struct search search = {file, traced, .found = found};
    pk_push(found, (site){traced->start, PROBE_ENTRY});
    pk_push(&search.parts, *traced);
    pk_error *error = NULL;
    for (uint32_t i = 0; !error && i < search.parts.count; i++)
        error = sweep(&search, search.parts.rows[i]);
    PK_EACH (target, &search.targets)
        if (!error && !is_sound_target(&search, *target))
            error = pk_fail("a jump to 0x%jx leads into an instruction", (uintmax_t)*target);
    pk_vector_clear(&search.parts);
    pk_table_clear(&search.starts);
    pk_vector_clear(&search.targets);
    return error;
}
