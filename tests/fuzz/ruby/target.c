/* A Ruby process whose memory the input damages. */
#include "damaged_process.h"
#include "rig.h"

#include <profkit/plugin.h>

extern const pk_plugin profkit_plugin;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    damaged_process_run(profkit_plugin.runtime,
                        "exec ruby --disable-gems " WORKLOADS "/ruby/shares.rb 300", data, size);
    return 0;
}
