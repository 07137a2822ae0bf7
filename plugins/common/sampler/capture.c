#include "sampler/capture.h"

uint8_t *pk_capture_add(pk_capture *capture, uint64_t address, uint32_t size)
{
    pk_memory_range *last =
        capture->ranges.count ? &capture->ranges.rows[capture->ranges.count - 1] : NULL;
    if (last && last->address + last->size == address)
        last->size += size;
    else
        pk_push(&capture->ranges, (pk_memory_range){address, capture->bytes.count, size});
    return pk_extend(&capture->bytes, size);
}

static int by_address(const void *a, const void *b)
{
    const pk_memory_range *first = a, *second = b;
    return (first->address > second->address) - (first->address < second->address);
}

static void keep_as_other(pk_capture *capture, pk_memory_range range)
{
    pk_push(&capture->other_ranges,
            (pk_memory_range){range.address, capture->other_bytes.count, range.size});
    pk_append(&capture->other_bytes, capture->bytes.rows + range.offset, range.size);
}

static pk_memory_range from_address(pk_memory_range range, uint64_t address)
{
    uint32_t skipped = (uint32_t)(address - range.address);
    return (pk_memory_range){address, range.offset + skipped, range.size - skipped};
}

void pk_capture_lend(pk_capture *capture, uint64_t stack_pointer, pk_raw_sample_record *sample)
{
    capture->other_bytes.count = capture->other_ranges.count = 0;
    sample->stack_copy = (pk_array){0};
    if (capture->ranges.count > 1)
        qsort(capture->ranges.rows, capture->ranges.count, sizeof(pk_memory_range), by_address);
    uint64_t covered = 0;
    PK_EACH (whole, &capture->ranges) {
        if (whole->address + whole->size <= covered)
            continue;
        pk_memory_range range = from_address(*whole, PK_MAX(whole->address, covered));
        covered = range.address + range.size;
        if (stack_pointer - range.address < range.size) {
            pk_memory_range top = from_address(range, stack_pointer);
            sample->stack_copy = (pk_array){capture->bytes.rows + top.offset, top.size, 1};
            range.size -= top.size;
        }
        keep_as_other(capture, range);
    }
    sample->memory_ranges = PK_ARRAY_OF(&capture->other_ranges);
    sample->memory = PK_ARRAY_OF(&capture->other_bytes);
}

void pk_capture_reset(pk_capture *capture)
{
    capture->ranges.count = capture->bytes.count = 0;
}

void pk_capture_clear(pk_capture *capture)
{
    pk_vector_clear(&capture->ranges);
    pk_vector_clear(&capture->bytes);
    pk_vector_clear(&capture->other_bytes);
    pk_vector_clear(&capture->other_ranges);
}
