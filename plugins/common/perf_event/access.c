#include "perf_event/access.h"

#include "events/definitions.h"
#include "events/machine.h"
#include "perf_data/fields.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* The highest kernel.perf_event_paranoid at which an ordinary user may do each thing. */
enum {
    PARANOID_PAYLOADS = -1,
    PARANOID_SYSTEM = 0,
    PARANOID_KERNEL = 1,
    PARANOID_USER = 2
};

enum {
    TRIAL_PERIOD = 1000003,
    BRS_EVENT = 0xc4,
    IBS_SOFTWARE_FILTER = 1 /* in config2 */
};

int pk_perf_event_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, int leader,
                       unsigned long flags)
{
    struct perf_event_attr copy = *attr; /* the kernel writes to it when it refuses its size */
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr pk_dummy_attr(int32_t clock)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .use_clockid = 1,
                                   .clockid = clock};
    pk_exclude_kernel(&attr);
    return attr;
}

void pk_exclude_kernel(struct perf_event_attr *attr)
{
    attr->exclude_kernel = 1;
    attr->exclude_hv = 1;
    attr->exclude_callchain_kernel = 1;
}

static bool means_forbidden(int number)
{
    return number == EACCES || number == EPERM;
}

bool pk_means_unsupported(int number)
{
    return number == ENOENT || number == EOPNOTSUPP || number == ENODEV || number == ENXIO ||
           number == EINVAL;
}

static int try_open(struct perf_event_attr attr, int32_t pid, int32_t cpu)
{
    attr.disabled = 1;
    PK_AUTO_CLOSE int fd = pk_perf_event_open(&attr, pid, cpu, -1, 0);
    return fd < 0 ? errno : 0;
}

uint64_t pk_loss_format(void)
{
    struct perf_event_attr attr = pk_dummy_attr(CLOCK_MONOTONIC);
    attr.read_format = PK_PERF_FORMAT_LOST;
    return try_open(attr, 0, -1) == 0 ? PK_PERF_FORMAT_LOST : 0;
}

bool pk_refuses_clock(int number, const struct perf_event_attr *attr)
{
    return number == EINVAL && attr->type != PERF_TYPE_SOFTWARE && attr->use_clockid &&
           attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW;
}

static bool names_core_type(const struct perf_event_attr *attr)
{
    return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
           attr->config > PERF_HW_EVENT_MASK;
}

static bool sysfs_has(const char *pmu_file)
{
    PK_AUTO_FREE char *path =
        pk_format("%s/sys/bus/event_source/devices/%s", pk_machine_root(), pmu_file);
    return access(path, F_OK) == 0;
}

bool pk_has_brs(void)
{
    return sysfs_has("cpu/events/branch-brs");
}

bool pk_is_brs_event(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_BRANCH_STACK && attr->type == PERF_TYPE_RAW &&
           attr->config == BRS_EVENT && pk_has_brs();
}

static bool goes_to_ibs(const struct perf_event_attr *attr)
{
    return attr->precise_ip && sysfs_has("ibs_op");
}

static bool excludes_a_level(const struct perf_event_attr *attr)
{
    return attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
}

/* Some drivers take an event only if it is asked for in another way. */
static int try_variants(const pk_trial *trial, struct perf_event_attr *attr)
{
    const pk_ids *cpus = &trial->encoding->cpus;
    int32_t pid = trial->event->system_only ? -1 : 0;
    int32_t first_cpu = cpus->count ? cpus->rows[0] : 0;
    int32_t cpu = cpus->count || pid < 0 ? first_cpu : -1;
    int refusal = try_open(*attr, pid, cpu);

    struct perf_event_attr other = *attr;
    int answer = refusal;
    /* Before Linux 6.6, Arm's PMUs go by the CPU that a generic event is opened on. */
    if ((answer == ENOENT || answer == EINVAL) && names_core_type(&other)) {
        other.config &= PERF_HW_EVENT_MASK;
        answer = try_open(other, pid, cpu);
    }
    /* Apple's PMU cannot count in guests, and has to be told not to. */
    if (answer == EOPNOTSUPP && !other.exclude_guest && !other.exclude_host) {
        other.exclude_guest = 1;
        answer = try_open(other, pid, cpu);
    }
    /* AMD's IBS cannot tell privilege levels apart, but newer kernels can filter its samples. */
    if (answer == EINVAL && excludes_a_level(&other) && goes_to_ibs(&other)) {
        other.config2 |= IBS_SOFTWARE_FILTER;
        answer = try_open(other, pid, cpu);
    }
    /* On older kernels AMD's IBS follows no thread, so a trial on this process says nothing. */
    if (answer == EINVAL && trial->whole_cpus)
        answer = try_open(other, -1, first_cpu);
    if (answer)
        return refusal;
    *attr = other;
    return 0;
}

