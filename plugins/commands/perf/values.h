/* The values of perf's options: whose a clashing name is, and what they are in profkit's words. */
#ifndef PLUGINS_COMMANDS_PERF_VALUES_H
#define PLUGINS_COMMANDS_PERF_VALUES_H

#include "syntax/syntax.h"

/* For pk_tool_option.claims. Each gets what follows the name, which is empty at the line's end. */
bool is_no_value(const char *value);
bool is_number(const char *value);
bool is_no_number(const char *value);
bool is_no_duration(const char *value);
bool is_file(const char *value);
bool is_max(const char *value);
bool is_delay_of_perf(const char *value);
bool is_clock_of_perf(const char *value);
bool is_call_graph(const char *value);
bool has_key_of_perf(const char *value);

/* For pk_tool_option.convert. */
pk_error *convert_frequency(pk_translation *translation, const char *value);
pk_error *convert_pages(pk_translation *translation, const char *value);
pk_error *convert_clock(pk_translation *translation, const char *value);
pk_error *convert_level(pk_translation *translation, const char *value);
pk_error *convert_vmlinux(pk_translation *translation, const char *value);
pk_error *convert_debuginfod(pk_translation *translation, const char *value);
pk_error *convert_top_stacks(pk_translation *translation, const char *value);
pk_error *convert_keys(pk_translation *translation, const char *value);
pk_error *convert_call_graph(pk_translation *translation, const char *value);
pk_error *become_dump(pk_translation *translation, const char *value);

#endif
