/* Writes JSON that cannot steer a terminal. cJSON makes every value. */
#ifndef PROFKIT_EXPORT_JSON_H
#define PROFKIT_EXPORT_JSON_H

#include <cJSON.h>
#include <stdio.h>

/* Takes the value, whose texts are valid UTF-8. */
void export_json(FILE *stream, cJSON *value);

/* Any bytes as a string, or null for NULL. */
cJSON *export_json_string(const char *text);

static inline void export_json_text(FILE *stream, const char *text)
{
    export_json(stream, export_json_string(text));
}

#endif
