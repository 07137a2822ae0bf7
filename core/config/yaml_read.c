#include "config/yaml_file.h"

#include "base/pool.h"

#include <errno.h>
#include <yaml.h>

/* What a web page leaves in text that is copied from it. */
#define NO_BREAK_SPACE "\xc2\xa0"
#define NO_BREAK_CURE "the file has no-break spaces; replace them with ordinary ones"
#define CODE_FENCE "```"

struct reader {
    struct document *document;
    const char *name;
    const char *text;
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    char *place; /* of the event */
    pk_pool anchor_names;
    PK_VECTOR(const struct node *) anchors; /* by the number of their name */
    size_t nodes;
};

static bool holds(const struct reader *reader, const char *part)
{
    return memmem(reader->text, reader->size, part, strlen(part));
}

static pk_error *syntax_error(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->problem_mark.line + 1;
    size_t column = parser->problem_mark.column + 1;
    const char *cure = "";
    if (parser->error == YAML_READER_ERROR) {
        line = column = 1;
        for (size_t i = 0; i < PK_MIN(parser->problem_offset, reader->size); i++) {
            line += reader->text[i] == '\n';
            column = reader->text[i] == '\n' ? 1 : column + 1;
        }
        cure = "; a pipeline is YAML text, saved as UTF-8";
    } else if (holds(reader, NO_BREAK_SPACE)) {
        cure = "; " NO_BREAK_CURE;
    } else if (parser->error == YAML_SCANNER_ERROR && holds(reader, CODE_FENCE)) {
        cure = "; remove Markdown's " CODE_FENCE " lines";
    } else if (parser->error == YAML_SCANNER_ERROR && holds(reader, "\t")) {
        cure = "; indent with spaces, not tabs";
    }
    return pk_fail_usage(NULL, "%s:%zu:%zu: %s%s%s%s", reader->name, line, column,
                         parser->problem ? parser->problem : "out of memory",
                         parser->context ? " " : "", parser->context ? parser->context : "", cure);
}

static pk_error *next_event(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return syntax_error(reader);
    free(reader->place);
    reader->place = pk_format("%s:%zu:%zu", reader->name, reader->event.start_mark.line + 1,
                              reader->event.start_mark.column + 1);
    return NULL;
}

static pk_error *check_limits(struct reader *reader, int depth)
{
    if (depth > PIPELINE_DEPTH_LIMIT)
        return fail_at(reader->place, "nested more than %d levels deep", PIPELINE_DEPTH_LIMIT);
    if (++reader->nodes > PIPELINE_NODE_LIMIT)
        return fail_at(reader->place, "more than %d values, with aliases expanded",
                       PIPELINE_NODE_LIMIT);
    return NULL;
}

static pk_error *copy_node(struct reader *reader, const struct node *original, int depth,
                           struct node **copy)
{
    *copy = pk_arena_copy(&reader->document->arena, original, sizeof *original);
    (*copy)->first = (*copy)->last = (*copy)->next = NULL;
    pk_error *error = check_limits(reader, depth);
    for (const struct node *child = original->first; child && !error; child = child->next) {
        struct node *child_copy;
        error = copy_node(reader, child, depth + 1, &child_copy);
        node_append(*copy, child_copy);
    }
    return error;
}

static uint32_t anchor_number(struct reader *reader, const yaml_char_t *anchor)
{
    const char *name = (const char *)anchor;
    uint32_t number = pk_pool_number(&reader->anchor_names, name, strlen(name));
    pk_fill(&reader->anchors, number + 1);
    return number;
}

static pk_error *read_alias(struct reader *reader, int depth, struct node **node)
{
    const yaml_char_t *name = reader->event.data.alias.anchor;
    uint32_t number = anchor_number(reader, name);
    if (!reader->anchors.rows[number])
        return fail_at(reader->place, "no earlier value is marked &%s", name);
    return copy_node(reader, reader->anchors.rows[number], depth, node);
}

static pk_error *read_scalar(struct reader *reader, struct node *node)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length)
        return fail_at(reader->place, "a value cannot hold a NUL character");
    /* Every other plain word, `null` and `~` too, is text: it may be a command's argument. */
    bool empty = !*text && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->kind = empty ? NODE_EMPTY : NODE_TEXT;
    node->text = document_text(reader->document, text);
    return NULL;
}

