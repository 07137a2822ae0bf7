/*
 * A short form leaves out groups in brackets. Where two names then read alike, each reveals the
 * place at which they first differ: the groups around that place come back, but of their arguments
 * only the one that holds it.
 */
#include "base/short_name.h"

#include <ctype.h>

#define ELISION "..."

enum {
    MOST_REVEALED = 6, /* names that still read alike are then shown whole */
    DEEPEST_SHOWN = 64
};

struct form {
    const char *name; /* past its return type */
    const char *revealed[MOST_REVEALED];
    uint32_t revealed_count;
    uint32_t text; /* its number in the pool */
};

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* The length of a piece such as `operator<<` or `->`, whose brackets and spaces are its own; or 0.
 */
static size_t literal_length(const char *name, const char *at)
{
    static const char *const operators[] = {
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">", " "};
    if (*at == '-')
        return at[1] == '>' ? strlen("->") : 0;
    if (*at != 'o' || !pk_starts_with(at, "operator") || (at > name && is_in_word(at[-1])))
        return 0;
    size_t length = strlen("operator");
    for (size_t i = 0; i < PK_COUNT_OF(operators); i++)
        if (pk_starts_with(at + length, operators[i]))
            return length + strlen(operators[i]);
    return length + strspn(at + length, "+-*/%^&|~!=,");
}

/* Past the character, literal or group at `at`. NULL if the group never ends. */
static const char *step(const char *name, const char *at)
{
    uint32_t angles = 0, others = 0;
    do {
        size_t literal = literal_length(name, at);
        if (!*at)
            return NULL;
        if (!literal && strchr("([{", *at))
            others++;
        else if (!literal && strchr(")]}", *at) && others)
            others--;
        else if (!literal && !others && (*at == '<' || (*at == '>' && angles)))
            angles += *at == '<' ? 1 : -1U; /* within other brackets they may be comparisons */
        at += PK_MAX(literal, 1);
    } while (angles || others);
    return at;
}

/* Only a template has one. NULL if the brackets do not match, as in no name of C++ or Rust. */
static const char *skip_return_type(const char *name)
{
    const char *start = name;
    bool has_parameters = false, is_template = false;
    for (const char *at = name, *previous = " "; *at;) {
        if (*at == '(' && !strchr(" :", *previous)) {
            has_parameters = true;
            is_template |= *previous == '<';
        }
        previous = at;
        if (*at == ' ' && !has_parameters && at[1] != '<')
            start = at + 1;
        if (!(at = step(name, at)))
            return NULL;
    }
    return is_template ? start : name;
}

/* Past the qualifiers and marks of clones that follow parameters. */
static const char *skip_qualifiers(const char *at)
{
    static const char *const words[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < PK_COUNT_OF(words); i++)
        at += pk_starts_with(at, words[i]) ? strlen(words[i]) : 0;
    while (pk_starts_with(at, " [clone ") && strchr(at, ']'))
        at = strchr(at, ']') + 1;
    return at;
}

/* A part that can be left out: from `at`, with brackets from `open` to `close`, and up to `end`. */
struct group {
    const char *open;
    const char *close;
    const char *end;
};