static int try_precisions(const pk_trial *trial, struct perf_event_attr *attr)
{
    for (;; attr->precise_ip--) {
        int refusal = try_variants(trial, attr);
        if (!pk_means_unsupported(refusal) || !trial->event->most_precise ||
            attr->precise_ip <= trial->least_precise)
            return refusal;
    }
}

int pk_negotiate(const pk_trial *trial, struct perf_event_attr *attr)
{
    const pk_event_spec *event = trial->event;
    int refusal = try_precisions(trial, attr);
    if (!means_forbidden(refusal) || attr->exclude_kernel || event->levels_given ||
        event->system_only)
        return refusal;

    struct perf_event_attr lowered = *attr;
    pk_exclude_kernel(&lowered);
    int second = try_precisions(trial, &lowered);
    /* A PMU that cannot tell the levels apart has the event, but only for the privileged. */
    if (second == EINVAL && attr->type >= PERF_TYPE_MAX && !pk_refuses_clock(second, attr))
        return refusal;
    *attr = lowered;
    return second;
}

static int try_encoding(const pk_event_spec *event, const pk_encoding *encoding, bool sampled)
{
    struct perf_event_attr attr = encoding->attr;
    attr.freq = 0;
    attr.sample_period = sampled ? TRIAL_PERIOD : 0;
    return pk_negotiate(&(pk_trial){.event = event, .encoding = encoding}, &attr);
}

bool pk_event_opens(const pk_event_spec *event, bool sampled)
{
    PK_EACH (encoding, &event->encodings)
        if (try_encoding(event, encoding, sampled) == 0)
            return true;
    return false;
}

pk_error *pk_replace_unavailable_samples(pk_events *events)
{
    pk_error *error = NULL;
    PK_EACH (event, &events->list)
        PK_EACH (encoding, &event->encodings)
            if (!error && encoding->sampled_role &&
                pk_means_unsupported(try_encoding(event, encoding, true)))
                error = pk_role_use_counted_event(events, event, encoding);
    return error;
}

static int paranoid_level(void)
{
    return (int)pk_read_number("/proc/sys/kernel/perf_event_paranoid", PARANOID_USER);
}

/* Capabilities that a user namespace grants do not count. */
static bool is_capable(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    PK_AUTO_FREE char *users = pk_read_text("/proc/self/uid_map");
    bool outermost = !users || strstr(users, " 4294967295");
    return outermost && sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* Debian and Ubuntu add paranoid levels at which every call needs CAP_SYS_ADMIN. */
static bool needs_sys_admin(void)
{
    return paranoid_level() > PARANOID_USER &&
           try_open(pk_dummy_attr(CLOCK_MONOTONIC), 0, -1) == EACCES;
}

static bool has_capability(void)
{
    return is_capable(CAP_SYS_ADMIN) || (is_capable(CAP_PERFMON) && !needs_sys_admin());
}

static char *privilege_advice(int level)
{
    if (needs_sys_admin())
        return pk_format("that takes root, CAP_SYS_ADMIN or `sysctl kernel.perf_event_paranoid=%d` "
                         "(it is %d, at which CAP_PERFMON is not enough)",
                         is_capable(CAP_PERFMON) ? PARANOID_USER : level, paranoid_level());
    return pk_format("that takes root, CAP_PERFMON or `sysctl kernel.perf_event_paranoid=%d` (it "
                     "is %d)",
                     level, paranoid_level());
}

char *pk_kernel_access_advice(void)
{
    if (paranoid_level() <= PARANOID_KERNEL || has_capability())
        return pk_strdup("a security module or kernel lockdown forbids it");
    return privilege_advice(PARANOID_KERNEL);
}

/* The kernel answers a NULL attr with EFAULT or EACCES, so any other errno comes from seccomp. */
static bool blocked_by_seccomp(void)
{
    syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
    int answer = errno;
    return answer != EFAULT && prctl(PR_GET_SECCOMP) > 0 &&
           (answer != EACCES || paranoid_level() <= PARANOID_USER);
}

static pk_error *needs_privilege(const char *action, int level)
{
    PK_AUTO_FREE char *advice = privilege_advice(level);
    return pk_fail("not allowed to %s: %s", action, advice);
}

static pk_error *explain_forbidden(int number, const struct perf_event_attr *attr, int32_t pid)
{
    int level = has_capability() ? PARANOID_PAYLOADS : paranoid_level();
    if (pid < 0 && level > PARANOID_SYSTEM)
        return needs_privilege("observe whole CPUs or cgroups", PARANOID_SYSTEM);
    bool kernel = !attr->exclude_kernel ||
                  attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV);
    if (kernel && level > PARANOID_KERNEL)
        return needs_privilege("measure the kernel", PARANOID_KERNEL);
    if (pid > 0 && !has_capability() && try_open(pk_dummy_attr(CLOCK_MONOTONIC), 0, -1) == 0)
        return pk_fail("not allowed to observe thread %d, which is another user's or has raised "
                       "privileges: that takes root or CAP_PERFMON",
                       pid);
    if (attr->sample_type & PERF_SAMPLE_RAW && level > PARANOID_PAYLOADS)
        return needs_privilege("read the data of tracepoints", PARANOID_PAYLOADS);
    if (level > PARANOID_USER)
        return needs_privilege("use perf events", PARANOID_USER);
    return pk_fail_errno(number, "a security module (SELinux, AppArmor) or kernel lockdown, which "
                                 "the kernel's log may name, refuses perf_event_open");
}

