#include "simpleperf.h"

#include "base/text.h"
#include "event_names.h"
#include "events.h"
#include "facts.h"
#include "files.h"
#include "simpleperf_file.pb-c.h"
#include "symbol_maps.h"

enum file_type {
    FILE_KERNEL_MODULE = 1,
    FILE_ELF = 2,
    FILE_SYMBOL_MAP = 4
};

/* `offset` is that of `address` in the file or, for a kernel module, in memory; NULL if unknown. */
static known_file *put_file(recording *file, const char *path, uint32_t type, uint64_t address,
                            const uint64_t *offset)
{
    known_file *known = files_put(file, path);
    if (type == FILE_SYMBOL_MAP)
        symbol_maps_add(file, path);
    bool is_linked = type == FILE_ELF || type == FILE_KERNEL_MODULE;
    /* The addresses in a dex file are its offsets. */
    known->text_address = is_linked ? address : 0;
    known->text_offset = is_linked && offset ? *offset : 0;
    known->has_text_offset = !is_linked || (offset && *offset != UINT64_MAX);
    /* Java frames point into dex files, which are not executable. */
    file->decoder.data_mappings = true;
    return known;
}

static void read_file(recording *file, pk_cursor *entry)
{
    const char *path = pk_cursor_text(entry);
    uint32_t type = pk_cursor_u32(entry);
    uint64_t address = pk_cursor_u64(entry);
    known_file *known = files_put(file, path);
    for (uint32_t left = pk_cursor_u32(entry); left > 0 && !entry->failed; left--) {
        uint64_t start = pk_cursor_u64(entry);
        uint32_t length = pk_cursor_u32(entry);
        const char *name = pk_cursor_text(entry);
        files_add_symbol(file, known, start, length, name, strlen(name));
    }
    pk_cursor tail = *entry;
    uint64_t offset = pk_cursor_u64(&tail);
    put_file(file, path, type, address, tail.failed ? NULL : &offset);
}

void simpleperf_read_files(recording *file, pk_cursor *section)
{
    while (pk_cursor_left(section) && !section->failed) {
        pk_cursor entry = pk_cursor_part(section, pk_cursor_u32(section));
        read_file(file, &entry);
        section->failed |= entry.failed;
    }
}

static void read_file_message(recording *file, const Simpleperf__File *message)
{
    const Simpleperf__File__Placement *place =
        message->in_file ? message->in_file : message->in_memory;
    known_file *known = put_file(file, message->path, message->type, message->text_address,
                                 place ? &place->offset : NULL);
    for (size_t i = 0; i < message->n_symbols; i++) {
        const Simpleperf__File__Symbol *symbol = message->symbols[i];
        files_add_symbol(file, known, symbol->address, symbol->length,
                         (const char *)symbol->name.data, symbol->name.len);
    }
}

void simpleperf_read_file_messages(recording *file, pk_cursor *section)
{
    while (pk_cursor_left(section) && !section->failed) {
        pk_cursor entry = pk_cursor_part(section, pk_cursor_u32(section));
        Simpleperf__File *message =
            pk_cursor_left(&entry)
                ? simpleperf__file__unpack(NULL, pk_cursor_left(&entry), entry.next)
                : NULL;
        section->failed |= !message;
        if (!message)
            return;
        read_file_message(file, message);
        simpleperf__file__free_unpacked(message, NULL);
    }
}

/* Each line is NAME,TYPE,CONFIG. */
static void read_event_names(recording *file, const char *lines)
{
    PK_AUTO_FREE char *copy = pk_strdup(lines);
    char *rest = copy;
    for (uint32_t index = 0; rest; index++) {
        char *line = strsep(&rest, "\n");
        char *config = strrchr(line, ',');
        char *type = config ? memrchr(line, ',', config - line) : NULL;
        if (!type)
            continue;
        *type = '\0';
        event_names_set_by_config(file, strtoul(type + 1, NULL, 10), strtoull(config + 1, NULL, 10),
                                  line);
        event_names_set_by_index(file, index, line);
    }
}

void simpleperf_read_meta_info(recording *file, pk_cursor *section)
{
    static const struct {
        const char *key;
        const char *property;
    } shown[] = {
        {"simpleperf_version", "simpleperf-version"},
        {"product_props", "device"},
        {"android_version", "android"},
        {"app_package_name", "app"},
    };
    while (pk_cursor_left(section) && !section->failed) {
        const char *key = pk_cursor_text(section);
        const char *value = pk_cursor_text(section);
        if (strcmp(key, "event_type_info") == 0)
            read_event_names(file, value);
        else if (strcmp(key, "trace_offcpu") == 0)
            file->events->traces_off_cpu = strcmp(value, "true") == 0;
        else if (strcmp(key, "timestamp") == 0)
            facts_set_start(file, strtoull(value, NULL, 10));
        for (size_t i = 0; i < PK_COUNT_OF(shown); i++)
            if (strcmp(key, shown[i].key) == 0)
                facts_add(file, shown[i].property, value);
    }
}

/* A copy of /proc/kallsyms, whose lines are ADDRESS TYPE NAME, and maybe a tab and a module. */
pk_error *simpleperf_read_kernel_symbols(recording *file, pk_cursor body)
{
    pk_cursor table = pk_cursor_part(&body, pk_cursor_u32(&body));
    PK_AUTO_FREE char *text =
        pk_format("%.*s", (int)pk_cursor_left(&table), (const char *)table.next);
    known_file *kernel = files_put(file, PK_PERF_KERNEL_PATH);
    for (char *rest = text; rest;) {
        char *after;
        uint64_t address = strtoull(strsep(&rest, "\n"), &after, 16);
        if (address != 0 && strlen(after) > strlen(" T ") && strchr("TtWw", after[1])) {
            const char *name = after + strlen(" T ");
            files_add_symbol(file, kernel, address, 0, name, strcspn(name, "\t "));
        }
    }
    return pk_cursor_check(&body, "the kernel's symbol table");
}

/* The ids of events that were opened after the header had been written. */
pk_error *simpleperf_read_event_ids(recording *file, pk_cursor body)
{
    uint64_t left = pk_cursor_u64(&body);
    if (pk_cursor_holds(&body, left, 2 * sizeof(uint64_t))) {
        pk_error *error = events_check_ids(file->decoder.ids.count + left, pk_cursor_offset(&body));
        if (error)
            return error;
    }
    for (; left > 0 && !body.failed; left--) {
        uint64_t stream = pk_cursor_u64(&body);
        uint64_t id = pk_cursor_u64(&body);
        if (!body.failed && stream < file->decoder.streams.count)
            pk_perf_add_id(&file->decoder, stream, id);
    }
    return pk_cursor_check(&body, "a list of event ids");
}
