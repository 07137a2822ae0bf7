/*
 * A collector for tests that emits what its option `records` says, so that the core can be checked
 * against known truth. Each line is a word and then KEY=VALUE fields; see tests/e2e/script.py.
 */
#include <profkit/plugin.h>

enum {
    MOST_FIELDS = 16,
    MOST_ITEMS = 16384,
    FUNCTION_SIZE = 0x100
};

struct line {
    const pk_host *host;
    char *fields[MOST_FIELDS];
    int count;
};

static char *text(const struct line *line, const char *key)
{
    for (int i = 1; i < line->count; i++)
        if (strncmp(line->fields[i], key, strlen(key)) == 0 && line->fields[i][strlen(key)] == '=')
            return line->fields[i] + strlen(key) + 1;
    return NULL;
}

static uint64_t number_or(const struct line *line, const char *key, uint64_t otherwise)
{
    return text(line, key) ? strtoull(text(line, key), NULL, 0) : otherwise;
}

static uint64_t number(const struct line *line, const char *key)
{
    return number_or(line, key, 0);
}

static pk_error *emit(const struct line *line, pk_record *header, uint32_t size, uint32_t kind)
{
    int32_t pid = (int32_t)number_or(line, "pid", UINT64_MAX);
    *header = (pk_record){
        .size = size,
        .kind = kind,
        .time = number(line, "time"),
        .pid = pid,
        .tid =
            (int32_t)number_or(line, "tid", kind == PK_RECORD_COUNT ? UINT64_MAX : (uint64_t)pid),
        .cpu = (int32_t)number_or(line, "cpu", UINT64_MAX),
        .flags = (uint32_t)number(line, "flags"),
    };
    return pk_emit(line->host, header);
}

#define EMIT(kind, type, ...) emit(line, &(type){__VA_ARGS__}.header, sizeof(type), (kind))

static pk_array numbers(const struct line *line, const char *key, uint64_t *room)
{
    uint32_t count = 0;
    for (char *next = text(line, key); next && *next; next += *next == ',')
        room[count++] = strtoull(next, &next, 0);
    return (pk_array){room, count, sizeof *room};
}

/* This file is also built against the headers of the first release. */
#if PK_ABI >= 2
static pk_array symbolic_stack(const struct line *line)
{
    static uint64_t pairs[MOST_ITEMS];
    static pk_frame_use uses[MOST_ITEMS];
    uint32_t count = numbers(line, "symbolic", pairs).count / 2;
    for (size_t i = 0; i < count; i++)
        uses[i] = (pk_frame_use){.frame = (uint32_t)pairs[2 * i],
                                 .native_callees = (uint16_t)pairs[2 * i + 1]};
    return (pk_array){uses, count, sizeof *uses};
}

/* "key:value,key:value" */
static pk_array labels(const struct line *line)
{
    static pk_label rows[MOST_ITEMS];
    uint32_t count = 0;
    for (char *rest = text(line, "labels"); rest; count++) {
        rows[count].key = strsep(&rest, ":");
        rows[count].value = strsep(&rest, ",");
    }
    return (pk_array){rows, count, sizeof *rows};
}

static pk_error *emit_frame(const struct line *line)
{
    pk_symbol symbol = {
        .name = text(line, "name"), .file = text(line, "file"), .line = number(line, "line")};
    return EMIT(PK_RECORD_FRAME, pk_frame_record, .frame = number(line, "frame"),
                .identity.kind = PK_MODULE_SYMBOLIC, .identity.path = "[script]",
                .symbols = {&symbol, 1, sizeof symbol});
}

static pk_error *emit_custom(const struct line *line)
{
    const char *data = text(line, "data");
    return EMIT(PK_RECORD_CUSTOM, pk_custom_record, .type = text(line, "type"),
                .data = {data, strlen(data) + 1, 1});
}

#define LATER_SAMPLE_FIELDS .symbolic_stack = symbolic_stack(line), .labels = labels(line)
#else
#define LATER_SAMPLE_FIELDS
#endif

static pk_error *emit_sample(const struct line *line)
{
    static uint64_t user[MOST_ITEMS], kernel[MOST_ITEMS], ends[MOST_ITEMS];
    static pk_taken_branch branches[MOST_ITEMS];
    uint32_t branch_count = numbers(line, "branches", ends).count / 2;
    for (size_t i = 0; i < branch_count; i++)
        branches[i] = (pk_taken_branch){.from = ends[2 * i], .to = ends[2 * i + 1]};
    return EMIT(PK_RECORD_RAW_SAMPLE, pk_raw_sample_record, .event = number(line, "event"),
                .truncation = number(line, "truncation"), .weight = number_or(line, "weight", 1),
                .samples = number(line, "samples"), .user_stack = numbers(line, "stack", user),
                .kernel_stack = numbers(line, "kernel", kernel),
                .branches = {branches, branch_count, sizeof *branches}, LATER_SAMPLE_FIELDS);
}

