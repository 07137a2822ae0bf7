#include "pieces.h"

#include <asm/perf_regs.h>

#ifdef __aarch64__
#define SP_NUMBER PERF_REG_ARM64_SP
#else
#define SP_NUMBER PERF_REG_X86_SP
#endif

static struct assembly *assembly_of(assemblies *all, uint32_t cpu, uint32_t channel)
{
    pk_fill(all, ((size_t)cpu + 1) * CHANNELS);
    return &all->rows[cpu * CHANNELS + channel];
}

static uint8_t *cached_page(struct assembly *assembly, uint32_t slot)
{
    if (!assembly->cache)
        assembly->cache = pk_allocate(CACHE_SLOTS, sizeof *assembly->cache);
    uint8_t **page = &assembly->cache[slot % CACHE_SLOTS];
    return *page ? *page : (*page = pk_allocate(STACK_PAGE, 1));
}

void pieces_add(assemblies *all, uint32_t cpu, int32_t tid, pk_cursor data)
{
    struct piece piece;
    pk_cursor_copy(&data, &piece, sizeof piece);
    struct assembly *assembly = assembly_of(all, cpu, piece.channel);
    if (piece.is_first) {
        pk_capture_reset(&assembly->capture);
        assembly->captured.count = 0;
        assembly->tid = tid;
        assembly->periods = 0;
    }
    if (piece.kind == PIECE_END) {
        assembly->periods = piece.size;
        return;
    }
    if (piece.kind == PIECE_CAPTURED) {
        pk_cursor_copy(&data, pk_extend(&assembly->captured, piece.size), piece.size);
        return;
    }
    uint8_t *room = pk_capture_add(&assembly->capture, piece.address, piece.size);
    if (piece.kind != PIECE_CACHED)
        pk_cursor_copy(&data, room, piece.size);
    if (piece.kind == PIECE_PAGE)
        memcpy(cached_page(assembly, piece.slot), room, STACK_PAGE);
    for (size_t i = 0; piece.kind == PIECE_CACHED && i < piece.size / STACK_PAGE; i++)
        memcpy(room + i * STACK_PAGE, cached_page(assembly, piece.slot + i), STACK_PAGE);
}

void pieces_forget(assemblies *all, uint32_t cpu)
{
    for (uint32_t channel = 0; channel < CHANNELS; channel++)
        assembly_of(all, cpu, channel)->periods = 0;
}

uint32_t pieces_complete(assemblies *all, uint32_t channel, pk_raw_sample_record *sample)
{
    struct assembly *assembly = assembly_of(all, (uint32_t)sample->header.cpu, channel);
    uint32_t periods = assembly->tid == sample->header.tid ? assembly->periods : 0;
    assembly->periods = 0;
    uint32_t sp = __builtin_popcountll(sample->register_mask & ((UINT64_C(1) << SP_NUMBER) - 1));
    if (periods && sp < sample->registers.count)
        pk_capture_lend(&assembly->capture, *PK_ROW(uint64_t, sample->registers, sp), sample);
    sample->captured = PK_ARRAY_OF(&assembly->captured);
    return periods;
}

void pieces_clear(assemblies *all)
{
    PK_EACH (assembly, all) {
        for (uint32_t slot = 0; assembly->cache && slot < CACHE_SLOTS; slot++)
            free(assembly->cache[slot]);
        free(assembly->cache);
        pk_vector_clear(&assembly->captured);
        pk_capture_clear(&assembly->capture);
    }
    pk_vector_clear(all);
}
