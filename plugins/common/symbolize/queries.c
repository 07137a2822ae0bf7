#include "symbolize/queries.h"

#include "base/sort.h"

static uint64_t lowest_code_address(const pk_elf *elf)
{
    uint64_t lowest = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            lowest = PK_MIN(lowest, header.sh_addr);
    return lowest;
}

void queries_prepare(query_list *list, const pk_elf *layout)
{
    list->code_start = lowest_code_address(layout);
    pk_sort_by_number(&list->queries, address, NULL);
}

query_span queries_between(const query_list *list, uint64_t start, uint64_t end)
{
    if (start < list->code_start || end <= start || !list->queries.count)
        return (query_span){NULL, NULL};
    query *rows = list->queries.rows;
    uint32_t first = pk_count_below(&list->queries, address, start);
    bool none = first == list->queries.count || rows[first].address >= end;
    uint32_t last = none ? first : pk_count_below(&list->queries, address, end);
    return (query_span){rows + first, rows + last};
}
