/* Advice that names plugins and flags, which the rest of the core does not know. */
#include "cli/invocation.h"
#include "support/log.h"

static const char *const TRUNCATION_ADVICE[PK_TRUNCATION_REASONS] = {
    [PK_TRUNCATED_COPY] =
        "they are deeper than the copy of the stack, or it met a page that was not in memory; "
        "record with --set sample.stack-size=63K, or build with frame pointers, or let "
        "--set unwind.join=true guess the rest",
    [PK_TRUNCATED_NO_RULE] =
        "they reach code with neither unwind rules nor a frame pointer; build it with "
        "-fasynchronous-unwind-tables or -fno-omit-frame-pointer (Java: -XX:+PreserveFramePointer)",
    [PK_TRUNCATED_NO_FILE] =
        "a file with their unwind rules is missing or has been rebuilt; give its folder with "
        "--symbol-dir",
    [PK_TRUNCATED_BAD_FRAME] = "their unwind rules or frame pointers led to no valid frame",
    [PK_TRUNCATED_DEPTH] =
        "they have more frames than the limit, which for frame pointers is the sysctl "
        "kernel.perf_event_max_stack",
    [PK_TRUNCATED_NO_UNWINDER] =
        "no symbolizer of this pipeline can unwind them; `unwind` can, for recordings that name "
        "their architecture as x86 or arm64",
    [PK_TRUNCATED_OTHER_STACK] =
        "they go on in another stack, such as an alternate signal stack; build with frame "
        "pointers, or let --set unwind.join=true guess the rest",
};

const struct run_options RUN_OPTIONS = {
    .truncation_advice = TRUNCATION_ADVICE,
    .loss_advice = "record at a lower frequency, or with a larger sample.ring-size",
};

void advise_on_format(const struct invocation *invocation, const struct plan *plan)
{
    if (!options_find(invocation->command->options, "format") ||
        invocation_known(invocation, "format"))
        return;
    const struct stage *text = plan->exporters.rows;
    const char *suffix = strrchr(pk_base_name(text->output), '.');
    if (!suffix || pk_same_text(suffix, text->plugin->exporter.suffix))
        return;
    PK_AUTO_VECTOR plugin_list exporters = {0};
    loader_list(invocation->loader, PK_EXPORTER, &exporters);
    PK_EACH (plugin, &exporters) {
        if ((*plugin)->exporter.suffix && pk_ends_with(text->output, (*plugin)->exporter.suffix)) {
            log_write(PK_LOG_WARNING, "%s gets the text report; did you mean to add -f %s?",
                      text->output, (*plugin)->about.name);
            return;
        }
    }
}
