/* A recording or a hiperf protobuf report, as `profkit dump` shows it. */
#include "rig.h"

#include <stdbool.h>
#include <string.h>

#define HIPERF_MAGIC "HIPERF_PB_"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool is_report =
        size >= strlen(HIPERF_MAGIC) && memcmp(data, HIPERF_MAGIC, strlen(HIPERF_MAGIC)) == 0;
    rig_run("collectors: [{plugin: %s, inputs: [%s]}]\n"
            "symbolizers: [embedded]\n"
            "exporters: [{plugin: dump, output: /dev/null}]\n",
            is_report ? "hiperf" : "perfdata", rig_file(data, size));
    return 0;
}
