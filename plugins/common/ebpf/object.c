#include "ebpf/object.h"

#include "perf_event/plan.h"
#include "perf_event/threads.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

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

pk_error *pk_bpf_open(pk_array bytes, struct bpf_object **object)
{
    pk_error *error = check_access();
    if (error)
        return error;
    libbpf_set_print(print_if_asked);
    *object = bpf_object__open_mem(bytes.rows, bytes.count, NULL);
    return *object ? NULL : pk_fail_errno(errno, "libbpf cannot read its programs");
}

pk_error *pk_bpf_load(struct bpf_object *object)
{
    if (bpf_object__load(object) == 0)
        return NULL;
    return pk_fail_errno(errno, "the kernel refuses its programs, which need Linux 5.17 or later "
                                "(PROFKIT_BPF_LOG=1 shows why)");
}

pk_error *pk_bpf_put(const struct bpf_object *object, const char *map, uint32_t key,
                     const void *value)
{
    if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, map), &key, value, BPF_ANY) !=
        0)
        return pk_fail_errno(errno, "cannot write to the BPF map %s", map);
    return NULL;
}

pk_error *pk_bpf_iterate(const struct bpf_object *object, const char *name, pk_bytes *output)
{
    enum {
        READ_SIZE = 32 << 10
    };
    PK_AUTO_CLOSE int link = bpf_link_create(
        bpf_program__fd(bpf_object__find_program_by_name(object, name)), 0, BPF_TRACE_ITER, NULL);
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

void pk_bpf_set_recipe(const struct bpf_object *object, int32_t pid, const pk_recipe *recipe)
{
    PK_AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    int map = bpf_object__find_map_fd_by_name(object, "recipes");
    if (recipe)
        bpf_map_update_elem(map, &process, &(struct stored_recipe){.recipe = *recipe}, BPF_ANY);
    else
        bpf_map_delete_elem(map, &process);
}

bool pk_bpf_describe_target(const pk_target *target, bool no_inherit, struct target *described)
{
    described->kind = target->flags & PK_TARGET_SYSTEM ? TARGET_SYSTEM
                      : target->cgroup                 ? TARGET_CGROUP
                      : target->tids.count             ? TARGET_THREADS
                                                       : TARGET_PROCESSES;
    described->inherits = !pk_target_is_threads(target) || pk_target_inherits(target, no_inherit);
    struct stat status = {0};
    struct statfs system;
    if (target->cgroup &&
        (stat(target->cgroup, &status) != 0 || statfs(target->cgroup, &system) != 0 ||
         system.f_type != CGROUP2_SUPER_MAGIC))
        return false;
    described->cgroup_id = status.st_ino;
    return true;
}

uint32_t pk_bpf_room_for_ids(const pk_target *target)
{
    return target->tids.count + target->pids.count + 1;
}

pk_error *pk_bpf_put_ids(const struct bpf_object *object, const pk_target *target)
{
    pk_error *error = NULL;
    pk_array ids = target->tids.count ? target->tids : target->pids;
    PK_EACH_ROW (int32_t, id, ids)
        error = error
                    ?: pk_bpf_put(object, "target_ids",
                                  target->tids.count ? *id : pk_process_of(*id), "");
    return error;
}

#ifdef __aarch64__
#define REGISTER_MASK UINT64_C(0x1ffffffff)
#define PLACE_OF(index) (index)
#else
#define REGISTER_MASK UINT64_C(0xff01ff)
/* Where pt_regs has them, in the order of asm/perf_regs.h. */
static const uint8_t PLACES[] = {10, 5, 11, 12, 13, 14, 4, 19, 16, 9, 8, 7, 6, 3, 2, 1, 0};
#define PLACE_OF(index) PLACES[index]
#endif

void pk_bpf_add_registers(pk_batch *batch, const __u64 words[REGISTER_WORDS],
                          pk_raw_sample_record *sample)
{
    uint32_t count = __builtin_popcountll(REGISTER_MASK);
    uint64_t *registers = pk_batch_allocate(batch, count * sizeof *registers);
    for (uint32_t i = 0; i < count; i++)
        registers[i] = PLACE_OF(i) == REGS_SP ? SP_IN(words) : words[PLACE_OF(i)];
    sample->header.flags |= IS_32_BIT(words[REGS_MODE]) ? PK_SAMPLE_32_BIT : 0;
    sample->register_mask = REGISTER_MASK;
    sample->registers = (pk_array){registers, count, sizeof *registers};
}
