/* An input of the collector `speedscope`. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_import("speedscope", data, size);
    return 0;
}
