#include "symbols.h"

#include "export/json.h"

uint32_t symbol_of(struct symbols *symbols, const pk_function *function)
{
    const char *path = pk_report_module(symbols->report, function->module)->identity.path;
    struct symbol symbol = {{function->name, pk_table_intern(&symbols->files, &path, NULL)}};
    return pk_table_intern(&symbols->functions, &symbol.key, NULL);
}

void symbols_write(const struct symbols *symbols, FILE *stream)
{
    fputs("\"symbolsFileList\":[", stream);
    PK_EACH (file, &symbols->files) {
        fputs(file == symbols->files.rows ? "" : ",", stream);
        export_json_text(stream, file->key);
    }
    fputs("],\"SymbolMap\":{", stream);
    for (uint32_t i = 0; i < symbols->functions.count; i++) {
        const struct symbol *symbol = &symbols->functions.rows[i];
        fprintf(stream, "%s\"%u\":{\"file\":%u,\"symbol\":", i ? "," : "", i,
                (uint32_t)symbol->key.file);
        export_json_text(stream, symbol->key.name);
        putc('}', stream);
    }
    putc('}', stream);
}

void symbols_clear(struct symbols *symbols)
{
    pk_table_clear(&symbols->files);
    pk_table_clear(&symbols->functions);
}
