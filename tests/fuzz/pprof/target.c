/* An input of the collector `pprof`. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_import("pprof", data, size);
    return 0;
}
