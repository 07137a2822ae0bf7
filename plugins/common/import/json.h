/* What the readers of JSON share. A value of the wrong type fails the import, and reads as empty.
 */
#ifndef PROFKIT_IMPORT_JSON_H
#define PROFKIT_IMPORT_JSON_H

#include "base/cursor.h"
#include "import/import.h"

#include <cJSON.h>

#define PK_JSON_SIZE_LIMIT (UINT64_C(256) << 20)
#define PK_JSON_VALUE_LIMIT 16000000 /* each takes 80 bytes of memory */

/* Whether the text begins an object, and has a member of this name at any depth. */
bool pk_json_head_has(pk_cursor head, const char *name);

/* NULL if the import has failed. */
cJSON *pk_json_parse(pk_import *import, pk_cursor content);

static inline void pk_json_delete_at_exit_(cJSON **value)
{
    cJSON_Delete(*value);
}

#define PK_AUTO_JSON PK_AUTO(pk_json_delete_at_exit_)

/* NULL if it is missing or null. */
const cJSON *pk_json_member(const cJSON *object, const char *name);

/* The first row of a list that must be there, or NULL. The others follow by `next`. */
const cJSON *pk_json_rows(pk_import *import, const cJSON *object, const char *name);

/* A finite number. `what` names it in a message. */
double pk_json_number(pk_import *import, const cJSON *value, const char *what);

/* A member that may be missing: then it is 0. */
double pk_json_number_or_0(pk_import *import, const cJSON *object, const char *name);

/* A whole number, as an id or an index is. */
int64_t pk_json_integer(pk_import *import, const cJSON *value, const char *what);

/* A member that may be missing: then it is "". */
const char *pk_json_text(pk_import *import, const cJSON *object, const char *name);

/* A line's number, where the file calls its first line `first`; 0 if there is none. */
uint32_t pk_json_line(const cJSON *object, const char *name, int first);

/* Rounds a time or a length of time, which must not be negative. */
uint64_t pk_json_nanoseconds(pk_import *import, double nanoseconds, const char *what);

#endif
