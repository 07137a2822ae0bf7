/* The fields of the kernel that the programs read. libbpf finds their offsets as it loads them. */
#ifndef PLUGINS_COMMON_EBPF_KERNEL_TYPES_BPF_H
#define PLUGINS_COMMON_EBPF_KERNEL_TYPES_BPF_H

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct mm_struct {
    unsigned long start_stack;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_end;
};

struct thread_struct {
#ifdef __aarch64__
    struct {
        unsigned long tp_value;
    } uw;
#else
    unsigned long fsbase;
#endif
};

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct kernfs_node {
    __u64 id;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};

struct cgroup {
    struct cgroup_subsys_state self;
    struct kernfs_node *kn;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct task_struct {
    unsigned int __state; // NOLINT(bugprone-reserved-identifier)
    int pid;
    int on_cpu;
    unsigned int flags;
    unsigned long nvcsw;
    unsigned long nivcsw;
    unsigned long sas_ss_sp;
    unsigned long sas_ss_size;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct css_set *cgroups;
    struct thread_struct thread;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

#define TASK_RUNNING 0
#define PF_EXITING 0x4

#endif
