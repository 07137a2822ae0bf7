/* Turns a file into a bundle of rows, in a process of its own: several run at once, and may crash.
 */
#ifndef PUSH_CONVERT_H
#define PUSH_CONVERT_H

#include "base/vector.h"

#include <profkit/command.h>

struct conversion {
    pid_t child;
    int output;
    int messages;
    pk_error *error;
};

/* `flags` are more words for `profkit report`. */
struct conversion conversion_start(const pk_invocation *invocation, const char *path,
                                   pk_array flags);

/* Waits for it. */
pk_error *conversion_finish(struct conversion *conversion, pk_bytes *bundle);

/* Adds the words that convert a file. */
void conversion_words(const char *path, pk_array flags, pk_texts *words);

#endif
