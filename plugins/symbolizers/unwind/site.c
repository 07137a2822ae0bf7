#include "site.h"

#include "base/table.h"
#include "cfi.h"
#include "emulate.h"
#include "golang.h"
#include "luajit.h"
#include "thumb.h"

/*
 * A new thread makes its first call soon after the clone system call. These are how far before that
 * call to look for the system call, and for the instruction that loads its number.
 */
#define CLONE_CALL_DISTANCE 48
#define CLONE_NUMBER_DISTANCE 160
/* The most that an entry point without a symbol is taken to span. */
#define ENTRY_SIZE 128
#define PROLOGUE_ROWS_MAX 16

static uint64_t instruction_address(const struct site *site)
{
    return instruction_at(site->image->machine, site->address, site->interrupted);
}

/* ---- Reading the code around a site ---- */

static bool has_pattern_before(const struct site *site, size_t distance,
                               struct byte_pattern pattern)
{
    pk_cursor code = image_code_before(site->image, site->address, distance);
    return memmem(code.next, pk_cursor_left(&code), pattern.bytes, pattern.size);
}

static struct rule signal_rule(const struct trampoline *trampoline)
{
    return (struct rule){.kind = RULE_SIGNAL,
                         .cfa_offset = trampoline->context_offset,
                         .flags =
                             RULE_CALLER_INTERRUPTED | RULE_VALID_RETURN | RULE_SYNTHETIC_RETURN};
}

/*
 * Recognises a signal trampoline by its instructions, since the vdso, musl and Go do not mark
 * theirs.
 */
static bool find_signal_rule(const struct site *site, struct rule *rule)
{
    const struct machine *machine = encoding_at(site->image->machine, site->address);
    for (const struct trampoline *known = machine->trampolines; known->start.size; known++) {
        const size_t progress[] = {0, known->start.size,
                                   known->start.size + machine->system_call.size};
        for (size_t i = 0; i < (site->interrupted ? PK_COUNT_OF(progress) : 1); i++) {
            pk_cursor code = image_code(site->image, site->address - progress[i]);
            if (takes_pattern(&code, known->start) && takes_pattern(&code, machine->system_call)) {
                *rule = signal_rule(known);
                return true;
            }
        }
    }
    return false;
}

static uint16_t preceding_call_flags(const struct site *site)
{
    unsigned flows = flows_before(site->image, site->address);
    if (flows & 1U << FLOW_CALL)
        return RULE_VALID_RETURN;
    return flows & 1U << FLOW_INDIRECT_CALL ? RULE_VALID_RETURN | RULE_AFTER_INDIRECT_CALL : 0;
}

static uint64_t code_hash(const struct site *site)
{
    pk_cursor code = image_code(site->image, site->address);
    const void *bytes = pk_cursor_bytes(&code, INSTRUCTION_SIZE_MAX);
    return bytes ? pk_hash(bytes, INSTRUCTION_SIZE_MAX) : 0;
}

/* ---- Choosing the rule ---- */

static struct rule emulated_or_guessed_rule(const struct site *site)
{
    struct rule rule;
    if (emulate_rule(site->image, site->address, site->interrupted, &rule) ||
        (site->image->process && luajit_trace_rule(site->image, site->address, &rule)))
        return rule;
    return frame_pointer_rule(site->image->machine);
}

static bool find_go_rule(const struct site *site, struct rule *rule)
{
    if (!go_rule(&site->image->go, site->image->machine, site->address, site->interrupted, rule))
        return false;
    if (rule->kind == RULE_SIMPLE && (rule->flags & RULE_SWITCHES_STACK)) {
        *rule = emulated_or_guessed_rule(site);
        rule->flags |= RULE_SWITCHES_STACK;
    }
    /* Go's runtime pushes return addresses that follow no call, so any address is accepted. */
    rule->flags |= RULE_VALID_RETURN;
    return true;
}

/* Of Arm32's tables, only gcc's .debug_frame describes epilogues, so the instructions come first.
 */
static struct rule arm32_rule(const struct site *site)
{
    struct rule rule;
    if (site->interrupted && emulate_ahead(site->image, site->address, &rule))
        return rule;
    PK_AUTO_FREE Dwarf_Frame *frame = image_frame(site->image, instruction_address(site));
    if (frame)
        return cfi_rule(site->image->machine, frame);
    if (site->interrupted && emulate_rule(site->image, site->address, true, &rule))
        return rule;
    return exidx_rule(&site->image->exidx, instruction_address(site), &rule)
               ? rule
               : emulated_or_guessed_rule(site);
}

static struct rule table_or_emulated_rule(const struct site *site)
{
    PK_AUTO_FREE Dwarf_Frame *frame = image_frame(site->image, instruction_address(site));
    return frame ? cfi_rule(site->image->machine, frame) : emulated_or_guessed_rule(site);
}