static pk_error *explain_unsupported(int number, const struct perf_event_attr *attr)
{
    if (number == ENOENT || number == ENODEV || number == ENXIO)
        return pk_fail("this machine does not have it; `profkit list` shows what it has");
    if (pk_refuses_clock(number, attr))
        return pk_fail("the kernel times only software events by this clock; use --clock "
                       "monotonic or monotonic_raw");
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK && pk_has_brs())
        return pk_fail("this CPU records branches only with the event branch-brs, of every kind "
                       "(-j any) and at a period above 16; leave out -e and --precise");
    if (goes_to_ibs(attr) && excludes_a_level(attr) && !sysfs_has("ibs_op/format/swfilt"))
        return pk_fail("AMD takes precise samples with IBS, which on this kernel cannot leave out "
                       "the kernel or user mode. Sample both, which takes root, CAP_PERFMON or "
                       "paranoid level 1, or record without precision");
    if (goes_to_ibs(attr))
        return pk_fail("AMD takes precise samples with IBS: only of cycles or micro-ops (rc1), at "
                       "precision 1 or 2, without branches, and on older kernels only with -a");
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
        return pk_fail("it cannot record these branches here: that takes a hardware event, on a "
                       "CPU with LBR or BRBE. Record without branches");
    if (attr->precise_ip)
        return pk_fail("it cannot be sampled this precisely here; ask for less precision");
    if (attr->sample_period)
        return pk_fail("its PMU cannot sample it in this way; count it with `profkit stat`");
    return pk_fail_errno(number, "its PMU does not accept it");
}

pk_error *pk_explain_refusal(int number, const struct perf_event_attr *attr, int32_t pid)
{
    if ((means_forbidden(number) || number == ENOSYS) && blocked_by_seccomp()) {
        const char *capability = paranoid_level() > PARANOID_USER ? "SYS_ADMIN" : "PERFMON";
        return pk_fail("a seccomp filter blocks perf_event_open. In a container, add CAP_%s "
                       "(docker run --cap-add %s) or allow the call in its seccomp profile",
                       capability, capability);
    }
    if (means_forbidden(number))
        return explain_forbidden(number, attr, pid);
    if (pk_means_unsupported(number))
        return explain_unsupported(number, attr);
    switch (number) {
    case ENOSYS:
        return pk_fail("this kernel, or the sandbox that stands in for it, has no perf events "
                       "(CONFIG_PERF_EVENTS)");
    case EBUSY:
        return pk_fail("another program has the PMU to itself; try again when that has ended");
    case ENOSPC:
        return pk_fail("the CPU has no register left for it; ask for fewer breakpoints or events");
    default:
        return pk_explain_failure(number, "perf_event_open failed");
    }
}

pk_error *pk_explain_failure(int number, const char *failure)
{
    if (number != EMFILE)
        return pk_fail_errno(number, "%s", failure);
    return pk_fail("the limit of %llu open files is used up; raise it with `ulimit -n`",
                   (unsigned long long)pk_raise_limit(RLIMIT_NOFILE));
}

uint64_t pk_raise_limit(int resource)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
    return limit.rlim_max;
}
