/*
 * A library to preload that stands in for a PMU's driver. Every hardware event becomes a count of
 * page faults, so that a true miss rate is 100%. FAKE_PMU names the rules of one real driver:
 *
 *     turns     groups of sampled events get different shares of the time, and those of precision 3
 *               cannot share a group, as on Golden Cove
 *     kvm       no precision, and events that need an extra register give ENXIO
 *     counts    raw event 0x81d0 can be counted but not sampled
 *     brs       branches only with event 0xc4 at a fixed period, as on Zen 3
 *     ibs       precise events cannot leave out a privilege level, as on AMD
 *     swfilt    likewise, unless bit 0 of config2 is set
 *     churn     two tries in three to join or read a group fail, as when threads come and go
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ARGUMENTS = 6,
    DESCRIPTORS = 4096,
    BRS_EVENT = 0xc4,
    BRS_DEPTH = 16,
    ALL_LOADS = 0x81d0
};

/* For each open event: it is on the PMU for one part in this many. */
static unsigned turns[DESCRIPTORS];
static bool leads[DESCRIPTORS];

static bool is(const char *rules)
{
    const char *chosen = getenv("FAKE_PMU");
    return chosen && strcmp(chosen, rules) == 0;
}

static int refusal(const struct perf_event_attr *attr, long leader)
{
    bool filtered = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    if (is("turns") && attr->precise_ip == 3 && leader >= 0)
        return EINVAL;
    static unsigned joins;
    if (is("churn") && leader >= 0 && ++joins % 3)
        return joins % 3 == 1 ? EINVAL : ENODEV;
    if (is("kvm"))
        return attr->precise_ip ? EOPNOTSUPP : attr->config1 ? ENXIO : 0;
    if (is("counts") && attr->config == ALL_LOADS && attr->sample_period)
        return EOPNOTSUPP;
    if (is("brs") && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
        return attr->config != BRS_EVENT || attr->freq || attr->sample_period <= BRS_DEPTH ? EINVAL
                                                                                           : 0;
    if ((is("ibs") || (is("swfilt") && !(attr->config2 & 1))) && attr->precise_ip && filtered)
        return EINVAL;
    return 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    long given[ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < ARGUMENTS; i++)
        given[i] = va_arg(arguments, long);
    va_end(arguments);
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    struct perf_event_attr *attr = (void *)given[0];
    if (number != SYS_perf_event_open || !attr || attr->type == PERF_TYPE_SOFTWARE)
        return real(number, given[0], given[1], given[2], given[3], given[4], given[5]);

    int leader = (int)given[3];
    if ((errno = refusal(attr, leader)))
        return -1;
    unsigned share = leader >= 0 ? turns[leader] : 1 + (attr->config >> 8) % 5;
    struct perf_event_attr fake = *attr;
    fake.type = PERF_TYPE_SOFTWARE;
    fake.config = PERF_COUNT_SW_PAGE_FAULTS;
    fake.config1 = fake.config2 = fake.precise_ip = fake.branch_sample_type = 0;
    fake.sample_type &= ~(unsigned long)PERF_SAMPLE_BRANCH_STACK;
    fake.sample_period *= is("turns") ? share : 1;
    long fd = real(number, &fake, given[1], given[2], leader, given[4]);
    if (fd >= 0 && fd < DESCRIPTORS)
        turns[fd] = share;
    if (fd >= 0 && leader >= 0)
        leads[leader] = true;
    return fd;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int fd, void *bytes, size_t size)
{
    static unsigned reads;
    if (fd >= 0 && fd < DESCRIPTORS && leads[fd] && is("churn") && ++reads % 3) {
        errno = ECHILD;
        return -1;
    }
    ssize_t (*real)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
    return real(fd, bytes, size);
}
