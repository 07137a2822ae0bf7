/*
 * Writes the top-level object piece by piece, with one row of each array to a line, so that a large
 * report is never held as a tree. cJSON makes every value.
 */
#ifndef JSON_WRITER_H
#define JSON_WRITER_H

#include "base/text.h"

#include <cJSON.h>
#include <profkit/report.h>

struct writer {
    const pk_report *report;
    FILE *stream;
    pk_scratch scratch;
    bool has_members;
    bool has_rows;
};

/* These take the value. Keys are constants that need no escaping. */
void write_member(struct writer *writer, const char *key, cJSON *value);
void begin_rows(struct writer *writer, const char *key);
void write_row(struct writer *writer, cJSON *value);
void end_rows(struct writer *writer);
void end_object(struct writer *writer);

/* Valid UTF-8; null for NULL. */
cJSON *json_text(struct writer *writer, const char *text);
/* Exact, where cJSON's doubles are not. */
cJSON *json_integer(uint64_t number);
/* A whole one has all of its digits, where cJSON would round it to 15. */
cJSON *json_number(double number);
cJSON *json_address(uint64_t address);
/* Null for -1. */
cJSON *json_id(int32_t id);
/* An object, from pk_label rows. */
cJSON *json_labels(struct writer *writer, pk_array labels);
/* Null unless it has a value. */
cJSON *json_ratio(const pk_ratio *ratio);

void put(cJSON *object, const char *key, cJSON *value);
/* Leaves the key out if the text is NULL. */
void put_text(struct writer *writer, cJSON *object, const char *key, const char *text);

/* An event's place among the shown ones, which is its index in the output; or -1. */
int32_t shown_position(const pk_report *report, uint32_t event);

const char *status_name(uint32_t status);
const char *truncation_name(uint64_t truncation);

#endif
