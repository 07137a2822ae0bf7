/* libcurl, opened on demand: a run that only looks at our plugins must not pay for loading it. */
#ifndef PROFKIT_FLEET_CURL_H
#define PROFKIT_FLEET_CURL_H

#include <curl/curl.h>
#include <profkit/error.h>

/* clang-format off */
#define PK_CURL_CALLS(X)                                                                        \
    X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_perform) X(easy_getinfo)   \
    X(easy_strerror) X(easy_escape) X(easy_unescape)                                            \
    X(mime_init) X(mime_addpart) X(mime_name) X(mime_filename) X(mime_data) X(mime_free)        \
    X(url) X(url_set) X(url_get) X(url_cleanup) X(free)
/* clang-format on */

typedef struct pk_curl {
#define PK_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    PK_CURL_CALLS(PK_CURL_MEMBER)
} pk_curl;

pk_error *pk_curl_load(pk_curl *curl);

#endif
