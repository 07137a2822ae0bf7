#include "support/log.h"

#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>

#define PROGRESS_DELAY PK_SECOND
#define PROGRESS_INTERVAL (200 * PK_MILLISECOND)
enum {
    PROGRESS_COLUMNS = 60
};

/* Standard error belongs to the process, and so does this. */
static struct {
    uint32_t level;
    FILE *file;
    pthread_mutex_t lock; /* of the progress line */
    uint64_t next_progress;
    bool progress_drawn;
} state = {.level = PK_LOG_HINT, .lock = PTHREAD_MUTEX_INITIALIZER};

void log_set_level(uint32_t level)
{
    state.level = level;
}

uint32_t log_level(void)
{
    return state.level;
}

pk_error *log_open_file(const char *path)
{
    state.file = fopen(path, "ae");
    if (!state.file)
        return pk_fail_usage(NULL, "cannot write the log %s: %s", path, strerror(errno));
    setvbuf(state.file, NULL, _IOLBF, 0);
    return NULL;
}

static void erase_progress(void)
{
    if (state.progress_drawn)
        fputs("\r\033[K", stderr);
    state.progress_drawn = false;
}

static const char *label(uint32_t level)
{
    switch (level) {
    case PK_LOG_ERROR:
        return "error: ";
    case PK_LOG_WARNING:
        return "warning: ";
    case PK_LOG_DEBUG:
        return "debug: ";
    default:
        return "";
    }
}

void log_write(uint32_t level, const char *format, ...)
{
    bool to_file = state.file && level <= PK_MAX(state.level, (uint32_t)PK_LOG_INFO);
    if (level > state.level && !to_file)
        return;
    va_list arguments;
    va_start(arguments, format);
    pk_error *message = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *text = pk_text_printable(message->message, &scratch);

    if (level <= state.level) {
        pthread_mutex_lock(&state.lock);
        erase_progress();
        fprintf(stderr, "profkit: %s%s\n", label(level), text);
        pthread_mutex_unlock(&state.lock);
    }
    if (to_file)
        fprintf(state.file, "%s %s%s\n", pk_utc_text(time(NULL)).text, label(level), text);
    pk_error_destroy(message);
}

void log_error(pk_error *error)
{
    log_write(PK_LOG_ERROR, "%s", error->message);
    pk_error_destroy(error);
}

static void draw_progress(const char *activity, uint64_t done, uint64_t total)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC_COARSE);
    if (!state.next_progress)
        state.next_progress = now + PROGRESS_DELAY;
    if (now < state.next_progress)
        return;
    state.next_progress = now + PROGRESS_INTERVAL;
    if (state.level < PK_LOG_HINT || !isatty(STDERR_FILENO))
        return;

    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *text = pk_text_printable(activity, &scratch);
    fprintf(stderr, "\r\033[Kprofkit: %.*s", (int)pk_text_fitting(text, PROGRESS_COLUMNS), text);
    if (total)
        fprintf(stderr, " %.0f%%", 100.0 * (double)done / (double)total);
    else if (done)
        fprintf(stderr, " %s", pk_grouped(done).text);
    state.progress_drawn = true;
}

void log_progress(const char *activity, uint64_t done, uint64_t total)
{
    pthread_mutex_lock(&state.lock);
    draw_progress(activity, done, total);
    pthread_mutex_unlock(&state.lock);
}

void log_end_progress(void)
{
    pthread_mutex_lock(&state.lock);
    erase_progress();
    state.next_progress = 0;
    pthread_mutex_unlock(&state.lock);
}
