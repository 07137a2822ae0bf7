/* Changing a pipeline's document as the command line asks. */
#ifndef CORE_CLI_EDITING_H
#define CORE_CLI_EDITING_H

#include "cli/invocation.h"

void edit_set(struct document *document, struct node *map, const char *key, const char *text,
              const char *place);

/* Adds to a list that flags began. One from a file is replaced. */
void edit_append(struct document *document, struct node *map, const char *key, const char *text,
                 const char *place);

/* The pipeline's `target` or `report`. */
struct node *edit_section(struct invocation *invocation, const char *name);

/* Adds a plugin's entry, and returns it. */
struct node *edit_add_entry(struct invocation *invocation, uint32_t kind, const char *name,
                            const char *place);

/* Gives the format `protobuf` its plugin's name, and a pipeline without exporters a default one. */
void edit_complete_exporters(struct invocation *invocation, const char *default_exporter);

/* Applies one --set. */
pk_error *edit_assign(struct invocation *invocation, const char *text);

/* Puts in the command to launch. A target that the command line chose replaces a file's. */
void edit_complete_target(struct invocation *invocation);

#endif
