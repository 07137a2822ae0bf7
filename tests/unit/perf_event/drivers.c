/* Negotiation with stand-ins for the drivers of PMUs that no test machine has. */
#include "perf_event/access.h"
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

enum {
    BIG_PMU = 9,
    BIG_CPU = 4,
    PERIOD = 160000
};

/* Returns 0, or the errno value of a refusal. */
typedef int driver(const struct perf_event_attr *attr, int pid, int cpu);

static driver *present;

/* It takes the place of the C library's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    assert_int_equal(number, SYS_perf_event_open);
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attr = va_arg(arguments, const struct perf_event_attr *);
    int pid = va_arg(arguments, int);
    int cpu = va_arg(arguments, int);
    va_end(arguments);
    errno = present(attr, pid, cpu);
    return errno ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static int apple(const struct perf_event_attr *attr, int pid, int cpu)
{
    (void)pid, (void)cpu;
    return attr->exclude_guest ? 0 : EOPNOTSUPP;
}

/* The big cores' PMU on Linux 6.1, for an ordinary user. */
static int old_arm(const struct perf_event_attr *attr, int pid, int cpu)
{
    (void)pid;
    if (!attr->exclude_kernel)
        return EACCES;
    return attr->config == PERF_COUNT_HW_INSTRUCTIONS && cpu == BIG_CPU ? 0 : ENOENT;
}

static int old_apple(const struct perf_event_attr *attr, int pid, int cpu)
{
    return old_arm(attr, pid, cpu) ?: apple(attr, pid, cpu);
}

/* Precise cycles go to IBS, which here follows no thread. */
static int old_amd(const struct perf_event_attr *attr, int pid, int cpu)
{
    if (attr->precise_ip > 2)
        return EOPNOTSUPP;
    bool filtered = attr->exclude_kernel || attr->exclude_guest;
    return attr->precise_ip && (filtered || pid >= 0 || cpu < 0) ? EINVAL : 0;
}

static int negotiate(driver *pmu, bool whole_cpus, struct perf_event_attr *attr)
{
    present = pmu;
    int32_t big = BIG_CPU;
    pk_event_spec event = {.most_precise = attr->precise_ip == 3};
    pk_encoding encoding = {.cpus = {&big, attr->config > PERF_HW_EVENT_MASK, 1}};
    return pk_negotiate(
        &(pk_trial){.event = &event, .encoding = &encoding, .whole_cpus = whole_cpus}, attr);
}

static struct perf_event_attr on_big_cores(uint64_t config)
{
    return (struct perf_event_attr){.config = (uint64_t)BIG_PMU << PERF_PMU_TYPE_SHIFT | config};
}

TEST(guests_are_left_out_only_for_a_pmu_that_insists)
{
    struct perf_event_attr attr = {0};
    assert_int_equal(negotiate(old_amd, false, &attr), 0);
    assert_false(attr.exclude_guest);
    assert_int_equal(negotiate(apple, false, &attr), 0);
    assert_true(attr.exclude_guest);

    struct perf_event_attr guests_only = {.exclude_host = 1};
    assert_int_equal(negotiate(apple, false, &guests_only), EOPNOTSUPP);
}

TEST(a_type_of_core_is_chosen_by_its_cpus_where_it_cannot_be_named)
{
    driver *const pmus[] = {old_arm, old_apple};
    for (size_t i = 0; i < PK_COUNT_OF(pmus); i++) {
        struct perf_event_attr attr = on_big_cores(PERF_COUNT_HW_INSTRUCTIONS);
        assert_int_equal(negotiate(pmus[i], false, &attr), 0);
        assert_int_equal(attr.config, PERF_COUNT_HW_INSTRUCTIONS);
        assert_int_equal(attr.exclude_guest, pmus[i] == old_apple);
    }
    struct perf_event_attr missing = on_big_cores(PERF_COUNT_HW_BUS_CYCLES);
    assert_int_equal(negotiate(old_arm, false, &missing), ENOENT);

    struct perf_event_attr named = on_big_cores(PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(negotiate(apple, false, &named), 0);
    assert_int_equal(named.config >> PERF_PMU_TYPE_SHIFT, BIG_PMU);
}

TEST(a_pmu_that_follows_no_thread_still_samples_the_whole_system)
{
    for (int whole_cpus = 0; whole_cpus <= 1; whole_cpus++) {
        struct perf_event_attr exact = {.sample_period = PERIOD, .precise_ip = 2};
        assert_int_equal(negotiate(old_amd, whole_cpus, &exact), whole_cpus ? 0 : EINVAL);

        struct perf_event_attr best = {.sample_period = PERIOD, .precise_ip = 3};
        assert_int_equal(negotiate(old_amd, whole_cpus, &best), 0);
        assert_int_equal(best.precise_ip, whole_cpus ? 2 : 0);
        assert_false(best.exclude_guest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guests_are_left_out_only_for_a_pmu_that_insists),
        cmocka_unit_test(a_type_of_core_is_chosen_by_its_cpus_where_it_cannot_be_named),
        cmocka_unit_test(a_pmu_that_follows_no_thread_still_samples_the_whole_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
