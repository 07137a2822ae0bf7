/*
 * An example of a file reader, which `profkit report FILE` chooses by the file's content. It reads
 * a call tree in which each line has a function's own samples, and one more space for each caller:
 *
 *     # calltree
 *     main 0
 *      parse 10
 *       next_token 50
 *      render 40
 */
#include <profkit/plugin.h>

#define MAGIC "# calltree\n"

enum {
    DEPTH_LIMIT = 256,
    LINE_LIMIT = 1024
};

/* What is known of one file. */
struct tree {
    const pk_host *host;
    uint32_t frame_count;
    uint32_t depth;                  /* of the last line, plus 1 */
    pk_frame_use stack[DEPTH_LIMIT]; /* filled from its end, so that the leaf comes first */
};

static const pk_option OPTIONS[] = {
    {.name = "inputs", .type = PK_OPTION_TEXTS, .help = "The files to read"},
};

static pk_error *begin_source(const pk_host *host, const char *path)
{
    pk_source_record source = {.header = PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE),
                               .name = path};
    /* The samples are sums, so profkit must not show them on a timeline. */
    pk_property_record untimed = {.header =
                                      PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY),
                                  .key = "untimed",
                                  .value = "true"};
    pk_event_record event = {.header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                             .name = "samples"};
    const pk_record *batch[] = {&source.header, &untimed.header, &event.header};
    return host->emit(host, (pk_array)PK_ARRAY(batch));
}

/* The host merges equal frames, so each line can define its own. */
static pk_error *emit_node(struct tree *tree, const char *name, uint64_t samples)
{
    pk_symbol symbol = {.name = name};
    pk_frame_record frame = {.header = PK_RECORD_HEADER(pk_frame_record, PK_RECORD_FRAME),
                             .frame = tree->frame_count++,
                             .identity = {.path = "[calltree]", .kind = PK_MODULE_SYMBOLIC},
                             .symbols = {&symbol, 1, sizeof symbol}};
    pk_frame_use *leaf = &tree->stack[DEPTH_LIMIT - tree->depth];
    leaf->frame = frame.frame;
    pk_raw_sample_record sample = {.header =
                                       PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .weight = samples,
                                   .samples = samples,
                                   .symbolic_stack = {leaf, tree->depth, sizeof *leaf}};
    pk_error *error = pk_emit(tree->host, &frame.header);
    /* A sample whose `samples` is 0 would count as one. */
    return error || !samples ? error : pk_emit(tree->host, &sample.header);
}

static pk_error *read_line(struct tree *tree, char *line)
{
    size_t callers = strspn(line, " ");
    char *space = strrchr(line + callers, ' ');
    size_t digits = space ? strspn(space + 1, "0123456789") : 0;
    if (digits == 0 || digits > 12 || strcmp(space + 1 + digits, "\n") != 0)
        return pk_fail("expected a name, a number of samples and a newline, in up to %d bytes",
                       LINE_LIMIT - 1);
    if (callers > tree->depth || callers >= DEPTH_LIMIT)
        return pk_fail("it is indented too far");
    *space = '\0';
    tree->depth = (uint32_t)callers + 1;
    return emit_node(tree, line + callers, strtoull(space + 1, NULL, 10));
}

static pk_error *read_tree(const pk_host *host, const char *path, FILE *file)
{
    char line[LINE_LIMIT];
    if (!fgets(line, sizeof line, file) || strcmp(line, MAGIC) != 0)
        return pk_fail("it is not a call tree");
    struct tree tree = {.host = host};
    pk_error *error = begin_source(host, path);
    for (size_t number = 2; !error && fgets(line, sizeof line, file); number++)
        error = pk_error_wrap(read_line(&tree, line), "line %zu", number);
    return !error && ferror(file) ? pk_fail_errno(errno, "cannot read it") : error;
}

/* The plugin has no `create`, so `self` is the host. */
static pk_error *read_all(void *self, uint32_t *finished)
{
    *finished = 1;
    pk_array inputs = pk_option_list(self, "inputs");
    pk_error *error = NULL;
    for (uint32_t i = 0; i < inputs.count && !error; i++) {
        const char *path = pk_array_text(inputs, i);
        FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
        if (!file)
            return pk_fail_errno(errno, "cannot open %s", path);
        error = pk_error_wrap(read_tree(self, path, file), "%s", path);
        if (file != stdin)
            fclose(file);
    }
    return error;
}

static uint32_t recognizes(pk_array first_bytes)
{
    return first_bytes.count >= strlen(MAGIC) &&
           memcmp(first_bytes.rows, MAGIC, strlen(MAGIC)) == 0;
}

static const pk_collector COLLECTOR = {.size = sizeof(pk_collector), .read = read_all};
static const pk_file_reader READER = {
    .size = sizeof(pk_file_reader),
    .recognizes = recognizes,
    .format = "call trees",
};
static const pk_extension EXTENSIONS[] = {{PK_FILE_READER, &READER}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "calltree",
    .summary = "Call trees as indented text",
    .options = PK_ARRAY(OPTIONS),
    .extensions = PK_ARRAY(EXTENSIONS),
    .collector = &COLLECTOR,
};
