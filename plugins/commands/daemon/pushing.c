#include "pushing.h"

#include "fleet/names.h"

#include <sys/wait.h>

int pushing_run(const struct pushing *self, const pk_invocation *invocation, const char *path)
{
    if (self->password)
        setenv(PK_FLEET_PASSWORD, self->password, true);
    const char *const words[] = {"push", "-q", self->url, path};
    return invocation->run((pk_array)PK_ARRAY(words));
}

pk_error *pushing_init(struct pushing *self, const pk_invocation *invocation, pk_array command)
{
    if (!command.count || !pk_past_scheme(pk_array_text(command, 0)))
        return NULL;
    if (command.count > 1)
        return pk_fail_usage(NULL, "--upload takes one URL, or the words of a command");
    self->url = pk_array_text(command, 0);
    char *password = getenv(PK_FLEET_PASSWORD);
    if (password) {
        self->password = pk_strdup(password);
        memset(password, 0,
               strlen(password)); /* it lies on the stack, of which samples have copies */
        unsetenv(PK_FLEET_PASSWORD);
    }
    /* In a child, so that the daemon never loads libcurl. */
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(pushing_run(self, invocation, "--check"));
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return pk_fail_errno(errno, "cannot check the URL");
    return status ? pk_fail_usage(NULL, "%s", "") : NULL; /* the reason has been logged */
}

pk_error *pushing_check(const struct pushing *self, const pk_pipeline *pipeline)
{
    uint32_t recordings = 0;
    PK_EACH_ROW (pk_pipeline_output, output, pipeline->outputs)
        recordings += strcmp(output->exporter, "perfdata") == 0;
    if (!self->url || recordings == 1)
        return NULL;
    return pk_fail_usage(NULL,
                         "an upload to a URL needs a pipeline with one exporter perfdata, and "
                         "this one has %u",
                         recordings);
}
