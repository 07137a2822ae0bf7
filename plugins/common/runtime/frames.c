#include "runtime/frames.h"

#include "base/sized.h"

static void add_text(pk_bytes *key, const char *text)
{
    pk_append(key, text ?: "", strlen(text ?: "") + 1);
}

uint32_t pk_runtime_unknown_frame(struct pk_runtime_run *run, const struct language *language)
{
    PK_AUTO_FREE char *name = pk_format("[unknown %s function]", language->calls->language);
    pk_symbol symbol = {.name = name};
    return pk_runtime_frame(run, language, 0, (pk_array){&symbol, 1, sizeof symbol});
}

uint32_t pk_runtime_frame(struct pk_runtime_run *run, const struct language *language,
                          uint32_t flags, pk_array symbols)
{
    pk_bytes *key = &run->frame_key;
    key->count = 0;
    add_text(key, language->plugin);
    pk_append(key, &flags, sizeof flags);
    pk_symbol symbol = {0};
    for (uint32_t i = 0; i < symbols.count; i++) {
        PK_COPY_ROW(&symbol, symbols, i);
        if (!symbol.name || !*symbol.name)
            break;
        add_text(key, symbol.name);
        add_text(key, symbol.linkage_name);
        add_text(key, symbol.file);
        pk_append(key, &symbol.line, sizeof symbol.line);
        pk_append(key, &symbol.start_line, sizeof symbol.start_line);
    }
    if (!symbol.name || !*symbol.name)
        return pk_runtime_unknown_frame(run, language);
    uint32_t known = run->frames.arrays.count;
    uint32_t frame = pk_array_pool_number(&run->frames, PK_ARRAY_OF(key));
    if (frame < known || run->error)
        return frame;

    PK_AUTO_FREE char *common = pk_format("[%s]", language->plugin);
    bool has_own_module =
        language->calls->flags & PK_RUNTIME_FILES_ARE_MODULES && symbol.file && *symbol.file;
    pk_frame_record record = {
        PK_RECORD_HEADER(pk_frame_record, PK_RECORD_FRAME), .frame = frame,
        .identity = {.path = has_own_module ? symbol.file : common, .kind = PK_MODULE_SYMBOLIC},
        .symbols = symbols};
    record.header.flags =
        PK_FRAME_RUNTIME | (flags & (PK_FRAME_INTERPRETED | PK_FRAME_JIT | PK_FRAME_SYNTHETIC));
    run->error = pk_emit(run->host, &record.header);
    return frame;
}
