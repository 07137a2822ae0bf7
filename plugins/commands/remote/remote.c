/*
 * Command `remote`: both ends of `record --remote`, which runs it as `remote LINK OUTPUT FLAGS...`.
 * On the far machine it is `remote --serve`.
 */
#include "far.h"
#include "near.h"

#include "base/status.h"
#include "base/text.h"

#include <profkit/plugin.h>

#define FLAG "--remote"

/* The far end gets every word but those that led here. */
static void add_far_words(pk_array words, const char *link, pk_texts *far)
{
    PK_AUTO_FREE char *joined = pk_format(FLAG "=%s", link);
    bool is_found = false;
    for (uint32_t i = 2; i < words.count; i++) {
        const char *word = pk_array_text(words, i);
        bool is_pair = strcmp(word, FLAG) == 0 && i + 1 < words.count &&
                       strcmp(pk_array_text(words, i + 1), link) == 0;
        if (is_found || !(is_pair || strcmp(word, joined) == 0)) {
            pk_push(far, word);
            continue;
        }
        is_found = true;
        i += is_pair;
    }
}

static int32_t translate(const pk_host *host, const pk_invocation *invocation)
{
    pk_array words = invocation->words;
    if (words.count == 1 && strcmp(pk_array_text(words, 0), "--serve") == 0)
        return far_serve(invocation);
    const char *link = words.count > 2 ? pk_array_text(words, 0) : "";
    if (!link[strspn(link, " ")])
        return pk_log_failure(host,
                              pk_fail_usage(NULL, "usage: profkit record " FLAG " 'ssh HOST' ..."));
    PK_AUTO_VECTOR pk_texts far = {0};
    add_far_words(words, link, &far);
    int32_t status;
    pk_error *error =
        near_record(host, invocation, link, pk_array_text(words, 1), PK_ARRAY_OF(&far), &status);
    return error ? pk_log_failure(host, error) : status;
}

static const pk_command COMMAND = {.size = sizeof COMMAND, .translate = translate};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "remote",
    .summary = "For `record --remote`: records through a shell on another machine",
    .command = &COMMAND,
};
