#include "ptrace/address_space.h"

#include "perf_event/mapped_file.h"

/* So much of that time can be saved up, since a program maps its libraries in a burst. */
#define LONGEST_CREDIT (100 * PK_MILLISECOND)

enum {
    TIME_BETWEEN_READS = 10 /* as a multiple of the time that one takes */
};

void pk_space_begin(pk_address_space *space, const pk_task *task, pk_program_layout layout)
{
    space->layout = layout;
    space->is_32_bit = layout.stack_top && layout.stack_top <= UINT32_MAX;
    space->regions.count = space->new_code.count = 0;
    pk_space_read(space, task);
}

void pk_space_copy(pk_address_space *space, const pk_address_space *parent)
{
    *space = (pk_address_space){.layout = parent->layout, .is_32_bit = parent->is_32_bit};
    pk_append(&space->regions, parent->regions.rows, parent->regions.count);
}

static int place_of_address(const void *address, const void *row)
{
    const pk_region *region = row;
    return (*(const uint64_t *)address >= region->end) -
           (*(const uint64_t *)address < region->start);
}

const pk_region *pk_space_find(const pk_address_space *space, uint64_t address)
{
    return space->regions.count ? bsearch(&address, space->regions.rows, space->regions.count,
                                          sizeof(pk_region), place_of_address)
                                : NULL;
}

static bool is_known(const pk_address_space *space, const pk_region *code)
{
    const pk_region *old = pk_space_find(space, code->start);
    return old && old->is_code && old->end >= code->end && old->inode == code->inode &&
           (!code->inode || old->start - old->offset == code->start - code->offset);
}

void pk_space_read(pk_address_space *space, const pk_task *task)
{
    uint64_t began = pk_now(CLOCK_THREAD_CPUTIME_ID);
    PK_AUTO_FREE char *maps = pk_read_text("/proc/%d/task/%d/maps", task->pid, task->tid);
    if (!maps || !*maps)
        return;
    __typeof__(space->regions) regions = {0};
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        char *permissions = strchr(line, ' ');
        pk_mapped_file mapped;
        pk_region region = {0};
        if (!permissions || strlen(++permissions) < strlen("rwxp ") ||
            !pk_parse_maps_line(line, "*", &mapped, &region.offset))
            continue;
        region.start = mapped.start;
        region.end = mapped.end;
        region.inode = mapped.id.inode;
        region.is_code = permissions[2] == 'x';
        region.is_guard = pk_starts_with(permissions, "---");
        /* Parsing has cut the line in two there. */
        permissions[strlen(permissions)] = ' ';
        if (region.is_code && !is_known(space, &region))
            pk_text_append(&space->new_code, "%s\n", line);
        pk_push(&regions, region);
    }
    pk_vector_clear(&space->regions);
    space->regions = regions;
    space->next_read = PK_MAX(space->next_read, pk_now(CLOCK_MONOTONIC) - LONGEST_CREDIT) +
                       TIME_BETWEEN_READS * (pk_now(CLOCK_THREAD_CPUTIME_ID) - began);
}

void pk_space_clear(pk_address_space *space)
{
    pk_vector_clear(&space->regions);
    pk_vector_clear(&space->new_code);
}
