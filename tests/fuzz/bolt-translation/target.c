/* BOLT's address translation table: read, and then searched as the exporter fdata does it. */
#include "rig.h"

#include "translation.h"

static void search(const translation *table, const code_part *part)
{
    if (part->first + part->count > table->landmarks.count ||
        !pk_table_find(&table->parts, &part->owner))
        abort();
    for (uint32_t i = part->first; i < part->first + part->count; i++) {
        uint32_t offset = table->landmarks.rows[i].offset;
        const landmark *found = translation_find(table, part, offset);
        if (found && found->offset > offset)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    translation table = {0};
    pk_error *error = translation_read(pk_cursor_over(data, size, 0), &table);
    if (!error)
        PK_EACH (part, &table.parts)
            search(&table, part);
    pk_error_destroy(error);
    translation_clear(&table);
    return 0;
}
