#include "events.h"

#include <sys/utsname.h>

#define USUAL_COUNTS                                                                       \
    "hw-cpu-cycles,hw-instructions,hw-branch-instructions,hw-branch-misses,sw-task-clock," \
    "sw-context-switches,sw-page-faults"

/* Arm's common events by their numbers, as hiperf names them after "raw-". */
/* clang-format off */
static const char *const RAW_NAMES[] = {
    [0x00] = "sw-incr", [0x01] = "l1-icache-refill", [0x02] = "l1-itlb-refill",
    [0x03] = "l1-dcache-refill", [0x04] = "l1-dcache", [0x05] = "l1-dtlb-refill",
    [0x06] = "load-retired", [0x07] = "store-retired", [0x08] = "instruction-retired",
    [0x09] = "exception-taken", [0x0a] = "exception-return", [0x0b] = "cid-write-retired",
    [0x0c] = "pc-write-retired", [0x0d] = "br-immed-retired", [0x0e] = "br-return-retired",
    [0x0f] = "unaligned-ldst-retired", [0x10] = "br-mis-pred", [0x11] = "cpu-cycles",
    [0x12] = "br-pred", [0x13] = "mem-access", [0x14] = "l1-icache",
    [0x15] = "l1-dcache-wb", [0x16] = "l2-dcache", [0x17] = "l2-dcache-refill",
    [0x18] = "l2-dcache-wb", [0x19] = "bus-access", [0x1a] = "memory-error",
    [0x1b] = "inst-spec", [0x1c] = "ttbr-write-retired", [0x1d] = "bus-cycles",
    [0x1f] = "l1-dcache-allocate", [0x20] = "l2-dcache-allocate", [0x21] = "br-retired",
    [0x22] = "br-mis-pred-retired", [0x23] = "stall-frontend", [0x24] = "stall-backend",
    [0x25] = "l1-dtlb", [0x26] = "l1-itlb", [0x27] = "l2-icache",
    [0x28] = "l2-icache-refill", [0x29] = "l3-dcache-allocate", [0x2a] = "l3-dcache-refill",
    [0x2b] = "l3-dcache", [0x2c] = "l3-dcache-wb", [0x2d] = "l2-dtlb-refill",
    [0x2e] = "l2-itlb-refill", [0x2f] = "l2-dtlb", [0x30] = "l2-itlb",
};
/* clang-format on */

static bool machine_is(const char *prefix)
{
    struct utsname names;
    return uname(&names) == 0 && pk_starts_with(names.machine, prefix);
}

const char *events_counted_by_default(void)
{
    return machine_is("aarch64")
               ? "hw-stalled-cycles-frontend,hw-stalled-cycles-backend," USUAL_COUNTS
               : USUAL_COUNTS;
}

static pk_error *add_raw_event(char *modifiers, pk_scratch *list)
{
    const char *name = strsep(&modifiers, ":");
    if (!machine_is("aarch64") && !machine_is("arm"))
        return pk_fail_usage(NULL,
                             "hiperf's event %s is one of Arm's, and its number means something "
                             "else here; `profkit list raw` shows this CPU's",
                             name);
    for (size_t number = 0; number < PK_COUNT_OF(RAW_NAMES); number++) {
        if (pk_same_text(RAW_NAMES[number], name + strlen("raw-"))) {
            pk_text_append(list, "r%zx/name=%s%s%s/%s", number, name, modifiers ? "-" : "",
                           modifiers ? modifiers : "", modifiers ? modifiers : "");
            return NULL;
        }
    }
    /* Later versions use Arm's own names. */
    for (const char *next = name + strlen("raw-"); *next; next++)
        pk_text_append(list, "%c", *next == '-' ? '_' : *next);
    pk_text_append(list, "%s%s", modifiers ? ":" : "", modifiers ? modifiers : "");
    return NULL;
}

static pk_error *add_list(pk_translation *given, const char *words, const char *names)
{
    PK_AUTO_VECTOR pk_scratch list = {0};
    char *rest = pk_arena_text(&given->arena, names, strlen(names));
    for (char *name; (name = strsep(&rest, ","));) {
        pk_error *error = pk_starts_with(name, "raw-") ? add_raw_event(name, &list) : NULL;
        if (error)
            return error;
        pk_text_append(&list, "%s%s", pk_starts_with(name, "raw-") ? "" : name, rest ? "," : "");
    }
    pk_add_words(given, words, list.rows);
    return NULL;
}

static const char *words_for(const pk_option_use *use)
{
    const char *name = use->option->names;
    return strcmp(name, "-e") == 0              ? "--events {}"
           : strcmp(name, "-g") == 0            ? "--events {{}}"
           : strcmp(name, "--add-counter") == 0 ? "--add-counter {}"
                                                : NULL;
}

pk_error *events_translate(pk_translation *given)
{
    pk_error *error = NULL;
    PK_EACH (use, &given->uses)
        if (!error && words_for(use))
            error = add_list(given, words_for(use), use->value);
    return error;
}
