/* Pipelines as YAML. */
#ifndef CORE_CONFIG_YAML_FILE_H
#define CORE_CONFIG_YAML_FILE_H

#include "config/document.h"

enum {
    PIPELINE_SIZE_LIMIT = 1 << 20,
    PIPELINE_DEPTH_LIMIT = 16,
    PIPELINE_NODE_LIMIT = 100000, /* with aliases expanded */
};

/* Makes the file the document's root. "-" is standard input. */
pk_error *yaml_read_file(struct document *document, const char *path);

/* Parses a text into a node that is not yet in the tree. */
pk_error *yaml_read_text(struct document *document, const char *name, const char *text, size_t size,
                         struct node **node);

pk_error *yaml_print(const struct node *root, FILE *stream);

#endif
