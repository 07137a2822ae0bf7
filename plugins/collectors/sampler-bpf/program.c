#include "program.h"

#include <errno.h>

PK_EMBED_BPF(BPF_OBJECT);

static struct bpf_map *map_named(const struct program *program, const char *name)
{
    return bpf_object__find_map_by_name(program->object, name);
}

static struct bpf_program *named(const struct program *program, const char *name)
{
    return bpf_object__find_program_by_name(program->object, name);
}

static void choose_parts(struct program *program, uint32_t target_ids)
{
    static const char *const maps_for_waits[] = {"waiters",      "switch_times",  "target_ids",
                                                 "wait_outputs", "listed_thread", "wakings"};
    struct bpf_program *each;
    bpf_object__for_each_program(each, program->object)
        bpf_program__set_autoload(each, target_ids > 0);
    bpf_program__set_autoload(named(program, "on_sample"), program->settings.stack_limit > 0);
    bpf_program__set_autoload(
        named(program, program->uses_kprobe ? "on_return" : "on_return_by_kprobe"), false);
    for (size_t i = 0; i < PK_COUNT_OF(maps_for_waits); i++)
        bpf_map__set_autocreate(map_named(program, maps_for_waits[i]), target_ids > 0);
    bpf_map__set_max_entries(map_named(program, "target_ids"), target_ids);
    bpf_map__set_max_entries(map_named(program, "scratches"),
                             CHANNELS * libbpf_num_possible_cpus());
}

static struct bpf_link *attach_kprobe(const struct bpf_program *each)
{
    /* gcc gives the function a suffix. */
    return bpf_program__attach_kprobe(each, false, "finish_task_switch.isra.0")
               ?: bpf_program__attach_kprobe(each, false, "finish_task_switch");
}

static pk_error *attach_to_scheduler(struct program *program)
{
    struct bpf_program *each;
    bpf_object__for_each_program(each, program->object)
    {
        bool is_kprobe = bpf_program__type(each) == BPF_PROG_TYPE_KPROBE;
        if (!bpf_program__autoload(each) ||
            (!is_kprobe && bpf_program__expected_attach_type(each) != BPF_TRACE_RAW_TP))
            continue;
        struct bpf_link *link = is_kprobe ? attach_kprobe(each) : bpf_program__attach(each);
        if (!link)
            return pk_fail_errno(errno, "cannot attach %s to the scheduler",
                                 bpf_program__name(each));
        pk_push(&program->links, link);
    }
    return NULL;
}

pk_error *program_load(struct program *program, uint32_t target_ids)
{
    pk_error *error = pk_bpf_open(PK_EMBEDDED_BPF, &program->object);
    if (error)
        return error;
    program->uses_kprobe =
        target_ids && libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) < 0;
    choose_parts(program, target_ids);
    error = pk_bpf_load(program->object);
    if (error || (error = program_update(program)) || (error = attach_to_scheduler(program)))
        program_unload(program);
    return error;
}

void program_unload(struct program *program)
{
    PK_EACH (link, &program->links)
        bpf_link__destroy(*link);
    pk_vector_clear(&program->links);
    bpf_object__close(PK_TAKE(program->object));
}

int program_fd(const struct program *program, const char *name)
{
    return bpf_program__fd(named(program, name));
}

pk_error *program_update(const struct program *program)
{
    return pk_bpf_put(program->object, ".bss", 0, &program->settings);
}

void program_set_recipe(void *instance, int32_t pid, const pk_recipe *recipe)
{
    struct program *program = instance;
    pk_bpf_set_recipe(program->object, pid, recipe);
    if (recipe && !program->settings.has_recipes++)
        pk_error_destroy(program_update(program));
}
