#include "config/yaml_file.h"

#include <yaml.h>

/* These return libyaml's id of the node, or 0 if a text is not UTF-8. */
static int add_text(yaml_document_t *yaml, const char *text)
{
    yaml_scalar_style_t style = *text ? YAML_ANY_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    return yaml_document_add_scalar(yaml, NULL, (const yaml_char_t *)text, -1, style);
}

static int add_node(yaml_document_t *yaml, const struct node *node)
{
    if (node->kind == NODE_TEXT || node->kind == NODE_EMPTY)
        return add_text(yaml, node->kind == NODE_TEXT ? node->text : "");
    bool of_maps = node->first && node->first->kind == NODE_MAP;
    int id = node->kind == NODE_MAP
                 ? yaml_document_add_mapping(yaml, NULL, YAML_BLOCK_MAPPING_STYLE)
                 : yaml_document_add_sequence(
                       yaml, NULL, of_maps ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);
    EACH_CHILD (child, node) {
        bool says_nothing = child->kind == NODE_EMPTY || (child->kind == NODE_MAP && !child->first);
        if (node->kind == NODE_MAP && says_nothing)
            continue;
        int value = add_node(yaml, child);
        if (!value)
            return 0;
        if (node->kind == NODE_MAP)
            yaml_document_append_mapping_pair(yaml, id, add_text(yaml, child->key), value);
        else
            yaml_document_append_sequence_item(yaml, id, value);
    }
    return id;
}

pk_error *yaml_print(const struct node *root, FILE *stream)
{
    yaml_document_t yaml;
    yaml_emitter_t emitter;
    if (!yaml_document_initialize(&yaml, NULL, NULL, NULL, 1, 1))
        pk_out_of_memory();
    if (!add_node(&yaml, root)) {
        yaml_document_delete(&yaml);
        return pk_fail("an argument is not valid UTF-8, so it cannot be written as YAML");
    }
    if (!yaml_emitter_initialize(&emitter))
        pk_out_of_memory();
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    bool written = yaml_emitter_dump(&emitter, &yaml) && yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return written ? NULL : pk_fail("cannot write the pipeline");
}
