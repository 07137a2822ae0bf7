/* A saved list of kernel symbols, read in two steps as successive lookups do. */
#include "kallsyms.h"
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PK_AUTO_FCLOSE FILE *file = fopen(rig_file(data, size), "re");
    PK_AUTO(kallsyms_clear) kallsyms list = {0};
    kallsyms_read(&list, file, 1);
    kallsyms_read(&list, file, UINT64_MAX);
    PK_EACH (row, &list.symbols) {
        uint64_t address = row->address + 1;
        pk_symbol found;
        if (row != list.symbols.rows && row[-1].address > row->address)
            abort();
        if (kallsyms_find(&list, row->module, address, &found) &&
            (!*found.name || address - found.start >= found.length))
            abort();
    }
    return 0;
}
