/* Prints the config and config1 that libpfm4 gives to each argument, as an oracle for tables. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    pfm_initialize();
    for (int i = 1; i < argc; i++) {
        struct perf_event_attr attr = {0};
        pfm_perf_encode_arg_t result = {.attr = &attr, .size = sizeof result};
        int status =
            pfm_get_os_event_encoding(argv[i], PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &result);
        if (status == PFM_SUCCESS)
            printf("%s 0x%llx 0x%llx\n", argv[i], (unsigned long long)attr.config,
                   (unsigned long long)attr.config1);
    }
    return 0;
}