static struct rule file_rule(const struct site *site)
{
    struct rule rule;
    if (find_signal_rule(site, &rule) || find_go_rule(site, &rule))
        return rule;
    rule = is_arm32(site->image->machine) ? arm32_rule(site) : table_or_emulated_rule(site);
    luajit_correct_rule(site->image, site->address, &rule);
    if ((rule.flags & RULE_GUESSED) &&
        emulate_finds_no_frame_pointer(site->image, site->address, site->interrupted))
        rule = (struct rule){.kind = RULE_UNKNOWN_SIZE};
    if (!site->interrupted)
        rule.flags |= preceding_call_flags(site);
    return rule;
}

static void choose_jit_rule(struct site *site)
{
    site->rule = emulated_or_guessed_rule(site);
    site->rule.flags |= RULE_IN_JIT_CODE | RULE_VALID_RETURN;
}

struct site site_create(struct image *image, uint64_t address, bool interrupted)
{
    if (interrupted && is_arm32(image->machine))
        address = with_thumb_bit(image, address);
    struct site site = {.image = image, .address = address, .interrupted = interrupted};
    if (image->kind == IMAGE_FILE) {
        site.rule = file_rule(&site);
    } else if (!interrupted && image->machine->vdso_calls_nothing &&
               image->search.module->identity.kind == PK_MODULE_VDSO) {
        /* The recording lacks the vdso, but only a signal handler returns into it. */
        site.rule = signal_rule(image->machine->trampolines);
    } else if (image->kind == IMAGE_JIT) {
        image_forget_code(image);
        site.code_hash = code_hash(&site);
        choose_jit_rule(&site);
    } else {
        site.rule = (struct rule){.kind = RULE_NO_FILE, .flags = RULE_VALID_RETURN};
    }
    return site;
}

void site_clear(struct site *site)
{
    free(site->frame);
}

void site_refresh(struct site *site)
{
    image_forget_code(site->image);
    uint64_t now = code_hash(site);
    /* Once the process is gone, the last rule is the best that there is. */
    if (now && now != site->code_hash) {
        site->code_hash = now;
        choose_jit_rule(site);
    }
}

/* ---- Fallbacks ---- */

static bool is_in_entry_point(const struct site *site)
{
    uint64_t entry = site->image->file->header.e_entry;
    if (!entry || site->address < entry)
        return false;
    struct extent function = image_function(site->image, instruction_address(site));
    if (function.end)
        return function.start == entry;
    if (site->address - entry > ENTRY_SIZE)
        return false;
    if (!site->image->machine->can_emulate)
        return !(site->rule.flags & RULE_FROM_CFI);
    return emulate_reaches(site->image, entry, entry + ENTRY_SIZE, site->address);
}

static bool follows_clone(const struct site *site)
{
    const struct machine *machine = encoding_at(site->image->machine, site->address);
    if (!has_pattern_before(site, CLONE_CALL_DISTANCE, machine->system_call))
        return false;
    for (const struct byte_pattern *number = machine->clone_numbers; number->size; number++)
        if (has_pattern_before(site, CLONE_NUMBER_DISTANCE, *number))
            return true;
    return false;
}

static bool begins_function(const struct site *site)
{
    uint64_t address = without_thumb_bit(site->image->machine, site->address);
    PK_AUTO_FREE Dwarf_Frame *frame = image_frame(site->image, address);
    if (frame)
        return cfi_begins_function(site->image->machine, frame, address);
    struct extent function = image_function(site->image, site->address);
    if (!function.end && is_arm32(site->image->machine))
        return flows_before(site->image, site->address) & (1U << FLOW_RETURN | 1U << FLOW_PADDING);
    return function.start == site->address;
}

/* Hand-written CFI may go on counting from the stack pointer after the code has moved that. */
static bool find_undeclared_frame_pointer(const struct site *site, struct rule *rule)
{
    if (site->rule.kind != RULE_SIMPLE || !(site->rule.flags & RULE_FROM_CFI) ||
        (site->rule.flags & RULE_FROM_FP) || is_arm32(site->image->machine))
        return false;
    uint64_t row = instruction_address(site);
    for (int i = 0; i < PROLOGUE_ROWS_MAX; i++, row--) {
        PK_AUTO_FREE Dwarf_Frame *frame = image_frame(site->image, row);
        if (!frame)
            break;
        dwarf_frame_info(frame, &row, NULL, NULL);
        if (cfi_begins_function(site->image->machine, frame, row))
            return emulate_frame_pointer_rule(site->image, row, site->address, rule);
    }
    return false;
}

void site_find_fallbacks(struct site *site)
{
    if (site->has_fallbacks || site->image->kind != IMAGE_FILE)
        return;
    site->has_fallbacks = true;
    site->may_start_thread = is_in_entry_point(site) || follows_clone(site);
    site->begins_function = begins_function(site);
    if (site->rule.kind == RULE_FULL_CFI && site->interrupted)
        site->block = find_aligned_block(site->image, site->address);
    site->has_emulated_rule =
        emulate_rule(site->image, site->address, site->interrupted, &site->emulated_rule) ||
        find_undeclared_frame_pointer(site, &site->emulated_rule);
}

Dwarf_Frame *site_frame(struct site *site)
{
    if (!site->frame)
        site->frame = image_frame(site->image, instruction_address(site));
    return site->frame;
}