/* "a|b^c": function a, and then c with b inlined into it. */
static pk_error *emit_names(const struct line *line)
{
    static pk_symbol symbols[MOST_ITEMS];
    static pk_named_range ranges[MOST_ITEMS];
    uint32_t count = 0;
    pk_symbol *next = symbols;
    char *rest = text(line, "functions");
    for (char *chain; (chain = strsep(&rest, "|")); count++) {
        uint64_t start = (uint64_t)count * FUNCTION_SIZE;
        pk_symbol *first = next;
        for (const char *name; (name = strsep(&chain, "^"));)
            *next++ = (pk_symbol){.name = name,
                                  .file = "/src/demo.c",
                                  .line = count + 1,
                                  .start = start,
                                  .length = FUNCTION_SIZE};
        ranges[count] = (pk_named_range){
            start, FUNCTION_SIZE, start, 0, {first, (uint32_t)(next - first), sizeof *first}};
    }
    return EMIT(PK_RECORD_NAMES, pk_names_record, .identity.path = text(line, "path"),
                .ranges = {ranges, count, sizeof *ranges});
}

static pk_error *emit_definition(const struct line *line, const char *word)
{
    if (!strcmp(word, "source"))
        return EMIT(PK_RECORD_SOURCE, pk_source_record, .name = text(line, "name"));
    if (!strcmp(word, "property"))
        return EMIT(PK_RECORD_PROPERTY, pk_property_record, .key = text(line, "key"),
                    .value = text(line, "value"));
    if (!strcmp(word, "event"))
        return EMIT(PK_RECORD_EVENT, pk_event_record, .event = number(line, "event"),
                    .name = text(line, "name"), .unit = text(line, "unit"));
    if (!strcmp(word, "metric"))
        return EMIT(PK_RECORD_METRIC, pk_metric_record, .name = text(line, "name"),
                    .numerator = text(line, "numerator"), .denominator = text(line, "denominator"),
                    .scale = (double)number(line, "scale"));
    if (!strcmp(word, "count"))
        return EMIT(
            PK_RECORD_COUNT, pk_count_record, .event = number(line, "event"),
            .value = number(line, "value"), .raw = number_or(line, "raw", number(line, "value")),
            .enabled = number_or(line, "enabled", 1), .running = number_or(line, "running", 1),
            .begin = number(line, "begin"), .end = number(line, "end"));
    if (!strcmp(word, "names"))
        return emit_names(line);
    if (!strcmp(word, "bare"))
        return emit(line, &(pk_record){0}, sizeof(pk_record), number(line, "kind"));
    return pk_fail("the script says: %s", word);
}

static pk_error *obey(const struct line *line)
{
    const char *word = line->fields[0];
    if (!strcmp(word, "sample"))
        return emit_sample(line);
#if PK_ABI >= 2
    if (!strcmp(word, "frame"))
        return emit_frame(line);
    if (!strcmp(word, "custom"))
        return emit_custom(line);
#endif
    if (!strcmp(word, "map"))
        return EMIT(PK_RECORD_MAPPING, pk_mapping_record, .identity.path = text(line, "path"),
                    .identity.kind = number(line, "kind"), .start = number(line, "start"),
                    .length = number(line, "length"), .offset = number(line, "offset"));
    if (!strcmp(word, "comm"))
        return EMIT(PK_RECORD_THREAD_NAME, pk_thread_name_record, .name = text(line, "name"));
    if (!strcmp(word, "fork"))
        return EMIT(PK_RECORD_FORK, pk_fork_record, .parent_pid = (int32_t)number(line, "parent"),
                    .parent_tid = (int32_t)number(line, "parent"));
    if (!strcmp(word, "loss"))
        return EMIT(PK_RECORD_LOSS, pk_loss_record, .lost = number(line, "lost"));
    if (!strcmp(word, "advance"))
        return line->host->advance(line->host, number(line, "time"));
    if (!strcmp(word, "crash"))
        abort();
    return emit_definition(line, word);
}

static pk_error *read_all(void *self, uint32_t *finished)
{
    const pk_host *host = self;
    pk_array records = pk_option_list(host, "records");
    pk_error *error = NULL;
    for (uint32_t i = 0; i < records.count && !error; i++) {
        struct line line = {.host = host};
        char *rest = strdup(pk_array_text(records, i));
        line.fields[line.count++] = strsep(&rest, "\t");
        while (rest && line.count < MOST_FIELDS)
            line.fields[line.count++] = strsep(&rest, "\t");
        error = obey(&line);
        free(line.fields[0]);
    }
    *finished = 1;
    return error;
}

static const pk_option OPTIONS[] = {
    {.name = "records", .type = PK_OPTION_TEXTS, .help = "The lines"}};
static const pk_collector COLLECTOR = {.size = sizeof(pk_collector), .read = read_all};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "script",
    .summary = "Emits the records that a test spells out",
    .options = PK_ARRAY(OPTIONS),
    .collector = &COLLECTOR,
};
