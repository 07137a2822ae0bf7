#include "locations.h"

#include "elf/demangle.h"

#include <inttypes.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define KERNEL_HALF (UINT64_C(1) << 63)

static void add_id(locations *self, id_table *table, uint64_t id, const char *what)
{
    bool added;
    uint32_t index = pk_table_intern(table, &id, &added);
    table->rows[index].frame = PK_NONE;
    if (!added)
        pk_import_fail(self->source->import, "two %ss have the id %" PRIu64, what, id);
}

void locations_init(locations *self, const message *source)
{
    const pprof_profile *profile = source->profile;
    *self = (locations){.source = source};
    for (size_t i = 0; i < profile->n_mapping; i++)
        add_id(self, &self->mappings, profile->mapping[i]->id, "mapping");
    for (size_t i = 0; i < profile->n_function; i++)
        add_id(self, &self->functions, profile->function[i]->id, "function");
    for (size_t i = 0; i < profile->n_location; i++)
        add_id(self, &self->locations, profile->location[i]->id, "location");
}

void locations_clear(locations *self)
{
    pk_table_clear(&self->mappings);
    pk_table_clear(&self->functions);
    pk_table_clear(&self->locations);
    pk_vector_clear(&self->chain);
    pk_vector_clear(&self->scratch);
}

/* PK_NONE if the import has failed. */
static uint32_t index_of(locations *self, id_table *table, uint64_t id, const char *what)
{
    __auto_type row = pk_table_find(table, &id);
    if (!row)
        pk_import_fail(self->source->import,
                       "the sample needs the %s with the id %" PRIu64 ", and there is none", what,
                       id);
    return self->source->import->error ? PK_NONE : (uint32_t)(row - table->rows);
}

static uint32_t line_number(int64_t line)
{
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

static void add_symbol(locations *self, const pprof_line *line)
{
    const message *source = self->source;
    uint32_t index = index_of(self, &self->functions, line->function_id, "function");
    if (index == PK_NONE)
        return;
    const pprof_function *function = source->profile->function[index];
    const char *name = message_text(source, function->name);
    const char *linkage_name = message_text(source, function->system_name);
    name = *name ? name : linkage_name;
    if (!*name)
        return;
    /* Some writers leave this to pprof. */
    if (pk_starts_with(name, "_Z") || pk_starts_with(name, "_R")) {
        linkage_name = *linkage_name ? linkage_name : name;
        name = pk_import_text(source->import, pk_demangle(name, &self->scratch));
    }
    pk_push(&self->chain, (pk_symbol){.name = name,
                                      .linkage_name = *linkage_name ? linkage_name : NULL,
                                      .file = message_text(source, function->filename),
                                      .line = line_number(line->line),
                                      .start_line = line_number(function->start_line)});
}

static void read_build_id(const char *hex, pk_module_identity *identity)
{
    size_t length = strspn(hex, "0123456789abcdefABCDEF");
    if (hex[length] || length % 2 || length / 2 > PK_BUILD_ID_MAX)
        return;
    for (; *hex; hex += 2)
        identity->build_id[identity->build_id_size++] =
            (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
}

static uint32_t kind_of(const char *path, uint64_t address)
{
    if (pk_starts_with(path, KERNEL_NAME))
        return PK_MODULE_KERNEL;
    if (strcmp(path, "[vdso]") == 0)
        return PK_MODULE_VDSO;
    if (strcmp(path, "[anon]") == 0 || strcmp(path, "//anon") == 0)
        return PK_MODULE_ANONYMOUS;
    return address >= KERNEL_HALF || strstr(pk_base_name(path), ".ko") ? PK_MODULE_KERNEL_MODULE
                                                                       : PK_MODULE_FILE;
}

/* Sets the module and the offset. */
static void place_frame(locations *self, const pprof_location *location, pk_frame_record *frame)
{
    const message *source = self->source;
    uint32_t index = location->mapping_id
                         ? index_of(self, &self->mappings, location->mapping_id, "mapping")
                         : PK_NONE;
    const pprof_mapping *mapping = index == PK_NONE ? NULL : source->profile->mapping[index];
    const char *path = mapping ? message_text(source, mapping->filename) : "";
    pk_module_identity *identity = &frame->identity;
    if (mapping)
        read_build_id(message_text(source, mapping->build_id), identity);
    bool is_mapped =
        mapping && (*path || identity->build_id_size) && location->address >= mapping->memory_start;
    if (self->chain.count && (!location->address || (!is_mapped && *path))) {
        *identity = (pk_module_identity){*path ? path : "[pprof]", .kind = PK_MODULE_SYMBOLIC};
    } else if (!is_mapped) {
        *identity = (pk_module_identity){"[unknown]", .kind = PK_MODULE_UNMAPPED};
        frame->offset = location->address;
    } else {
        identity->kind = kind_of(path, location->address);
        identity->path = identity->kind == PK_MODULE_KERNEL ? KERNEL_NAME : *path ? path : NULL;
        /* perf gives the kernel's address as its offset. */
        frame->offset = location->address - mapping->memory_start +
                        (mapping->file_offset < KERNEL_HALF || identity->kind == PK_MODULE_ANONYMOUS
                             ? mapping->file_offset
                             : 0);
    }
}

/* profkit calls code without a name "MODULE+0xSTART". Read back, that still has none. */
static void forget_made_up_name(pk_symbol *symbol, const pk_module_identity *identity)
{
    const char *module = pk_base_name(identity->path ? identity->path : "");
    if (identity->kind == PK_MODULE_SYMBOLIC || !pk_starts_with(symbol->name, module) ||
        !pk_starts_with(symbol->name + strlen(module), "+0x"))
        return;
    char *end;
    uint64_t start = strtoull(symbol->name + strlen(module) + 1, &end, 16);
    if (!*end)
        *symbol = (pk_symbol){.name = "", .start = start, .length = 1};
}

static uint32_t make_frame(locations *self, const pprof_location *location, bool may_be_marker)
{
    self->chain.count = 0;
    for (size_t i = 0; i < location->n_line; i++)
        if (location->line[i]->function_id)
            add_symbol(self, location->line[i]);
    pk_symbol *only = self->chain.count == 1 ? self->chain.rows : NULL;
    if (may_be_marker && only && !location->mapping_id) {
        if (strcmp(only->name, "[truncated]") == 0)
            return LOCATION_TRUNCATED;
        if (strcmp(only->name, "[no stack]") == 0)
            return LOCATION_NO_STACK;
    }
    pk_frame_record frame = {.symbols = PK_ARRAY_OF(&self->chain)};
    place_frame(self, location, &frame);
    if (only)
        forget_made_up_name(only, &frame.identity);
    return pk_import_add_frame(self->source->import, &frame);
}

uint32_t locations_frame(locations *self, uint64_t id, bool is_outermost)
{
    uint32_t index = index_of(self, &self->locations, id, "location");
    if (index == PK_NONE)
        return 0;
    uint32_t *known = &self->locations.rows[index].frame;
    if (*known == PK_NONE || (*known >= LOCATION_NO_STACK && !is_outermost))
        *known = make_frame(self, self->source->profile->location[index], is_outermost);
    return *known;
}
