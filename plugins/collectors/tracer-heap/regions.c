#include "regions.h"

#include "base/sort.h"

void regions_add(regions *all, region added)
{
    if (added.start >= added.end)
        return;
    uint32_t place = pk_count_up_to(all, start, added.start);
    pk_push(all, added);
    memmove(all->rows + place + 1, all->rows + place, (all->count - 1 - place) * sizeof added);
    all->rows[place] = added;
}

void regions_remove(regions *all, uint64_t start, uint64_t end, regions *removed)
{
    uint32_t first = pk_count_up_to(all, end, start), past = first;
    for (; start < end && past < all->count && all->rows[past].start < end; past++) {
        const region *hit = &all->rows[past];
        pk_push(removed, (region){PK_MAX(hit->start, start), PK_MIN(hit->end, end), hit->block});
    }
    if (first == past)
        return;
    region below = all->rows[first], above = all->rows[past - 1];
    below.end = start;
    above.start = end;
    memmove(all->rows + first, all->rows + past, (all->count - past) * sizeof below);
    all->count -= past - first;
    regions_add(all, below);
    regions_add(all, above);
}
