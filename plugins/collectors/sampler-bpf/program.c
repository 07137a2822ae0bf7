#include "program.h"

#include "base/system.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/syscall.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "bpf_object_start: .incbin \"" BPF_OBJECT "\"\n"
        "bpf_object_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char bpf_object_start[], bpf_object_end[];

/* libbpf's own messages are for those who work on the programs. */
PK_PRINTF(2, 0)
static int print_if_asked(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return getenv("PROFKIT_BPF_LOG") && level != LIBBPF_DEBUG ? vfprintf(stderr, format, arguments)
                                                              : 0;
}

/* It takes microseconds, where loading would fail only after it has read the kernel's types. */
static pk_error *check_access(void)
{
    static const struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                              {.code = BPF_JMP | BPF_EXIT}};
    union bpf_attr request = {.prog_type = BPF_PROG_TYPE_PERF_EVENT,
                              .insn_cnt = PK_COUNT_OF(nothing),
                              .insns = (uintptr_t)nothing,
                              .license = (uintptr_t) ""};
    PK_AUTO_CLOSE int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
    if (fd < 0 && (errno == EPERM || errno == EACCES))
        return pk_fail(
            "it needs root, or CAP_BPF with CAP_PERFMON, and no seccomp filter in the way");
    if (fd < 0)
        return pk_fail_errno(errno, "the kernel runs no BPF for perf events");
    if (access(KERNEL_TYPES, R_OK) != 0)
        return pk_fail("it needs " KERNEL_TYPES ", which a kernel with CONFIG_DEBUG_INFO_BTF has");
    return NULL;
}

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
    pk_error *error = check_access();
    if (error)
        return error;
    libbpf_set_print(print_if_asked);
    program->uses_kprobe =
        target_ids && libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) < 0;
    program->object =
        bpf_object__open_mem(bpf_object_start, bpf_object_end - bpf_object_start, NULL);
    if (!program->object)
        return pk_fail_errno(errno, "libbpf cannot read its programs");
    choose_parts(program, target_ids);
    if (bpf_object__load(program->object) != 0)
        error =
            pk_fail_errno(errno, "the kernel refuses its programs, which need Linux 5.17 or later "
                                 "(PROFKIT_BPF_LOG=1 shows why)");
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

pk_error *program_put(const struct program *program, const char *map, uint32_t key,
                      const void *value)
{
    if (bpf_map_update_elem(bpf_map__fd(map_named(program, map)), &key, value, BPF_ANY) != 0)
        return pk_fail_errno(errno, "cannot write to the BPF map %s", map);
    return NULL;
}

pk_error *program_update(const struct program *program)
{
    return program_put(program, ".bss", 0, &program->settings);
}

void program_set_recipe(void *instance, int32_t pid, const pk_recipe *recipe)
{
    struct program *program = instance;
    PK_AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    int map = bpf_map__fd(map_named(program, "recipes"));
    if (!recipe) {
        bpf_map_delete_elem(map, &process);
        return;
    }
    bpf_map_update_elem(map, &process, &(struct stored_recipe){.recipe = *recipe}, BPF_ANY);
    if (!program->settings.has_recipes++)
        pk_error_destroy(program_update(program));
}

pk_error *program_iterate(const struct program *program, const char *name, pk_bytes *output)
{
    enum {
        READ_SIZE = 32 << 10
    };
    PK_AUTO_CLOSE int link = bpf_link_create(program_fd(program, name), 0, BPF_TRACE_ITER, NULL);
    PK_AUTO_CLOSE int fd = link >= 0 ? bpf_iter_create(link) : -1;
    for (ssize_t got; fd >= 0; output->count += got > 0 ? (uint32_t)got : 0) {
        pk_reserve(output, output->count + READ_SIZE);
        if ((got = read(fd, output->rows + output->count, READ_SIZE)) == 0)
            return NULL;
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            break;
    }
    return pk_fail_errno(errno, "cannot list threads with BPF");
}
