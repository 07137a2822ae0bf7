#include "site.h"

#include "routine.h"
#include "scope.h"

#define NO_BCI UINT64_MAX

struct site_key {
    uint64_t pc;
    uint64_t interrupted;
};

struct sites {
    PK_TABLE(struct {
        struct site_key key;
        struct site site;
    }) by_address;
};

struct sites *sites_create(void)
{
    return PK_NEW(struct sites);
}

void sites_destroy(struct sites *sites)
{
    pk_table_clear(&sites->by_address);
    free(sites);
}

static void set_rule(struct site *site, struct rule rule)
{
    site->rule = rule;
    site->is_valid = true;
}

static void emulate(struct vm *vm, struct site *site, struct routine *routine, struct site_key key)
{
    const struct rule *rule =
        routine ? routine_rule(vm, site->blob, routine, key.pc, key.interrupted) : NULL;
    if (rule)
        set_rule(site, *rule);
}

static uint32_t stub_frame(const struct vm *vm, const char *name)
{
    return vm->process->frame(vm->process, PK_FRAME_JIT,
                              (pk_array){&(pk_symbol){.name = name}, 1, sizeof(pk_symbol)});
}

static bool is_in_epilogue(const struct site *site)
{
    const struct place *sp = &site->rule.sp;
    return site->is_valid && sp->kind == PLACE_REGISTER && sp->base == ROLE_SP &&
           sp->addend < (int64_t)site->blob->frame_size;
}

static void describe_compiled(struct vm *vm, struct site *site, struct site_key key)
{
    struct blob *blob = site->blob;
    if (!key.interrupted &&
        (key.pc == blob->deopt_handlers[0] || key.pc == blob->deopt_handlers[1])) {
        site->is_valid = site->is_deoptimised = true;
        site->frame = scope_frame(vm, blob, 0, NO_BCI);
        return;
    }
    if (key.interrupted && key.pc >= blob->stubs && key.pc < blob->handlers) {
        set_rule(site, fixed_rule(WORD));
        site->frame = stub_frame(vm, "static call stub");
        return;
    }

    struct pc_desc desc = pc_desc_from(vm, blob, key.pc + key.interrupted);
    if (desc.scope && desc.pc == key.pc && blob->frame_size)
        set_rule(site, fixed_rule(blob->frame_size));
    else
        emulate(vm, site, routine_at(vm, blob, key.pc), key);

    /* No inlined method runs while the frame is being built or taken down. */
    if (key.pc < blob->frame_complete)
        site->frame = scope_frame(vm, blob, 0, 0);
    else
        site->frame = scope_frame(vm, blob, is_in_epilogue(site) ? 0 : desc.scope, NO_BCI);
}

static void describe_stub(struct vm *vm, struct site *site, struct site_key key)
{
    struct routine *routine = routine_at(vm, site->blob, key.pc);
    char name[NAME_SIZE];
    routine_name(vm, site->blob, routine, name);
    site->frame = stub_frame(vm, name);
    site->kind = routine ? routine->kind : CODE_STUB;
    if (site->kind == CODE_FRAMELESS) {
        if (key.interrupted)
            set_rule(site, fixed_rule(WORD));
    } else if (site->kind == CODE_SAFEPOINT || (site->kind == CODE_EXCEPTION && !key.interrupted)) {
        /* Their instructions do not show where the return address is. */
        if (!key.interrupted && site->blob->frame_size)
            set_rule(site, fixed_rule(site->blob->frame_size));
    } else {
        emulate(vm, site, routine, key);
    }
    /* The interpreter calls a method by pushing the address of a codelet, and jumping. */
    if (!site->is_valid && !key.interrupted && site->kind == CODE_INTERPRETER)
        set_rule(site, interpreter_rule());
}

static struct site describe(struct vm *vm, struct site_key key)
{
    struct site site = {.blob = blob_at(vm, key.pc), .frame = PK_NONE};
    if (!site.blob)
        return site;
    site.kind = site.blob->kind;
    if (site.kind == CODE_COMPILED || site.kind == CODE_NATIVE_WRAPPER)
        describe_compiled(vm, &site, key);
    else
        describe_stub(vm, &site, key);
    return site;
}

struct site site_at(struct vm *vm, uint64_t pc, bool interrupted)
{
    struct site_key key = {pc, interrupted};
    __auto_type row = pk_table_find(&vm->sites->by_address, &key);
    if (row && blob_is_current(vm, row->site.blob))
        return row->site;
    struct site site = describe(vm, key);
    /* A failure may pass: the VM could have been in the middle of making this code. */
    if (site.is_valid && site.frame != PK_NONE) {
        pk_table_put(&vm->sites->by_address, &key, NULL)->site = site;
        vm->cached_bytes += row ? 0 : sizeof *row;
    }
    return site;
}