static pk_error *read_node(struct reader *reader, int depth, struct node **result);

static pk_error *read_children(struct reader *reader, int depth, struct node *parent)
{
    for (struct node *key = NULL;;) {
        pk_error *error = next_event(reader);
        if (error || reader->event.type == YAML_SEQUENCE_END_EVENT ||
            reader->event.type == YAML_MAPPING_END_EVENT)
            return error;
        struct node *child;
        if ((error = read_node(reader, depth + 1, &child)))
            return error;
        if (parent->kind == NODE_MAP && !key) {
            if (child->kind != NODE_TEXT)
                return fail_at(child->place,
                               "expected a key, found %s; put quotes around a text "
                               "that has brackets",
                               node_kind_name(child));
            if (strstr(child->text, NO_BREAK_SPACE))
                return fail_at(child->place, NO_BREAK_CURE);
            key = child;
            continue;
        }
        child->key = key ? key->text : NULL;
        child->key_place = key ? key->place : child->place;
        node_append(parent, child);
        key = NULL;
    }
}

/* Reads the node that the current event begins. */
static pk_error *read_node(struct reader *reader, int depth, struct node **result)
{
    const yaml_event_t *event = &reader->event;
    struct node *node = *result = node_create(reader->document, NODE_EMPTY, reader->place);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, result);
    pk_error *error = check_limits(reader, depth);
    if (error)
        return error;

    const yaml_char_t *anchor = event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        anchor = event->data.sequence_start.anchor;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = NODE_MAP;
        anchor = event->data.mapping_start.anchor;
    }
    uint32_t number = anchor ? anchor_number(reader, anchor) : PK_NONE;
    error =
        node->kind == NODE_EMPTY ? read_scalar(reader, node) : read_children(reader, depth, node);
    if (number != PK_NONE)
        reader->anchors.rows[number] = node;
    return error;
}

static pk_error *read_stream(struct reader *reader, struct node **result)
{
    *result = node_create(reader->document, NODE_EMPTY, reader->name);
    for (;;) {
        pk_error *error = next_event(reader);
        if (error || reader->event.type == YAML_STREAM_END_EVENT)
            return error;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node *node;
        if ((error = next_event(reader)) || (error = read_node(reader, 0, &node)))
            return error;
        if (node->kind == NODE_EMPTY)
            continue;
        if ((*result)->kind != NODE_EMPTY)
            return fail_at(node->place,
                           "a second document begins here; keep one pipeline per file");
        *result = node;
    }
}

pk_error *yaml_read_text(struct document *document, const char *name, const char *text, size_t size,
                         struct node **node)
{
    struct reader reader = {.document = document, .name = name, .text = text, .size = size};
    if (!yaml_parser_initialize(&reader.parser))
        pk_out_of_memory();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
    pk_error *error = read_stream(&reader, node);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    free(reader.place);
    pk_pool_clear(&reader.anchor_names);
    pk_vector_clear(&reader.anchors);
    return error;
}

pk_error *yaml_read_file(struct document *document, const char *path)
{
    PK_AUTO_FCLOSE FILE *file = strcmp(path, "-") ? fopen(path, "re") : fdopen(dup(0), "r");
    PK_AUTO_FREE char *text = pk_allocate(PIPELINE_SIZE_LIMIT + 1, 1);
    size_t size = file ? fread(text, 1, PIPELINE_SIZE_LIMIT + 1, file) : 0;
    if (!file || ferror(file))
        return fail_at(path, "cannot read the pipeline: %s", strerror(errno));
    if (size > PIPELINE_SIZE_LIMIT)
        return fail_at(path, "larger than 1 MiB, the limit for a pipeline; is it the right file?");

    struct node *root;
    pk_error *error = yaml_read_text(document, path, text, size, &root);
    if (error)
        return error;
    if (root->kind != NODE_MAP)
        return fail_at(root->place, "expected keys such as 'collectors:', found %s",
                       node_kind_name(root));
    document->root = root;
    return NULL;
}
