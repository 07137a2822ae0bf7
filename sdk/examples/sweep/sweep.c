/*
 * An example of a command. It runs a pipeline once for each value of a setting:
 *
 *     profkit sweep cpu.yaml --key sample.frequency --values 99,999
 *
 * An output `profile.json` becomes `profile.json.99` and `profile.json.999`.
 */
#include <profkit/plugin.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const pk_option OPTIONS[] = {
    {.name = "key", .type = PK_OPTION_TEXT, .help = "The setting to vary, as --set names it"},
    {.name = "values", .type = PK_OPTION_LIST, .help = "Its value in each run"},
};

/* Only the child allocates, and it ends without freeing. */
static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        _exit(1);
    return memory;
}

static const char *join(const char *left, char between, const char *right)
{
    size_t size = strlen(left) + strlen(right) + 2;
    char *text = allocate(size);
    snprintf(text, size, "%s%c%s", left, between, right);
    return text;
}

/* Returns the exit status. */
static int32_t run_in_child(pk_pipeline *pipeline, const char *key, const char *value)
{
    const char *settings[] = {join(key, '=', value)};
    uint32_t count = pipeline->outputs.count;
    const char **paths = allocate((count + 1) * sizeof *paths);
    for (uint32_t i = 0; i < count; i++) {
        const char *path = PK_ROW(pk_pipeline_output, pipeline->outputs, i)->path;
        paths[i] = strcmp(path, "-") == 0 ? path : join(path, '.', value);
    }
    return pipeline->run(pipeline, (pk_array)PK_ARRAY(settings),
                         (pk_array){paths, count, sizeof *paths}, 0);
}

static pk_error *run_once(pk_pipeline *pipeline, const char *key, const char *value)
{
    /* Ctrl-C ends the child in good order, and must not end this process until then. */
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &before);

    pid_t child = fork();
    if (child == 0)
        _exit(run_in_child(pipeline, key, value));
    int status = 0;
    pk_error *error = NULL;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        error = pk_fail_errno(errno, "cannot run the pipeline");
    else if (WIFEXITED(status) && WEXITSTATUS(status) == 2)
        error = pk_fail_usage(NULL, "the pipeline cannot run with %s=%s", key, value);
    else if (status != 0)
        error = pk_fail("the run with %s=%s failed", key, value);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* The plugin has no `create`, so `self` is the host. */
static pk_error *execute(void *self, const pk_invocation *invocation)
{
    const char *key = pk_option_text(self, "key");
    pk_array values = pk_option_list(self, "values");
    if (!key || !values.count)
        return pk_fail_usage(NULL, "give --key and --values");

    pk_pipeline *pipeline = NULL;
    pk_error *error = invocation->load(invocation, &pipeline);
    if (error)
        return error;
    for (uint32_t i = 0; i < values.count && !error; i++)
        error = run_once(pipeline, key, pk_array_text(values, i));
    pipeline->destroy(pipeline);
    return error;
}

static const pk_command COMMAND = {
    .size = sizeof(pk_command),
    .usage = "PIPELINE --key KEY --values VALUE,... [FLAGS]",
    .example = "profkit sweep cpu.yaml --key sample.frequency --values 99,999",
    .execute = execute,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "sweep",
    .summary = "Run a pipeline once for each value of a setting",
    .options = PK_ARRAY(OPTIONS),
    .command = &COMMAND,
};
