#include "config/value.h"

#include <inttypes.h>

/* NULL, or what the text should have been. */
static const char *parse_number(uint32_t type, const char *text, pk_value *value)
{
    switch (type) {
    case PK_OPTION_BOOL:
        return pk_parse_bool(text, &value->integer) ? NULL : "true or false";
    case PK_OPTION_INTEGER:
        return pk_parse_integer(text, &value->integer) ? NULL : "a whole number";
    case PK_OPTION_REAL:
        return pk_parse_real(text, &value->real) ? NULL : "a number such as 0.5";
    case PK_OPTION_DURATION:
        return pk_parse_duration(text, &value->integer) ? NULL : "a duration such as 10s or 250ms";
    default:
        return pk_parse_size(text, &value->integer) ? NULL : "a size such as 32K";
    }
}

static pk_short_text bound_text(const pk_option *option, int64_t bound)
{
    if (option->type == PK_OPTION_DURATION)
        return pk_duration((double)bound);
    if (option->type == PK_OPTION_SIZE)
        return pk_byte_size((uint64_t)bound);
    pk_short_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64, bound);
    return result;
}

pk_short_text option_range(const pk_option *option)
{
    pk_short_text result = {0};
    pk_short_text least = bound_text(option, option->minimum);
    if (option->maximum == INT64_MAX)
        snprintf(result.text, sizeof result.text, "at least %.30s", least.text);
    else if (option->minimum || option->maximum)
        snprintf(result.text, sizeof result.text, "from %.30s to %.30s", least.text,
                 bound_text(option, option->maximum).text);
    return result;
}

static bool in_range(const pk_option *option, const pk_value *value)
{
    if (!option->minimum && !option->maximum)
        return true;
    if (option->type == PK_OPTION_REAL)
        return value->real >= (double)option->minimum && value->real <= (double)option->maximum;
    return value->integer >= option->minimum && value->integer <= option->maximum;
}

const char *suggestion(const pk_nearest *nearest, const char *otherwise, pk_scratch *scratch)
{
    scratch->count = 0;
    return nearest->best ? pk_text_append(scratch, "; did you mean '%s'?", nearest->best)
                         : pk_text_append(scratch, "%s%s", *otherwise ? "; " : "", otherwise);
}

static pk_error *choose(const pk_option *option, const char *text, const char *place,
                        pk_value *value)
{
    if (!option->choices)
        return NULL;
    PK_AUTO_FREE char *choices = pk_strdup(option->choices);
    PK_AUTO_VECTOR pk_scratch listed = {0};
    pk_nearest nearest = {.wanted = text};
    char *rest = choices;
    value->integer = 0;
    for (const char *choice; (choice = strsep(&rest, "|")); value->integer++) {
        if (strcmp(choice, text) == 0)
            return NULL;
        pk_nearest_offer(&nearest, choice);
        pk_text_append(&listed, "%s%s", listed.count ? ", " : "", choice);
    }
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return fail_at(place, "%s: '%s' is not one of %s%s", option->name, text, listed.rows,
                   suggestion(&nearest, "", &scratch));
}

static pk_error *parse_list(const pk_option *option, const struct node *node, pk_arena *arena,
                            pk_value *value)
{
    PK_AUTO_VECTOR pk_texts texts = {0};
    const struct node *item = node->kind == NODE_LIST ? node->first : node;
    for (; item; item = item == node ? NULL : item->next) {
        if (item->kind != NODE_TEXT)
            return fail_at(item->place, "%s: expected a text, found %s%s", option->name,
                           node_kind_name(item),
                           item->kind == NODE_EMPTY ? "" : "; put quotes around it");
        uint32_t first = texts.count;
        if (option->type == PK_OPTION_LIST)
            pk_split_list(item->text, arena, &texts);
        else
            pk_push(&texts, item->text);
        for (uint32_t i = first; i < texts.count; i++) {
            pk_error *error = choose(option, texts.rows[i], item->place, value);
            if (error)
                return error;
        }
    }
    value->list = PK_ARRAY_OF(&texts);
    value->list.rows = pk_arena_copy(arena, texts.rows, texts.count * sizeof *texts.rows);
    return NULL;
}

pk_error *value_parse(const pk_option *option, const struct node *node, pk_arena *arena,
                      pk_value *value)
{
    *value = (pk_value){.size = sizeof *value, .given = true};
    if (node->kind == NODE_EMPTY)
        return fail_at(node->key_place, "%s has no value; give it one, or remove it", option->name);
    if (option_is_list(option))
        return parse_list(option, node, arena, value);
    if (node->kind != NODE_TEXT)
        return fail_at(node->place, "%s: expected a single value, found %s", option->name,
                       node_kind_name(node));

    value->text = node->text;
    if (option->type == PK_OPTION_TEXT)
        return choose(option, node->text, node->place, value);
    const char *expected = parse_number(option->type, node->text, value);
    if (expected)
        return fail_at(node->place, "%s: expected %s, found '%s'", option->name, expected,
                       node->text);
    if (!in_range(option, value))
        return fail_at(node->place, "%s: %s is out of range; it must be %s", option->name,
                       node->text, option_range(option).text);
    return NULL;
}

bool value_is_valid(const pk_option *option, const char *text)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    struct node node = {.kind = NODE_TEXT, .text = text, .place = ""};
    pk_error *error = value_parse(option, &node, &arena, &(pk_value){0});
    pk_error_destroy(error);
    return !error;
}

pk_error *value_default(const pk_option *option, pk_arena *arena, pk_value *value)
{
    *value = (pk_value){.size = sizeof *value, .list.stride = sizeof(const char *)};
    if (!option->default_value)
        return NULL;
    struct node node = {.kind = NODE_TEXT, .text = option->default_value, .place = "its default"};
    pk_error *error = value_parse(option, &node, arena, value);
    value->given = false;
    return error;
}
