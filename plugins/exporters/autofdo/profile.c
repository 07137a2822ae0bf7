#include "profile.h"

#include <inttypes.h>
#include <profkit/name.h>

/* At the start of a name, these would begin a count, an inner line, a comment or a context. */
#define SPECIAL_FIRST "0123456789 #!["

typedef struct writer {
    const profile *tree;
    FILE *file;
    PK_VECTOR(const entry *) sorted;
    uint32_t *first_child; /* by entry: an index into `sorted` */
} writer;

uint32_t profile_entry(profile *tree, entry_key key)
{
    key.name = pk_intern(&tree->names, key.name);
    return pk_table_intern(&tree->entries, &key, NULL);
}

void profile_clear(profile *tree)
{
    pk_table_clear(&tree->entries);
    pk_pool_clear(&tree->names);
}

/* The bytes of a character that may stand as it is, or 0. A colon and a digit would end a target.
 */
static size_t plain_size(const char *name, const char *next)
{
    if ((next == name && strchr(SPECIAL_FIRST, *next)) ||
        (next[0] == ':' && next[1] >= '0' && next[1] <= '9'))
        return 0;
    return pk_plain_character(next);
}

static bool is_plain(const char *name)
{
    const char *next = name;
    for (size_t size; (size = plain_size(name, next));)
        next += size;
    return !*next;
}

static void write_name(FILE *file, const char *name)
{
    size_t size;
    for (const char *next = name; *next; next += PK_MAX(size, 1)) {
        size = plain_size(name, next);
        if (size)
            fwrite(next, 1, size, file);
        else
            fprintf(file, "\\x%02x", (unsigned char)*next);
    }
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = *(const entry *const *)left, *b = *(const entry *const *)right;
    const int orders[] = {
        PK_COMPARE(a->key.parent, b->key.parent),
        PK_COMPARE(a->key.kind, b->key.kind),
        PK_COMPARE(a->key.at.offset, b->key.at.offset),
        PK_COMPARE(a->key.at.discriminator, b->key.at.discriminator),
        PK_COMPARE(b->count, a->count),
    };
    for (size_t i = 0; i < PK_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return a->key.name ? strcmp(a->key.name, b->key.name) : 0;
}

/* Each entry but a target begins a line, and so ends the one before it. */
static void write_entry(const writer *self, const entry *subject, int depth)
{
    const entry_key *key = &subject->key;
    if (key->kind == ENTRY_TARGET) {
        fputc(' ', self->file);
    } else if (depth) {
        fprintf(self->file, "\n%*s%u", depth, "", key->at.offset);
        if (key->at.discriminator)
            fprintf(self->file, ".%u", key->at.discriminator);
        fputs(": ", self->file);
    }
    if (key->name) {
        write_name(self->file, key->name);
        fputc(':', self->file);
    }
    fprintf(self->file, "%" PRIu64, subject->count);
    if (!depth)
        fprintf(self->file, ":%" PRIu64, subject->head);

    uint32_t index = subject - self->tree->entries.rows;
    for (uint32_t i = self->first_child[index];
         i < self->sorted.count && self->sorted.rows[i]->key.parent == index; i++)
        write_entry(self, self->sorted.rows[i], depth + 1);
}

uint32_t profile_write(const profile *tree, FILE *file)
{
    PK_AUTO_FREE uint32_t *first_child = pk_allocate(tree->entries.count, sizeof *first_child);
    writer self = {tree, file, .first_child = first_child};
    PK_EACH (subject, &tree->entries)
        pk_push(&self.sorted, subject);
    pk_sort(&self.sorted, compare_entries);
    for (uint32_t i = self.sorted.count; i--;)
        if (self.sorted.rows[i]->key.parent != PK_NONE)
            first_child[self.sorted.rows[i]->key.parent] = i;
    PK_EACH (subject, &self.sorted) {
        if ((*subject)->key.parent == PK_NONE) {
            write_entry(&self, *subject, 0);
            fputc('\n', file);
        }
    }
    pk_vector_clear(&self.sorted);

    uint32_t changed = 0;
    for (uint32_t i = 0; i < tree->names.texts.count; i++)
        changed += !is_plain(pk_pool_text(&tree->names, i));
    return changed;
}
