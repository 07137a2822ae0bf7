/*
 * A pipeline as it was written: a tree of texts, lists and maps. Files and command lines both make
 * one, and every node remembers its place for messages.
 */
#ifndef CORE_CONFIG_DOCUMENT_H
#define CORE_CONFIG_DOCUMENT_H

#include "base/memory.h"

#include <profkit/error.h>

enum node_kind {
    NODE_EMPTY,
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP
};

struct node {
    enum node_kind kind;
    const char *text;
    const char *place; /* "file:line:column", or a flag */
    const char *key;   /* in a map */
    const char *key_place;
    bool from_flag;
    struct node *first;
    struct node *last;
    struct node *next;
};

struct document {
    pk_arena arena;
    struct node *root; /* a map */
};

#define EACH_CHILD(child, parent)                                            \
    for (struct node * (child) = (parent) ? (parent)->first : NULL; (child); \
         (child) = (child)->next)

void document_deinit(struct document *document);

const char *document_text(struct document *document, const char *text);

/* Nodes that are not yet in the tree. Texts are copied. */
struct node *node_create(struct document *document, enum node_kind kind, const char *place);
struct node *node_create_text(struct document *document, const char *text, const char *place);

struct node *node_append(struct node *parent, struct node *child);
void node_detach(struct node *parent, const struct node *unwanted);
void node_remove(struct node *map, const char *key);

/* In keys, '_' is as good as '-'. */
bool same_key(const char *a, const char *b);

/* NULL if there is no such key, or no map. */
struct node *node_find(const struct node *map, const char *key);

/* Adds or replaces the value of a key, and returns it. */
struct node *node_put(struct document *document, struct node *map, const char *key,
                      struct node *value);

/* The value of a key; a new node of the given kind if it was missing or empty. */
struct node *node_ensure(struct document *document, struct node *map, const char *key,
                         enum node_kind kind);

/* "a list", for messages. */
const char *node_kind_name(const struct node *node);

/* A user's mistake at a place. */
PK_PRINTF(2, 3) pk_error *fail_at(const char *place, const char *format, ...);

#endif
