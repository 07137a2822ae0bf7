#include "fleet/curl.h"

#include "dynamic/library.h"
#include "optional.h"

pk_error *pk_curl_load(pk_curl *curl)
{
#define CALL(name) {"curl_" #name, &curl->name},
    const pk_library_call calls[] = {PK_CURL_CALLS(CALL){0}};
    return pk_library_load("libcurl.so.4", PK_NOTE_FLEET, calls, NULL);
}
