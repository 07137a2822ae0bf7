/* The command plugins: list them, describe one, or verify a library. */
#include "base/system.h"
#include "cli/help.h"
#include "support/log.h"

#include <errno.h>
#include <sys/wait.h>

static const pk_option OPTIONS[] = {
    {.name = "verify", .type = PK_OPTION_TEXT, .help = "Check this library against the plugin ABI"},
};

static void list_all(struct loader *loader)
{
    for (uint32_t kind = PK_COLLECTOR; kind <= PK_RUNTIME; kind++) {
        PK_AUTO_VECTOR plugin_list plugins = {0};
        loader_list(loader, kind, &plugins);
        printf("%s%ss:\n", kind == PK_COLLECTOR ? "" : "\n", plugin_kind_name(kind));
        PK_EACH (row, &plugins) {
            const struct plugin *plugin = *row;
            PK_AUTO_FREE char *text =
                plugin->bundled ? pk_strdup(plugin->about.summary)
                                : pk_format("%s (%s)", plugin->about.summary, plugin->path);
            pk_help_entry(plugin->about.name, text);
        }
    }
    PK_EACH (plugin, &loader->opened)
        if ((*plugin)->problem)
            log_write(PK_LOG_WARNING, "%s", (*plugin)->problem->message);
}

static void describe(const struct plugin *plugin)
{
    const pk_plugin *about = &plugin->about;
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    printf("%s %s: %s\n", plugin_kind_name(about->kind), about->name,
           pk_text_printable(about->summary, &scratch));
    if (!plugin->bundled)
        pk_help_entry("file", plugin->path);
    if (about->version)
        pk_help_entry("version", about->version);
    PK_AUTO_FREE char *priority = pk_format("%d", about->priority);
    if (about->priority)
        pk_help_entry("priority", priority);
    if (plugin->exporter.default_output)
        pk_help_entry("default output", plugin->exporter.default_output);
    PK_EACH_ROW (pk_extension, extension, about->extensions)
        pk_help_entry("extension", extension->name);
    if (about->options.count)
        puts("\nOptions:");
    help_options(about->options);
}

static pk_error *describe_named(struct loader *loader, const char *name)
{
    bool is_target = strcmp(name, "target") == 0;
    if (is_target || strcmp(name, "report") == 0) {
        printf("The keys of a pipeline's %s section:\n", name);
        PK_AUTO(pk_arena_clear) pk_arena arena = {0};
        help_options(is_target ? TARGET_OPTIONS : plan_report_options(loader, &arena));
        return NULL;
    }
    int found = 0;
    pk_nearest nearest = {.wanted = name};
    const char *bundled = loader->folders.rows[loader->folders.count - 1];
    PK_AUTO_FREE char *note = NULL; /* why the build has left it out */
    for (uint32_t kind = PK_COLLECTOR; kind <= PK_RUNTIME; kind++) {
        note = note ?: pk_read_text("%s/%ss/%s.so.note", bundled, plugin_kind_name(kind), name);
        PK_AUTO_VECTOR plugin_list plugins = {0};
        loader_list(loader, kind, &plugins);
        PK_EACH (plugin, &plugins) {
            pk_nearest_offer(&nearest, (*plugin)->about.name);
            if (strcmp((*plugin)->about.name, name) != 0)
                continue;
            if (found++)
                putchar('\n');
            describe(*plugin);
        }
    }
    if (found)
        return NULL;
    PK_AUTO_FREE char *file = pk_format("/%s.so", name);
    PK_EACH (plugin, &loader->opened)
        if ((*plugin)->problem && pk_ends_with((*plugin)->path, file))
            return pk_fail("%s", (*plugin)->problem->message);
    if (note)
        return pk_fail_usage(NULL, "%s", note);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return pk_fail_usage(NULL, "no plugin is named '%s'%s", name,
                         suggestion(&nearest, "`profkit plugins` lists them", &scratch));
}

static void warn_of_omissions(const struct plugin *plugin)
{
    const pk_plugin *about = &plugin->about;
    if (!*about->summary)
        log_write(PK_LOG_WARNING, "it has no summary");
    PK_EACH_ROW (pk_option, option, about->options)
        if (!option->help)
            log_write(PK_LOG_WARNING, "option %s has no help", option->name);
    if (about->destroy && !about->create)
        log_write(PK_LOG_WARNING, "it has no create, so its destroy is never called");
}

static pk_error *verify_here(struct loader *loader, const char *path)
{
    const struct plugin *plugin = *pk_push(&loader->opened, plugin_open(path));
    if (plugin->problem)
        return pk_fail("%s", plugin->problem->message);
    warn_of_omissions(plugin);
    pk_error *error = run_try_plugin(loader, plugin);
    if (error && error->kind != PK_ERROR_USAGE)
        return pk_error_wrap(error, "%s: it fails to start", plugin->path);
    if (error)
        log_write(PK_LOG_HINT, "it needs options to start: %s", error->message);
    pk_error_destroy(error);
    describe(plugin);
    printf("\nok: it keeps to plugin ABI %u\n", plugin->about.abi);
    return NULL;
}

/* In a child, so that a library which crashes is reported like any other. */
static int verify(struct loader *loader, const char *path)
{
    pid_t child = fork();
    if (child == 0)
        exit(exit_status_of(verify_here(loader, path)));
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return exit_status_of(pk_fail_errno(errno, "cannot verify %s", path));
    if (WIFSIGNALED(status))
        return exit_status_of(pk_fail("%s: it crashed while loading or starting: %s", path,
                                      strsignal(WTERMSIG(status))));
    return WEXITSTATUS(status);
}

static int execute(struct invocation *invocation)
{
    const char *library = setting_text(&invocation->settings, "verify");
    if (library)
        return verify(invocation->loader, library);
    if (invocation->arguments.count)
        return exit_status_of(describe_named(invocation->loader, invocation->arguments.rows[0]));
    list_all(invocation->loader);
    return EXIT_OK;
}

const struct command PLUGINS_COMMAND = {
    .name = "plugins",
    .usage = "[NAME | --verify FILE.so]",
    .summary = "List the plugins, show the options of one, or verify a library",
    .example = "profkit plugins sample",
    .most_arguments = 1,
    .options = PK_ARRAY(OPTIONS),
    .execute = execute,
};
