#include "advice.h"

#include "paths.h"

enum {
    /* Below these, most blocks of even a small program's hot functions seem never to run. */
    FEW_SAMPLES = 1000,
    FEW_BRANCHES = 10000,
    NOTABLE_UNPLACED_PERCENT = 5
};

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_"

void advise_on_binary(const pk_host *host, const binary *target)
{
    const char *path = target->file.elf->path;
    if (target->stripped && target->has_symbols)
        pk_log(host, PK_LOG_WARNING,
               "%s is stripped. The profile has the names from its debug file, and so fits only "
               "the unstripped binary",
               path);
    else if (target->stripped)
        pk_log(host, PK_LOG_WARNING,
               "%s is stripped. The profile fits only this file, with which BOLT can do little; "
               "name the unstripped binary with --binary",
               path);
    else if (!target->relocatable)
        pk_log(host, PK_LOG_WARNING,
               "%s was linked without relocations, so BOLT cannot reorder its functions; link it "
               "with -Wl,--emit-relocs and record again",
               path);
}

static void warn_of_gaps(const pk_host *host, const binary *target, const pk_event *event,
                         const profile *written)
{
    bool of_samples = written->form == FORM_SAMPLES;
    if (!(event->flags & PK_EVENT_EXACT) &&
        written->count < (of_samples ? FEW_SAMPLES : FEW_BRANCHES))
        pk_log(host, PK_LOG_WARNING,
               "too few samples of %s in %s (%s %s): BOLT will take hot code for cold; record for "
               "longer, raise -F, or merge several recordings",
               event->name, target->file.elf->path, pk_grouped(written->count).text,
               of_samples ? "samples" : "branches");
    if (written->unplaced * 100 > written->count * NOTABLE_UNPLACED_PERCENT)
        pk_log(host, PK_LOG_WARNING,
               "%s samples of %s in %s are in no function that BOLT knows, and are left out",
               pk_grouped(written->unplaced).text, event->name, target->file.elf->path);
}

/*
 * What the log would escape goes into $'...', in which a shell undoes that. No quote or backslash
 * is left bare inside quotes, so a shell without $'...' gets a wrong name, but never a command.
 */
static void append_path(pk_scratch *command, const char *path)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    bool in_codes = strchr(pk_text_printable(path, &scratch), '\\');
    const char *quote = path[strspn(path, PLAIN_IN_SHELL)] ? "'" : "";
    /* These would begin an option, a file of options, and a command's name in zsh. */
    const char *folder = strspn(path, "-@=") ? "./" : "";
    pk_text_append(command, " %s%s%s", in_codes ? "$" : "", quote, folder);
    for (; *path; path++) {
        if (in_codes && !strchr(PLAIN_IN_SHELL, *path))
            pk_text_append(command, "\\x%02x", (unsigned char)*path);
        else
            pk_text_append(command, "%s%c", *path == '\'' ? "'\\'" : "", *path);
    }
    pk_text_append(command, "%s", quote);
}

static void print_command(const pk_host *host, const binary *target, const profile *written,
                          const char *path)
{
    /* The file that ran is of no use to BOLT in these cases, and the right one is not known. */
    const char *input = target->rewritten                         ? "ORIGINAL"
                        : target->stripped && target->has_symbols ? "UNSTRIPPED"
                                                                  : target->file.elf->path;
    PK_AUTO_VECTOR pk_scratch output = {0};
    append_file_name(&output, pk_base_name(input));
    pk_text_append(&output, ".bolt");
    PK_AUTO_VECTOR pk_scratch command = {0};
    append_path(&command, input);
    pk_text_append(&command, " -o");
    append_path(&command, output.rows);
    pk_text_append(&command, "%s --data", written->form == FORM_PRE_AGGREGATED ? " --pa" : "");
    append_path(&command, strcmp(path, "-") == 0 ? "PROFILE" : path);
    pk_text_append(&command, " --reorder-blocks=ext-tsp");
    if (target->relocatable)
        pk_text_append(&command, " --reorder-functions=cdsort --split-functions --split-all-cold");
    pk_text_append(&command, target->has_symbols ? " --enable-bat" : " --allow-stripped");
    pk_log(host, PK_LOG_HINT, "next: llvm-bolt%s", command.rows);
}

void advise_on_profile(const pk_host *host, const binary *target, const pk_event *event,
                       const profile *written, const char *path)
{
    warn_of_gaps(host, target, event, written);
    const char *things = written->form != FORM_SAMPLES   ? "taken branches"
                         : event->flags & PK_EVENT_EXACT ? "counts"
                                                         : "samples";
    pk_log(host, PK_LOG_HINT, "%s: %s %s of %s%s in %s%s",
           strcmp(path, "-") == 0 ? "standard output" : path, pk_grouped(written->count).text,
           things, event->flags & PK_EVENT_SIMULATED ? "simulated " : "", event->name,
           target->file.elf->path,
           target->rewritten ? ", traced back to the ORIGINAL that BOLT made it from" : "");
    print_command(host, target, written, path);
}
