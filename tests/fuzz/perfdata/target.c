/*
 * A recording, reported and saved again. Names come from the recording alone: the other
 * symbolizers would open whatever paths it holds.
 */
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_run("collectors: [{plugin: perfdata, inputs: [%s]}]\n"
            "symbolizers: [embedded]\n"
            "exporters:\n"
            "  - {plugin: text, output: /dev/null, report: {call-stack: true}}\n"
            "  - {plugin: json, output: /dev/null, report: {sort: [pid, cpu, dso, srcline]}}\n"
            "  - {plugin: perfdata, output: /dev/null}\n",
            rig_file(data, size));
    return 0;
}
