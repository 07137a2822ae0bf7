/* Everything that profkit writes to standard error: messages by level, and the progress line. */
#ifndef CORE_SUPPORT_LOG_H
#define CORE_SUPPORT_LOG_H

#include <profkit/host.h>
#include <stdbool.h>

/* Messages up to this enum pk_log_level are shown. */
void log_set_level(uint32_t level);
uint32_t log_level(void);

/* Also appends the messages to a file, with their times and at least at PK_LOG_INFO. */
pk_error *log_open_file(const char *path);

PK_PRINTF(2, 3) void log_write(uint32_t level, const char *format, ...);

/* Logs an error and destroys it. */
void log_error(pk_error *error);

/* Draws a line on a terminal once the work has lasted a second. `total` is 0 if unknown. */
void log_progress(const char *activity, uint64_t done, uint64_t total);
void log_end_progress(void);

#endif
