/* Processor `rename`: replaces parts of functions' names, so that several can count as one. */
#include "base/pool.h"
#include "base/text.h"
#include "pattern/pattern.h"

#include <ctype.h>
#include <profkit/plugin.h>

enum {
    GROUPS = 10 /* \0 to \9 */
};

struct rule {
    pk_pattern pattern;
    const char *replacement;
};

struct renamer {
    const pk_host *host;
    PK_VECTOR(struct rule) rules;
    pk_pool texts;
    PK_TABLE(struct {
        const char *key; /* a name, which the host has interned */
        const char *renamed;
    })
    names;
};

static bool is_group(const char *text)
{
    return text[0] == '\\' && isdigit((unsigned char)text[1]);
}

static const char *apply(struct renamer *self, struct rule *rule, const char *name)
{
    regmatch_t groups[GROUPS];
    if (!pk_pattern_matches(&rule->pattern, name, groups, GROUPS))
        return name;
    PK_AUTO_VECTOR pk_scratch text = {0};
    pk_text_append(&text, "%.*s", (int)groups[0].rm_so, name);
    for (const char *next = rule->replacement; *next; next++) {
        const regmatch_t *group = is_group(next) ? &groups[*++next - '0'] : NULL;
        if (!group)
            pk_push(&text, *next);
        else if (group->rm_so >= 0)
            pk_append(&text, name + group->rm_so, (size_t)(group->rm_eo - group->rm_so));
    }
    pk_text_append(&text, "%s", name + groups[0].rm_eo);
    return text.count ? pk_intern(&self->texts, text.rows) : name;
}

static pk_error *rename_stack(void *instance, const pk_stack *stack, uint32_t *drop)
{
    (void)drop;
    struct renamer *self = instance;
    for (uint32_t i = 0; i < stack->entries.count; i++) {
        pk_stack_entry *entry = pk_stack_at(stack, i);
        const char **renamed = &pk_table_put(&self->names, &entry->name, NULL)->renamed;
        if (!*renamed) {
            *renamed = entry->name;
            PK_EACH (rule, &self->rules)
                *renamed = apply(self, rule, *renamed);
        }
        entry->name = *renamed;
    }
    return NULL;
}

static pk_error *warn_of_misses(void *instance, const pk_draft *draft)
{
    const struct renamer *self = instance;
    if (self->names.count && !(draft->flags & PK_DRAFT_SNAPSHOT))
        PK_EACH (rule, &self->rules)
            pk_pattern_warn_if_unused(&rule->pattern, self->host);
    return NULL;
}

/* The first = that has no \ before it ends the pattern. */
static pk_error *add_rule(struct renamer *self, const char *text)
{
    PK_AUTO_VECTOR pk_scratch pattern = {0};
    const char *next = text;
    for (; *next && *next != '='; next++) {
        if (*next == '\\' && next[1] && *++next != '=')
            pk_push(&pattern, '\\');
        pk_push(&pattern, *next);
    }
    if (!*next)
        return pk_fail_usage("rename", "rename: write '%s' as REGEX=REPLACEMENT", text);
    pk_push(&pattern, '\0');
    struct rule rule = {.replacement = next + 1};
    pk_error *error =
        pk_pattern_compile(&rule.pattern, "rename", pk_intern(&self->texts, pattern.rows));
    if (error)
        return error;
    pk_push(&self->rules, rule);
    for (next = rule.replacement; *next; next++)
        if (is_group(next) && (size_t)(next[1] - '0') > rule.pattern.regex.re_nsub)
            return pk_fail_usage("rename",
                                 "rename: '%s' has no group %c; put ( ) around the part to keep",
                                 text, next[1]);
    return NULL;
}

static void destroy(void *instance)
{
    struct renamer *self = instance;
    PK_EACH (rule, &self->rules)
        pk_pattern_clear(&rule->pattern);
    pk_vector_clear(&self->rules);
    pk_pool_clear(&self->texts);
    pk_table_clear(&self->names);
    free(self);
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct renamer *self = PK_NEW(struct renamer);
    self->host = host;
    PK_EACH_ROW (const char *, text, pk_option_list(host, "rename")) {
        pk_error *error = add_rule(self, *text);
        if (error) {
            destroy(self);
            return error;
        }
    }
    *instance = self;
    return NULL;
}

static const pk_option OPTIONS[] = {
    {.name = "rename",
     .type = PK_OPTION_TEXTS,
     .help = "In functions' names, replace the first match, as REGEX=REPLACEMENT; \\1 is a group"},
};

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_VIEW,
    .stack = rename_stack,
    .report = warn_of_misses,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 600,
    .name = "rename",
    .summary = "Renames functions by pattern, before the filters see them",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .processor = &PROCESSOR,
};
