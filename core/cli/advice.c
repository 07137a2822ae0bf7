/* What to tell the user about truncated stacks and lost samples. */
#include "cli/invocation.h"

static const char *const TRUNCATION_ADVICE[PK_TRUNCATION_REASONS] = {
    [PK_TRUNCATED_COPY] =
        "they are deeper than the copy of the stack; record with --set sample.stack-size=63K, or "
        "build with frame pointers, or let --set unwind.join=true guess the rest",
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
        "no symbolizer of this pipeline can unwind them; add `unwind` to the symbolizers",
    [PK_TRUNCATED_OTHER_STACK] =
        "they go on in another stack, such as an alternate signal stack; build with frame "
        "pointers, or let --set unwind.join=true guess the rest",
};

const struct run_options RUN_OPTIONS = {
    .truncation_advice = TRUNCATION_ADVICE,
    .loss_advice = "record at a lower frequency, or with a larger sample.ring-size",
};
