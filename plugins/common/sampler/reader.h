/* Follows a recipe with system calls, so that a bad address does no harm. It allocates nothing. */
#ifndef PLUGINS_COMMON_SAMPLER_READER_H
#define PLUGINS_COMMON_SAMPLER_READER_H

#include "base/memory.h"
#include "sampler/follow.h"
#include "sampler/memory.h"

#include <string.h>

enum {
    BLOCK_SIZE = 1024,
    CACHED_BLOCKS = 16,
    LARGEST_PIECE = sizeof(pk_piece_header) + PK_STEP_SIZE_LIMIT
};

/* Frames lie close together, and a running thread changes less between fewer reads. */
struct reader {
    int32_t tid;
    uint32_t blocks_read;
    uint64_t addresses[CACHED_BLOCKS];
    uint8_t blocks[CACHED_BLOCKS][BLOCK_SIZE];
};

static const uint8_t *block_at(struct reader *reader, uint64_t address)
{
    for (uint32_t i = 0; i < PK_MIN(reader->blocks_read, CACHED_BLOCKS); i++)
        if (reader->addresses[i] == address)
            return reader->blocks[i];
    uint32_t index = reader->blocks_read % CACHED_BLOCKS;
    if (pk_read_memory(reader->tid, address, reader->blocks[index], BLOCK_SIZE) != BLOCK_SIZE)
        return NULL;
    reader->blocks_read++;
    reader->addresses[index] = address;
    return reader->blocks[index];
}

static uint32_t read_some(struct reader *reader, uint64_t address, uint8_t *into, uint32_t size)
{
    uint32_t done = 0;
    for (const uint8_t *block; done < size;) {
        uint32_t offset = (address + done) % BLOCK_SIZE;
        if (!(block = block_at(reader, address + done - offset)))
            break;
        uint32_t part = PK_MIN(size - done, BLOCK_SIZE - offset);
        memcpy(into + done, block + offset, part);
        done += part;
    }
    return done;
}

static bool pk_read_word(void *context, __u64 address, __u64 *word)
{
    return read_some(context, address, (uint8_t *)word, sizeof *word) == sizeof *word;
}

/* Writes at most LARGEST_PIECE bytes, and returns how many. */
static uint32_t read_piece(struct reader *reader, struct follower *follower,
                           const pk_recipe *recipe, uint8_t *into, bool *is_last)
{
    __u64 start = 0;
    pk_piece_header piece = pk_follow(follower, reader, recipe, &start);
    uint8_t *bytes = into + sizeof piece;
    piece.size = (__u16)read_some(reader, start, bytes, PK_MIN(piece.size, PK_STEP_SIZE_LIMIT));
    memcpy(into, &piece, sizeof piece);
    uint32_t padded = (piece.size + 7U) & ~7U;
    memset(bytes + piece.size, 0, padded - piece.size);
    *is_last = piece.step == PK_LAST_PIECE;
    return piece.size || *is_last ? (uint32_t)sizeof piece + padded : 0;
}

#endif
