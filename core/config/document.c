#include "config/document.h"

void document_deinit(struct document *document)
{
    pk_arena_clear(&document->arena);
}

const char *document_text(struct document *document, const char *text)
{
    return pk_arena_text(&document->arena, text, strlen(text));
}

struct node *node_create(struct document *document, enum node_kind kind, const char *place)
{
    struct node *node = pk_arena_allocate(&document->arena, sizeof *node);
    node->kind = kind;
    node->place = node->key_place = document_text(document, place);
    return node;
}

struct node *node_create_text(struct document *document, const char *text, const char *place)
{
    struct node *node = node_create(document, NODE_TEXT, place);
    node->text = document_text(document, text);
    return node;
}

struct node *node_append(struct node *parent, struct node *child)
{
    child->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    return parent->last = child;
}

void node_detach(struct node *parent, const struct node *unwanted)
{
    struct node *child = parent->first;
    parent->first = parent->last = NULL;
    while (child) {
        struct node *next = child->next;
        if (child != unwanted)
            node_append(parent, child);
        child = next;
    }
}

void node_remove(struct node *map, const char *key)
{
    for (const struct node *child; (child = node_find(map, key));)
        node_detach(map, child);
}

bool same_key(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if ((*a == '_' ? '-' : *a) != (*b == '_' ? '-' : *b))
            return false;
    return *a == *b;
}

struct node *node_find(const struct node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP)
        return NULL;
    EACH_CHILD (child, map)
        if (same_key(child->key, key))
            return child;
    return NULL;
}

struct node *node_put(struct document *document, struct node *map, const char *key,
                      struct node *value)
{
    node_remove(map, key);
    value->key = document_text(document, key);
    return node_append(map, value);
}

struct node *node_ensure(struct document *document, struct node *map, const char *key,
                         enum node_kind kind)
{
    struct node *value = node_find(map, key);
    if (!value)
        return node_put(document, map, key, node_create(document, kind, map->place));
    if (value->kind == NODE_EMPTY)
        value->kind = kind;
    return value;
}

const char *node_kind_name(const struct node *node)
{
    static const char *const names[] = {"nothing", "a single value", "a list", "a map"};
    return names[node->kind];
}

pk_error *fail_at(const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *error = pk_error_create(PK_ERROR_USAGE, NULL, NULL, format, arguments);
    va_end(arguments);
    return pk_error_wrap(error, "%s", place);
}
