#include "near.h"

#include "base/system.h"
#include "link.h"
#include "protocol.h"
#include "store.h"

#include <poll.h>

#define LONGEST_SILENCE (30 * PK_SECOND)

struct near {
    const pk_host *host;
    struct link link;
    struct store store;
    pk_bytes received;   /* the start of a frame, or more */
    uint64_t stop_asked; /* when; 0 if never */
    int32_t status;      /* -1 until the recording is complete */
    bool has_ended;
};

static pk_error *take_frame(struct near *self, uint8_t kind, const uint8_t *bytes, uint32_t size)
{
    bool stdout_is_free = strcmp(self->store.path, "-") != 0;
    switch (kind) {
    case FRAME_RECORDING:
        return store_record(&self->store, bytes, size);
    case FRAME_FILE:
        return store_begin_file(&self->store, (const char *)bytes, size);
    case FRAME_BYTES:
        return store_add_to_file(&self->store, bytes, size);
    case FRAME_STDOUT:
    case FRAME_STDERR:
        write_all(kind == FRAME_STDOUT && stdout_is_free ? STDOUT_FILENO : STDERR_FILENO, bytes,
                  size);
        return NULL;
    case FRAME_STATUS:
        self->status = size ? *bytes : 1;
        return NULL;
    default:
        self->has_ended |= kind == FRAME_END;
        return NULL;
    }
}

static pk_error *receive(struct near *self)
{
    pk_bytes *received = &self->received;
    pk_reserve(received, received->count + FRAME_LIMIT);
    ssize_t got = read(self->link.from, received->rows + received->count, FRAME_LIMIT);
    if (got <= 0)
        return pk_fail("the link dropped");
    received->count += (uint32_t)got;
    uint32_t taken = 0;
    pk_error *error = NULL;
    while (!error && received->count - taken >= FRAME_HEADER_SIZE) {
        const uint8_t *frame = received->rows + taken;
        uint32_t size = frame_size(frame);
        if (size > FRAME_LIMIT || *frame < 'a' || *frame > 'z')
            return pk_fail("the link changes or adds bytes; use one without a terminal");
        if (received->count - taken < FRAME_HEADER_SIZE + size)
            break;
        error = take_frame(self, *frame, frame + FRAME_HEADER_SIZE, size);
        taken += FRAME_HEADER_SIZE + size;
    }
    memmove(received->rows, received->rows + taken, received->count -= taken);
    return error;
}

static pk_error *obey_signal(struct near *self)
{
    int signal = signals_take(self->link.signals);
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (!signal || signal == SIGCHLD)
        return NULL;
    if (self->stop_asked)
        return now - self->stop_asked < PK_SAME_REQUEST_WINDOW ? NULL : pk_fail("stopped at once");
    self->stop_asked = now;
    pk_log(self->host, PK_LOG_HINT, "fetching the result; another Ctrl-C keeps only what is here");
    if (self->status < 0)
        write_all(self->link.to, "s", 1);
    return NULL;
}

static pk_error *converse(struct near *self, pk_array words)
{
    PK_AUTO_VECTOR pk_scratch line = {0};
    words_encode(words, &line);
    pk_error *error =
        write_all(self->link.to, line.rows, line.count) ? NULL : pk_fail("the link dropped");
    struct pollfd watched[] = {{self->link.from, POLLIN, 0}, {self->link.signals, POLLIN, 0}};
    while (!error && !self->has_ended) {
        if (poll(watched, PK_COUNT_OF(watched), (int)(LONGEST_SILENCE / PK_MILLISECOND)) == 0)
            return pk_fail("the link has been silent for %s",
                           pk_duration((double)LONGEST_SILENCE).text);
        error = obey_signal(self) ?: watched[0].revents ? receive(self) : NULL;
    }
    return error;
}

/* Takes the error. */
static pk_error *add_what_is_kept(const struct near *self, pk_error *error)
{
    const struct store *store = &self->store;
    pk_short_text size = pk_byte_size(store->recorded);
    pk_error *whole =
        !store->recorded ? pk_fail("%s, and no recording had arrived", error->message)
        : self->status >= 0
            ? pk_fail("%s; %s is complete, but some binaries are missing", error->message,
                      store->path)
            : pk_fail("%s; %s has the %s that arrived. Its names come last, so a report needs the "
                      "binaries: give it --symbol-dir",
                      error->message, store->path, size.text);
    pk_error_destroy(error);
    return whole;
}

static void announce(const struct near *self)
{
    const struct store *store = &self->store;
    if (!store->recorded || !store->folder)
        return;
    if (!store->files)
        pk_log(self->host, PK_LOG_HINT, "fetched %s (%s)", store->path,
               pk_byte_size(store->recorded).text);
    else
        pk_log(self->host, PK_LOG_HINT, "fetched %s (%s), and %u file%s (%s) into %s", store->path,
               pk_byte_size(store->recorded).text, store->files, store->files == 1 ? "" : "s",
               pk_byte_size(store->fetched).text, store->folder);
}

pk_error *near_record(const pk_host *host, const pk_invocation *invocation, const char *command,
                      const char *output, pk_array words, int32_t *status)
{
    PK_AUTO_CLOSE int signals = signals_open();
    struct near self = {host, {command, signals, .to = -1, .from = -1}, .status = -1};
    pk_error *error = store_open(&self.store, output) ?: link_open(&self.link, invocation);
    if (!error && (error = converse(&self, words)))
        error = add_what_is_kept(&self, error);
    if (!error)
        announce(&self);
    link_close(&self.link);
    store_close(&self.store);
    pk_vector_clear(&self.received);
    *status = self.status < 0 ? 1 : self.status;
    return pk_error_wrap(error, "--remote '%s'", command);
}
