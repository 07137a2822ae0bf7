#include "dynamic/library.h"

#include <dlfcn.h>

pk_error *pk_library_load(const char *file, const char *cure, const pk_library_call *calls,
                          void **handle)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return pk_fail("%s; %s", dlerror(), cure);
    for (const pk_library_call *call = calls; call->name; call++) {
        void *address = dlsym(library, call->name);
        if (!address)
            return pk_fail("%s lacks %s; %s", file, call->name, cure);
        memcpy(call->pointer, &address, sizeof address);
    }
    if (handle)
        *handle = library;
    return NULL;
}
