/*
 * In place of a command, or of a reader of URLs, that the build leaves out. Without it, the one
 * would be taken for a misspelling and the other for a missing file.
 */
#include "optional.h"

#include <profkit/plugin.h>

#if IS_COMMAND

static int32_t refuse(const pk_host *host, const pk_invocation *invocation)
{
    (void)invocation;
    pk_log(host, PK_LOG_ERROR, "%s", NOTE);
    return 2;
}

static const pk_command COMMAND = {.size = sizeof COMMAND, .translate = refuse};

#else

static pk_error *refuse(const pk_host *host, void **self)
{
    (void)host, (void)self;
    return pk_fail_usage(NULL, "%s", NOTE);
}

static pk_error *read_input(void *self, uint32_t *state)
{
    (void)self, (void)state;
    return refuse(NULL, NULL);
}

static const pk_option OPTIONS[] = {{.name = "inputs", .type = PK_OPTION_TEXTS, .help = "URLs"}};
static const char *const SCHEMES[] = {NAME "://", NAME "s://"};
static const pk_file_reader READER = {.size = sizeof READER,
                                      .format = NAME ":// URLs, in a fuller build",
                                      .schemes = PK_ARRAY(SCHEMES)};
static const pk_extension EXTENSIONS[] = {{PK_FILE_READER, &READER}};
static const pk_collector COLLECTOR = {.size = sizeof COLLECTOR, .read = read_input};

#endif

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .name = NAME,
    .summary = NOTE,
#if IS_COMMAND
    .kind = PK_COMMAND,
    .command = &COMMAND,
#else
    .kind = PK_COLLECTOR,
    .options = PK_ARRAY(OPTIONS),
    .extensions = PK_ARRAY(EXTENSIONS),
    .create = refuse,
    .collector = &COLLECTOR,
#endif
};