/* `end` is that of the name, or of the argument that `at` is in. */
static bool find_group(const char *name, const char *at, const char *end, bool follows_name,
                       struct group *group)
{
    /* Nobody writes these namespaces. */
    static const char *const unwritten[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    for (size_t i = 0; !follows_name && i < PK_COUNT_OF(unwritten); i++)
        if (*at == *unwritten[i] && pk_starts_with(at, unwritten[i]))
            return (*group = (struct group){.end = at + strlen(unwritten[i])}).end;
    if (*at == '[' && pk_starts_with(at, "[abi:"))
        return (*group = (struct group){.end = step(name, at)}).end;
    /* Rust writes `::<T>`, and `operator<` is followed by a space. */
    const char *open = pk_starts_with(at, "::<") && !pk_starts_with(at, "::<impl ") ? at + 2
                       : pk_starts_with(at, " <") && at > name && at[-1] == '<'     ? at + 1
                                                                                    : at;
    const char *past = follows_name && (*open == '<' || *open == '(') ? step(name, open) : NULL;
    if (!past)
        return false;
    *group = (struct group){open, past - 1, *open == '(' ? skip_qualifiers(past) : past};
    return *open == '<' || group->end >= end || strchr(":#@", *group->end);
}

static bool reveals(const struct form *form, const char *first, const char *last)
{
    for (uint32_t i = 0; i < form->revealed_count; i++)
        if (form->revealed[i] >= first && form->revealed[i] <= last)
            return true;
    return false;
}

static void write_part(const struct form *form, const char *at, const char *end, int depth,
                       pk_scratch *out);

static void write_arguments(const struct form *form, const struct group *group, int depth,
                            pk_scratch *out)
{
    bool was_left_out = false;
    for (const char *first = group->open + 1, *past = first; first < group->close;
         first = past + 1) {
        for (past = first; past < group->close && *past != ',';)
            past = step(form->name, past) ?: group->close;
        past = PK_MIN(past, group->close);
        bool is_shown = reveals(form, first, past) && depth < DEEPEST_SHOWN;
        if ((is_shown || !was_left_out) && first > group->open + 1)
            pk_append(out, ", ", strlen(", "));
        if (is_shown)
            write_part(form, first + (*first == ' '), past - (past[-1] == ' '), depth + 1, out);
        else if (!was_left_out)
            pk_append(out, ELISION, strlen(ELISION));
        was_left_out = !is_shown;
    }
}

static void write_group(const struct form *form, const char *at, const struct group *group,
                        int depth, pk_scratch *out)
{
    /* Where one name ends and another goes on with a qualifier, both show their brackets. */
    bool ends_here = group->open && *group->open == '(' && !*group->end;
    if (!reveals(form, at, group->end - !ends_here))
        return;
    if (!group->open) {
        pk_append(out, at, (size_t)(group->end - at));
        return;
    }
    pk_append(out, at, (size_t)(group->open + 1 - at));
    write_arguments(form, group, depth, out);
    bool shows_qualifiers = reveals(form, group->close + 1, group->end);
    pk_append(out, group->close, shows_qualifiers ? (size_t)(group->end - group->close) : 1);
}

static void write_part(const struct form *form, const char *at, const char *end, int depth,
                       pk_scratch *out)
{
    for (bool follows_name = false; at < end;) {
        struct group group;
        if (find_group(form->name, at, end, follows_name, &group)) {
            write_group(form, at, &group, depth, out);
            at = group.end;
            continue;
        }
        size_t literal = literal_length(form->name, at);
        follows_name = literal || is_in_word(*at) || *at == ']';
        pk_append(out, at, PK_MAX(literal, 1));
        at += PK_MAX(literal, 1);
    }
}

static struct form form_of(const char *name)
{
    return (struct form){.name = pk_name_may_shorten(name) ? skip_return_type(name) : NULL};
}

static const char *write_form(const struct form *form, const char *name, pk_scratch *out)
{
    if (!form->name)
        return name;
    out->count = 0;
    write_part(form, form->name, form->name + strlen(form->name), 0, out);
    pk_push(out, '\0');
    return *out->rows ? out->rows : name;
}

const char *pk_bare_name(const char *name, pk_scratch *scratch)
{
    struct form form = form_of(name);
    return write_form(&form, name, scratch);
}

static bool is_up_to_parameters(const char *name, const char *wanted)
{
    return name && pk_starts_with(name, wanted) && strchr("(", name[strlen(wanted)]);
}

bool pk_name_is(const char *name, const char *wanted)
{
    if (is_up_to_parameters(name, wanted))
        return true;
    /* Most names are ruled out by the last word alone. */
    const char *colon = strrchr(wanted, ':');
    PK_AUTO_FREE char *word = pk_strdup(colon ? colon + 1 : wanted);
    word[strcspn(word, "#@")] = '\0';
    if (!strstr(name, word))
        return false;
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    struct form form = form_of(name);
    return is_up_to_parameters(form.name, wanted) ||
           strcmp(write_form(&form, name, &scratch), wanted) == 0;
}

/* The names that have one short form. */
struct namesakes {
    const char *first;
    size_t common; /* the length of the start that they share */
    uint32_t count;
};

static const char *compared_part(const pk_short_names *set, const struct form *forms,
                                 uint32_t index)
{
    return forms[index].name ? forms[index].name : set->names.rows[index].key;
}

static struct namesakes *find_namesakes(const pk_short_names *set, const struct form *forms)
{
    struct namesakes *all = pk_allocate(set->texts.texts.count, sizeof *all);
    for (uint32_t i = 0; i < set->names.count; i++) {
        struct namesakes *same = &all[forms[i].text];
        const char *name = compared_part(set, forms, i);
        if (!same->count++)
            *same = (struct namesakes){name, SIZE_MAX, 1};
        size_t common = 0;
        while (same->count > 1 && common < same->common && name[common] &&
               name[common] == same->first[common])
            common++;
        same->common = same->count > 1 ? common : SIZE_MAX;
    }
    return all;
}

static void shorten(pk_short_names *set, struct form *form, uint32_t index, pk_scratch *scratch)
{
    const char *text = write_form(form, set->names.rows[index].key, scratch);
    form->text = pk_pool_number(&set->texts, text, strlen(text));
    set->names.rows[index].text = pk_pool_text(&set->texts, form->text);
}

void pk_short_names_make(pk_short_names *set)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_FREE struct form *forms = pk_allocate(set->names.count, sizeof *forms);
    for (uint32_t i = 0; i < set->names.count; i++) {
        forms[i] = form_of(set->names.rows[i].key);
        shorten(set, &forms[i], i, &scratch);
    }
    for (bool has_changed = true; has_changed;) {
        PK_AUTO_FREE struct namesakes *all = find_namesakes(set, forms);
        has_changed = false;
        for (uint32_t i = 0; i < set->names.count; i++) {
            struct form *form = &forms[i];
            if (all[form->text].count < 2 || !form->name)
                continue;
            if (form->revealed_count == MOST_REVEALED)
                form->name = NULL;
            else
                form->revealed[form->revealed_count++] = form->name + all[form->text].common;
            shorten(set, form, i, &scratch);
            has_changed = true;
        }
    }
}

const char *pk_short_name(const pk_short_names *set, const char *name)
{
    __auto_type row = pk_table_find(&set->names, &name);
    return row && row->text ? row->text : name;
}

void pk_short_names_clear(pk_short_names *set)
{
    pk_table_clear(&set->names);
    pk_pool_clear(&set->texts);
}
