/*
 * A body has a row for each stretch of instructions, and an index that marks the position at which
 * each stretch starts. A position's rank is the number of marks up to it. The index holds the ranks
 * of the first positions outright, and then blocks of one bit for each position.
 */
#include "lines.h"

#define RANK_BITS 7
#define RANKS_IN_A_WORD 9

static uint64_t read_rank(const struct vm *vm, uint64_t index, uint64_t position)
{
    if (position < DIRECT_RANKS) {
        uint64_t ranks = read_word(vm, index + position / RANKS_IN_A_WORD * 8);
        return ranks >> position % RANKS_IN_A_WORD * RANK_BITS & ((1 << RANK_BITS) - 1);
    }
    uint64_t number = (position - DIRECT_RANKS) / BLOCK_BITS;
    uint64_t bit = (position - DIRECT_RANKS) % BLOCK_BITS;
    uint64_t block[BLOCK_SIZE / 8];
    if (vm->process->read(vm->process, index + FIRST_BLOCK + number * BLOCK_SIZE, block,
                          sizeof block) != sizeof block)
        return 0;
    const uint64_t *marks = &block[BLOCK_WORDS / 8];
    uint64_t rank = (uint32_t)block[0]; /* of all the blocks before it */
    for (uint64_t i = 0; i < bit / 64; i++)
        rank += (uint64_t)__builtin_popcountll(marks[i]);
    return rank + (uint64_t)__builtin_popcountll(marks[bit / 64] << (63 - bit % 64));
}

uint32_t read_line(const struct vm *vm, uint64_t body, uint32_t position)
{
    uint64_t lines = body + vm->layout->lines;
    uint32_t count = (uint32_t)read_word(vm, lines + LINES_COUNT);
    uint64_t rank = count > 1 ? read_rank(vm, read_word(vm, lines + LINES_INDEX), position) : count;
    if (rank == 0 || rank > count)
        return 0;
    int32_t line = (int32_t)read_word(vm, read_word(vm, lines) + (rank - 1) * LINE_SIZE);
    return line > 0 ? (uint32_t)line : 0;
}
