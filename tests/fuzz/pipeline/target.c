/* A pipeline file: read, checked against the option tables, and printed so that it reads back. */
#include "rig.h"

#include "config/yaml_file.h"
#include "pipeline/plan.h"

/* A pipeline may name any library by its path, and loading that would run its code. */
static bool names_a_library(const struct node *root)
{
    for (uint32_t kind = PK_COLLECTOR; kind <= PK_PROCESSOR; kind++) {
        const struct node *section = node_find(root, plan_section(kind));
        EACH_CHILD (entry, section) {
            const struct node *name = entry->kind == NODE_TEXT ? entry : node_find(entry, "plugin");
            if (name && name->kind == NODE_TEXT && strchr(name->text, '/'))
                return true;
        }
    }
    return false;
}

static pk_error *build(const struct document *document)
{
    PK_AUTO(plan_deinit) struct plan plan;
    return plan_build(&plan, document, &rig_loader);
}

static pk_error *build_from_print(const struct document *original)
{
    PK_AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    pk_error *error = yaml_print(original->root, stream);
    fclose(stream);
    PK_AUTO(document_deinit) struct document document = {0};
    if (!error)
        error = yaml_read_text(&document, "printed", text, size, &document.root);
    return error ? error : build(&document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PK_AUTO(document_deinit) struct document document = {0};
    pk_error *error = yaml_read_text(&document, "input", (const char *)data, size, &document.root);
    if (!error && document.root->kind == NODE_MAP && !names_a_library(document.root) &&
        !(error = build(&document)) && build_from_print(&document))
        abort();
    pk_error_destroy(error);
    return 0;
}
