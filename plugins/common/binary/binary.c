#include "binary/binary.h"

#include "elf/search.h"
#include "elf/section.h"

typedef struct chooser {
    const pk_host *host;
    const pk_report *report;
    uint64_t *weights; /* by module, in the event that decides */
    bool *has_data;    /* by module, in any event */
} chooser;

static void weigh_modules(chooser *choice, uint32_t event)
{
    const pk_report *report = choice->report;
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        uint32_t module =
            pk_report_frame(report, pk_report_node(report, weight->stack)->frame)->module;
        choice->has_data[module] = true;
        if (weight->event == event)
            choice->weights[module] += weight->weight;
    }
    /* Branches count too: they reach code in which no sample was taken. */
    PK_EACH_ROW (pk_edge, branch, report->branches) {
        uint32_t module = pk_report_frame(report, branch->to)->module;
        choice->has_data[module] = true;
        if (branch->event == event && !choice->weights[module])
            choice->weights[module] = 1;
    }
}

static bool is_system_library(const pk_module *module)
{
    const char *path = module->identity.path;
    path += pk_starts_with(path, "/usr/") ? strlen("/usr") : 0;
    bool in_system_folder = pk_starts_with(path, "/lib/") || pk_starts_with(path, "/lib64/") ||
                            pk_starts_with(path, "/lib32/");
    return in_system_folder && strstr(module->name, ".so");
}

static const pk_module *hottest_file(const chooser *choice, bool system_libraries_too)
{
    const pk_module *best = NULL;
    PK_EACH_ROW (const pk_module *, row, choice->report->modules) {
        const pk_module *module = *row;
        if (module->identity.kind == PK_MODULE_FILE &&
            (system_libraries_too || !is_system_library(module)) &&
            choice->weights[module->id] > (best ? choice->weights[best->id] : 0))
            best = module;
    }
    return best;
}

/* The hottest file that has this path or name, or NULL. */
static const pk_module *file_called(const chooser *choice, const char *name)
{
    const pk_module *best = NULL;
    PK_EACH_ROW (const pk_module *, row, choice->report->modules) {
        const pk_module *module = *row;
        if (module->identity.kind == PK_MODULE_FILE &&
            (strcmp(module->name, name) == 0 || strcmp(module->identity.path, name) == 0) &&
            (!best || choice->weights[module->id] > choice->weights[best->id]))
            best = module;
    }
    return best;
}

static pk_error *open_module(const chooser *choice, const pk_module *module, pk_elf **elf)
{
    *elf = pk_elf_find_binary(&(pk_elf_search){.host = choice->host, .module = module});
    if (*elf)
        return NULL;
    return pk_fail("%s is missing, or is no longer the build that was profiled (build id %s); name "
                   "a copy of that build with --binary",
                   module->identity.path,
                   pk_build_id_text(pk_build_id_of_identity(&module->identity)).text);
}

static pk_error *open_hottest(const chooser *choice, pk_elf **elf)
{
    const pk_module *module = hottest_file(choice, false);
    if (module)
        return open_module(choice, module, elf);
    module = hottest_file(choice, true);
    if (module)
        return pk_fail("only system libraries have samples, %s the most; to profile one, name it "
                       "with --binary",
                       module->identity.path);
    return pk_fail("no program or library has samples; record for longer, or loosen the filters");
}

static pk_error *open_wanted(const chooser *choice, const char *wanted, pk_elf **elf)
{
    const pk_module *module = access(wanted, F_OK) == 0 ? NULL : file_called(choice, wanted);
    if (module)
        return open_module(choice, module, elf);
    pk_error *error = pk_elf_open_path(wanted, elf);
    if (!error && !(*elf)->has_code)
        error = pk_fail("a debug file has no code; name the binary from before it was stripped");
    return pk_error_wrap(error, "%s", wanted);
}

/* ---- Which modules are this file ---- */

static bool have_same_code(const pk_elf *a, const pk_elf *b)
{
    pk_cursor first = pk_elf_section_bytes(a, ".text"), second = pk_elf_section_bytes(b, ".text");
    size_t size = pk_cursor_left(&first);
    return size && size == pk_cursor_left(&second) && memcmp(first.next, second.next, size) == 0;
}

