/* An input of the collector `cpuprofile`. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_import("cpuprofile", data, size);
    return 0;
}
