#include "fleet/curl.h"

#include <dlfcn.h>
#include <stdbool.h>

#define LIBRARY "libcurl.so.4"

pk_error *pk_curl_load(pk_curl *curl)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    bool is_whole = library;
#define FIND(name) is_whole = is_whole && (curl->name = dlsym(library, "curl_" #name));
    PK_CURL_CALLS(FIND)
    return is_whole ? NULL
                    : pk_fail("%s; install libcurl 7.62 or later (Debian: libcurl4)", dlerror());
}