static bool is_same_build(const chooser *choice, const pk_module *module, const pk_elf *elf)
{
    if (module->identity.build_id_size)
        return pk_build_ids_match(pk_build_id_of_identity(&module->identity), elf->build_id);
    if (!choice->has_data[module->id])
        return false;
    PK_AUTO_ELF pk_elf *profiled =
        pk_elf_find_binary(&(pk_elf_search){.host = choice->host, .module = module});
    if (profiled && (profiled->build_id.size || elf->build_id.size))
        return pk_build_ids_match(profiled->build_id, elf->build_id);
    return profiled && have_same_code(profiled, elf);
}

static pk_error *explain_mismatch(const chooser *choice, const pk_elf *elf)
{
    /* BOLT marks its output by flipping the last bit of the build id. */
    pk_build_id flipped = elf->build_id;
    if (flipped.size)
        flipped.bytes[flipped.size - 1] ^= 1;
    PK_EACH_ROW (const pk_module *, row, choice->report->modules)
        if (pk_build_ids_match(pk_build_id_of_identity(&(*row)->identity), flipped))
            return pk_fail("%s was not profiled: BOLT made one of it and %s from the other. Give "
                           "--binary the one that ran",
                           elf->path, (*row)->identity.path);

    const pk_module *likely = file_called(choice, pk_base_name(elf->path));
    likely = likely ? likely : hottest_file(choice, false);
    if (!likely)
        return pk_fail("%s was not profiled: no program of the run is the same build", elf->path);
    return pk_fail(
        "%s does not match what was profiled: its build id is %s, and that of %s was %s. "
        "Name the very build that ran, or record again",
        elf->path, pk_build_id_text(elf->build_id).text, likely->identity.path,
        pk_build_id_text(pk_build_id_of_identity(&likely->identity)).text);
}

/* Returns one of the modules, or NULL. */
static const pk_module *claim_modules(const chooser *choice, pk_binary *opened)
{
    const pk_module *claimed = NULL;
    opened->is_module = pk_allocate(choice->report->modules.count, sizeof *opened->is_module);
    PK_EACH_ROW (const pk_module *, row, choice->report->modules) {
        if ((*row)->identity.kind == PK_MODULE_FILE && is_same_build(choice, *row, opened->elf)) {
            opened->is_module[(*row)->id] = true;
            claimed = *row;
        }
    }
    return claimed;
}

pk_error *pk_binary_open(const pk_host *host, const pk_report *report, const char *wanted,
                         uint32_t event, pk_binary *opened)
{
    PK_AUTO_FREE uint64_t *weights = pk_allocate(report->modules.count, sizeof *weights);
    PK_AUTO_FREE bool *has_data = pk_allocate(report->modules.count, sizeof *has_data);
    chooser choice = {host, report, weights, has_data};
    weigh_modules(&choice, event);

    *opened = (pk_binary){.report = report};
    pk_error *error =
        wanted ? open_wanted(&choice, wanted, &opened->elf) : open_hottest(&choice, &opened->elf);
    if (error)
        return error;
    opened->module = claim_modules(&choice, opened);
    return opened->module ? NULL : explain_mismatch(&choice, opened->elf);
}

void pk_binary_close(pk_binary *opened)
{
    pk_elf_close(opened->elf);
    free(opened->is_module);
}

/* ---- Addresses ---- */

uint64_t pk_binary_address(const pk_binary *target, uint32_t frame)
{
    if (frame == PK_NONE)
        return 0;
    const pk_frame *found = pk_report_frame(target->report, frame);
    uint64_t address = 0;
    /* A view can charge a sample to a caller, whose instruction did not cause it. */
    if (target->is_module[found->module] && !(found->flags & PK_FRAME_CALLER))
        pk_elf_address_of(target->elf, found->offset, &address);
    return address;
}

bool pk_binary_range(const pk_binary *target, const pk_edge *range, uint64_t *from, uint64_t *to)
{
    *from = pk_binary_address(target, range->from);
    *to = pk_binary_address(target, range->to);
    return *from && *from <= *to;
}

pk_cursor pk_binary_code(const pk_binary *target, uint64_t address)
{
    size_t size = 0;
    const void *file = elf_rawfile(target->elf->handle, &size);
    uint64_t offset;
    if (!pk_elf_offset_of(target->elf, address, &offset))
        return pk_cursor_over(NULL, 0, 0);
    return pk_cursor_from(pk_cursor_over(file, size, 0), offset);
}
