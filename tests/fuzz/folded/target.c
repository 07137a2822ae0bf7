/* An input of the collector `folded`. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_import("folded", data, size);
    return 0;
}
