#include "routine.h"

#include "base/text.h"

#define ROUTINE_LIMIT 2048 /* in a list; the VM has a few hundred */
#define CODE_SIZE_LIMIT (1 << 20)

/* StubCodeDesc, which names a stub. The tables leave it out, but all known versions agree. */
#define STUB_LIST "_ZN12StubCodeDesc5_listE"
struct stub_description {
    uint64_t next, group, name, start, end;
};

static bool holds(const struct blob *blob, const struct routine *routine, uint64_t pc)
{
    return blob->start <= routine->start && routine->start <= pc && pc < routine->end &&
           routine->end <= blob->end;
}

static enum code_kind codelet_kind(const char *name)
{
    if (strstr(name, "method entry point"))
        return CODE_METHOD_ENTRY;
    bool is_called = pk_starts_with(name, "slow signature") || pk_starts_with(name, "result handl");
    return is_called ? CODE_STUB : CODE_INTERPRETER;
}

/* The interpreter is a queue of codelets: one for each bytecode, and a few more. */
static void add_codelets(struct vm *vm, struct blob *blob)
{
    const pk_process *process = vm->process;
    const struct layout *layout = &vm->layout;
    uint64_t queue = read_field(process, 0, layout->interpreter);
    uint64_t next = read_field(process, queue, layout->queue_buffer);
    uint64_t end = next + read_field(process, queue, layout->queue_end);
    if (blob->routines.count)
        next = blob->routines.rows[blob->routines.count - 1].end;
    struct copy codelet;
    while (next < end && blob->routines.count < ROUTINE_LIMIT &&
           read_copy(process, next, layout->sizes.codelet, &codelet)) {
        struct routine routine = {.start = next + layout->sizes.codelet,
                                  .end = next + field_of(&codelet, layout->codelet_size)};
        char name[NAME_SIZE];
        read_text(process, field_of(&codelet, layout->codelet_name), name, sizeof name);
        routine.kind = codelet_kind(name);
        next = pk_push(&blob->routines, routine)->end;
        vm->cached_bytes += sizeof routine;
    }
}

/* A libjvm without a symbol table gives no list, and the whole blob is then one routine. */
static void add_stubs(struct vm *vm, struct blob *blob)
{
    const pk_process *process = vm->process;
    bool is_adapter = pk_starts_with(blob->name, "MethodHandles");
    struct routine routine = {blob->start, blob->end,
                              .kind = is_adapter ? CODE_METHOD_HANDLE_ADAPTER : CODE_ROUTINES};
    uint64_t list = process->symbol(process, STUB_LIST, NULL);
    if (!list) {
        pk_push(&blob->routines, routine);
        return;
    }
    /* The newest is first, and the list may have grown since it was read. */
    uint64_t known_end = 0;
    PK_EACH (known, &blob->routines)
        known_end = PK_MAX(known_end, known->end);
    struct stub_description stub = {.next = read_word(process, list)};
    for (int i = 0; i < ROUTINE_LIMIT && read_bytes(process, stub.next, &stub, sizeof stub); i++) {
        routine = (struct routine){stub.start, stub.end, stub.name, .kind = routine.kind};
        if (holds(blob, &routine, stub.start) && stub.start >= known_end) {
            pk_push(&blob->routines, routine);
            vm->cached_bytes += sizeof routine;
        }
    }
}

static struct routine *known_routine(struct blob *blob, uint64_t pc)
{
    PK_EACH (routine, &blob->routines)
        if (holds(blob, routine, pc))
            return routine;
    return NULL;
}

struct routine *routine_at(struct vm *vm, struct blob *blob, uint64_t pc)
{
    struct routine *routine = known_routine(blob, pc);
    if (routine)
        return routine;
    if (blob->kind == CODE_INTERPRETER)
        add_codelets(vm, blob);
    else if (blob->kind == CODE_ROUTINES)
        add_stubs(vm, blob);
    else if (!blob->routines.count)
        pk_push(&blob->routines,
                (struct routine){blob->start, blob->stubs ?: blob->end, .kind = blob->kind});
    return known_routine(blob, pc);
}

static struct emulation emulation_for(const struct blob *blob, const struct routine *routine)
{
    switch (routine->kind) {
    case CODE_COMPILED:
        /* The frame pointer is a register like any other here. */
        return (struct emulation){
            .entries = {0, blob->verified_entry - blob->start, blob->osr_entry - blob->start},
            .at_entries = START_CALLED,
            .at_rest = blob->frame_size ? START_COMPILED_BODY : START_NONE,
            .rest_offset = blob->frame_complete - blob->start,
            .frame_size = blob->frame_size};
    case CODE_NATIVE_WRAPPER:
        return (struct emulation){.entries = {0, blob->verified_entry - blob->start},
                                  .at_entries = START_CALLED,
                                  .at_rest = START_AT_PROLOGUE,
                                  .prefers_fp = true};
    case CODE_INTERPRETER:
        return (struct emulation){
            .at_entries = START_INTERPRETING, .at_rest = START_INTERPRETING, .prefers_fp = true};
    case CODE_METHOD_ENTRY:
    case CODE_METHOD_HANDLE_ADAPTER:
        return (struct emulation){.at_entries = START_METHOD_ENTRY, .prefers_fp = true};
    case CODE_EXCEPTION:
        return (struct emulation){.at_entries = START_THROWN};
    case CODE_ADAPTER:
        return (struct emulation){.at_entries = START_CALLED, .at_rest = START_CALLED};
    default:
        return (struct emulation){
            .at_entries = START_CALLED, .at_rest = START_AT_PROLOGUE, .prefers_fp = true};
    }
}

const struct rule *routine_rule(struct vm *vm, const struct blob *blob, struct routine *routine,
                                uint64_t pc, bool interrupted)
{
    struct rule_map *map = &routine->map;
    PK_AUTO_VECTOR pk_bytes code = {0};
    if (!map->marks.count &&
        read_range(vm->process, routine->start, routine->end, CODE_SIZE_LIMIT, &code)) {
        struct emulation emulation = emulation_for(blob, routine);
        emulation.code = cursor_at(&code, 0);
        rule_map_fill(map, &emulation);
        vm->cached_bytes += map->marks.capacity * sizeof *map->marks.rows +
                            map->rules.capacity * sizeof *map->rules.rows;
    }
    return rule_map_find(map, pc - routine->start, !interrupted);
}

void routine_name(const struct vm *vm, const struct blob *blob, const struct routine *routine,
                  char name[NAME_SIZE])
{
    *name = '\0';
    if (routine && routine->name)
        read_text(vm->process, routine->name, name, NAME_SIZE);
    if (!*name)
        memcpy(name, blob->name, NAME_SIZE);
}
