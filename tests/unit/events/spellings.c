#include "events/kernel.h"
#include "fake_machine.h"

#include <dlfcn.h>
#include <linux/hw_breakpoint.h>

static const struct perf_event_attr *attr_of(fake_machine *machine, const char *text)
{
    return &resolve(machine, text)->encodings.rows[0].attr;
}

static void generic_names_have_the_kernels_codes(void **state)
{
    static const struct {
        const char *text;
        uint32_t type;
        uint64_t config;
    } cases[] = {
        {"cycles", 0, 0},
        {"hw-cpu-cycles", 0, 0},
        {"branch-misses", 0, 5},
        {"ref-cycles", 0, 9},
        {"sw-task-clock", 1, 1},
        {"cs", 1, 3},
        {"major-faults", 1, 6},
        {"L1-dcache-loads", 3, 0},
        {"l1d-write-miss", 3, 0x10100},
        {"L1-icache-misses", 3, 0x10001},
        {"LLC-prefetch-misses", 3, 0x10202},
        {"branch-load-misses", 3, 0x10005},
        {"r1a8", 4, 0x1a8},
        {"r100001f8e", 4, 0x100001f8e},
        {"0x11", 4, 0x11},
    };
    for (size_t i = 0; i < PK_COUNT_OF(cases); i++) {
        const struct perf_event_attr *attr = attr_of(*state, cases[i].text);
        assert_int_equal(attr->type, cases[i].type);
        assert_int_equal(attr->config, cases[i].config);
    }
    assert_string_equal(resolve(*state, "task-clock")->unit, "ns");
    assert_string_equal(pk_generic_event_name(3, 0x800010202).text, "LLC-prefetch-misses");
    assert_string_equal(pk_generic_event_name(3, 0x20000).text, "");
    assert_refused(*state, "iTLB-stores", "unknown event");
}

static void generic_names_load_neither_tables_nor_libpfm(void **state)
{
    fake_machine *machine = *state;
    unsetenv("PROFKIT_MACHINE");
    resolve(machine, "{cycles,instructions}:u,LLC-loads,r11,page-faults,branch-miss-rate");
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_events_metrics(&machine->events, &metrics);
    assert_int_equal(machine->offers_asked, 0);
    assert_null(dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD));
    assert_null(pk_events_tables(&machine->events));
}

static void modifiers_set_levels_and_precision(void **state)
{
    const struct perf_event_attr *attr = attr_of(*state, "cycles:upp");
    assert_true(!attr->exclude_user && attr->exclude_kernel && attr->exclude_hv);
    assert_int_equal(attr->precise_ip, 2);
    attr = attr_of(*state, "cycles:kHD");
    assert_true(attr->exclude_user && !attr->exclude_kernel && attr->exclude_guest && attr->pinned);
    assert_true(resolve(*state, "cycles:P")->most_precise);
    assert_int_equal(resolve(*state, "cycles:u")->flags, PK_EVENT_USER_ONLY);
    assert_false(resolve(*state, "cycles:p")->levels_given);
    assert_refused(*state, "cycles:x", "'x' is not a modifier");
    assert_refused(*state, "r11:x", "'x' is not a modifier");
    assert_refused(*state, "cycles:S", "'S' is not a modifier");
    assert_refused(*state, "cycles:pppp", "highest precision");
}

static void groups_share_a_leader_and_modifiers(void **state)
{
    const pk_event_spec *list = resolve(*state, "cs, { cycles, instructions:p }:uD ,cs");
    assert_int_equal(((fake_machine *)*state)->events.list.count, 4);
    assert_string_equal(list[1].name, "cycles:uD");
    assert_string_equal(list[2].name, "instructions:puD");
    assert_string_equal(list[3].name, "cs#2");
    assert_true(list[0].group == 0 && list[1].group == 1 && list[2].group == 1);
    assert_int_equal(list[3].group, 3);
    assert_true(list[1].encodings.rows->attr.pinned && !list[2].encodings.rows->attr.pinned);
}

static void broken_texts_are_explained(void **state)
{
    assert_refused(*state, "", "name is missing");
    assert_refused(*state, "cycles,", "name is missing");
    assert_refused(*state, "{cycles", "closing }");
    assert_refused(*state, "{cycles,cs{cs}}", "holds no group");
    assert_refused(*state, "cycles}", "comma was expected");
    assert_refused(*state, "cpu/event=1", "closing /");
    assert_refused(*state, "cylces", "did you mean cycles?");
    assert_refused(*state, "l1d-refil", "did you mean l1d-refill?");
    assert_refused(*state, "r11111111111111111", "unknown event");
    assert_refused(*state, "sched:sched_switch", "mount -t tracefs");
}

static void terms_follow_the_formats_in_sysfs(void **state)
{
    fake_machine *machine = *state;
    fake_add_cpu(machine);
    fake_write_pmu(machine, "cpu", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    assert_encodes(machine, "cpu/event=0x18e,umask=0x1f/", "cpu/config=0x100001f8e/");
    assert_encodes(machine, "cpu/event=010,edge/", "cpu/config=0x4000a/");
    assert_encodes(machine, "cpu/ldlat=30,mem-loads/", "cpu/config=0x1cd,config1=0x1e/");
    assert_encodes(machine, "MEM-LOADS", "cpu/config=0x1cd,config1=0x3/");
    assert_encodes(machine, "cpu/r1a8,config2=2/", "cpu/config=0x1a8,config2=0x2/");
    assert_string_equal(resolve(machine, "cpu/event=1,name='a,b/c'/u")->name, "a,b/c");
    assert_true(attr_of(machine, "cpu/event=1/k")->exclude_user);
    assert_int_equal(attr_of(machine, "cycles/period=1000/")->sample_period, 1000);
    assert_true(attr_of(machine, "page-faults/freq=99/")->freq);

    assert_refused(machine, "cpu/umask=0x100/", "umask can be at most 0xff");
    assert_refused(machine, "cpu/umsk=1/", "did you mean umask?");
    assert_refused(machine, "cpu/event=-1/", "write a number");
    assert_refused(machine, "cpus/event=1/", "did you mean cpu?");
    assert_refused(machine, "cpu//", "names no event");
    assert_refused(machine, "cpu/cycles,umask=1/", "generic event");

    pk_events_reset(&machine->events);
    const char *split[] = {"cpu/event=1", "umask=2/", "cs"};
    assert_ok(pk_events_add_all(&machine->events, (pk_array)PK_ARRAY(split)));
    assert_int_equal(machine->events.list.count, 2);
}

static void uncore_events_cover_every_box(void **state)
{
    fake_machine *machine = *state;
    static const char *const boxes[][2] = {{"uncore_imc_0", "12"}, {"uncore_imc_1", "13"}};
    for (size_t i = 0; i < PK_COUNT_OF(boxes); i++) {
        fake_write_pmu(machine, boxes[i][0], "type", boxes[i][1]);
        fake_write_pmu(machine, boxes[i][0], "cpumask", "0,28");
        fake_write_pmu(machine, boxes[i][0], "format/event", "config:0-7");
        fake_write_pmu(machine, boxes[i][0], "format/rank", "config:8-11");
        fake_write_pmu(machine, boxes[i][0], "events/cas_count_read", "event=0x04");
        fake_write_pmu(machine, boxes[i][0], "events/cas_count_read.scale", "6.103515625e-5");
        fake_write_pmu(machine, boxes[i][0], "events/cas_count_read.unit", "MiB");
        fake_write_pmu(machine, boxes[i][0], "events/rank_reads", "event=0x05,rank=?");
    }
    const char *both = "uncore_imc_0/config=0x4/ + uncore_imc_1/config=0x4/";
    assert_encodes(machine, "imc/cas_count_read/", both);
    assert_encodes(machine, "cas_count_read", both);
    assert_encodes(machine, "uncore_imc_1/rank_reads,rank=2/", "uncore_imc_1/config=0x205/");

    const pk_event_spec *reads = resolve(machine, "uncore_imc/cas_count_read/");
    const pk_encoding *second = &reads->encodings.rows[1];
    assert_true(reads->system_only && reads->scale == 64.0 / (1 << 20));
    assert_string_equal(reads->unit, "MiB");
    assert_true(second->attr.type == 13 && second->core_type == 1 && second->cpus.rows[1] == 28);
    assert_refused(machine, "imc/rank_reads/", "rank=N");
    assert_refused(machine, "{cycles,cas_count_read}", "only one is an uncore event");
}

static void hybrid_cpus_get_an_encoding_for_each_type_of_core(void **state)
{
    fake_machine *machine = *state;
    fake_add_hybrid(machine);
    const pk_encoding *each = resolve(machine, "instructions")->encodings.rows;
    assert_true(each[0].attr.type == 0 && each[0].attr.config == 0x400000001);
    assert_true(each[1].attr.type == 0 && each[1].attr.config == 0x800000001);
    assert_true(each[1].hybrid && each[1].cpus.count == 2 && each[1].cpus.rows[0] == 4);
    each = resolve(machine, "r24")->encodings.rows;
    assert_true(each[1].attr.type == 8 && each[1].attr.config == 0x24);
    assert_encodes(machine, "cpu_atom/cycles/", "cpu_atom/cycles/");
    assert_int_equal(resolve(machine, "page-faults")->encodings.count, 1);

    each = resolve(machine, "{page-faults,cycles}")->encodings.rows;
    assert_true(each[1].attr.type == 1 && each[1].core_type == 1 && each[1].cpus.count == 2);
}

static void tracepoints_come_from_tracefs(void **state)
{
    fake_machine *machine = *state;
    fake_write(machine, "sys/kernel/tracing/events/sched/sched_switch/id", "301");
    fake_write(machine, "sys/kernel/tracing/events/sched/sched_wakeup/id", "303");
    fake_write(machine, "sys/kernel/tracing/events/sched/enable", "0");
    assert_int_equal(attr_of(machine, "sched:sched_switch")->config, 301);
    assert_int_equal(attr_of(machine, "sched:sched_switch:k")->type, PERF_TYPE_TRACEPOINT);
    assert_string_equal(resolve(machine, "sched:*:k")[1].name, "sched:sched_wakeup:k");
    assert_int_equal(machine->offers_asked, 0);
    assert_refused(machine, "sched:sched_swich", "did you mean sched:sched_switch?");
    assert_refused(machine, "irq:*", "no tracepoint matches");
}

static void breakpoints_take_an_address_a_length_and_an_access(void **state)
{
    const struct perf_event_attr *attr = attr_of(*state, "mem:0x1000/8:w:u");
    assert_true(attr->bp_addr == 0x1000 && attr->bp_len == 8 && attr->bp_type == HW_BREAKPOINT_W);
    assert_true(attr->exclude_kernel);
    assert_refused(*state, "mem:here", "mem:0xADDRESS");
}

static void metrics_pair_events_of_the_same_levels(void **state)
{
    fake_machine *machine = *state;
    resolve(machine, "cpu-cycles:u,instructions:u,instructions,branch-miss-rate");
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_events_metrics(&machine->events, &metrics);
    assert_int_equal(metrics.count, 3);
    assert_string_equal(metrics.rows[0].name, "ipc:u");
    assert_string_equal(metrics.rows[0].denominator, "cpu-cycles:u");
    assert_string_equal(metrics.rows[1].name, "branch-miss-rate");
    assert_string_equal(metrics.rows[2].denominator, "instructions");
    assert_int_equal(machine->events.list.rows[4].group, 3);
}

static void names_stay_apart_and_rates_are_in_range(void **state)
{
    fake_machine *machine = *state;
    assert_string_equal(resolve(machine, "cs/name=cs#2/,cs,cs")[2].name, "cs#3");
    assert_refused(machine, "cs/period=0/", "period= needs a number from 1");
    assert_refused(machine, "cs/freq/", "freq= needs a number from 1");
    assert_refused(machine, "cs/period=0x8000000000000000/", "2^63 - 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(names_stay_apart_and_rates_are_in_range),
        MACHINE_TEST(generic_names_have_the_kernels_codes),
        MACHINE_TEST(generic_names_load_neither_tables_nor_libpfm),
        MACHINE_TEST(modifiers_set_levels_and_precision),
        MACHINE_TEST(groups_share_a_leader_and_modifiers),
        MACHINE_TEST(broken_texts_are_explained),
        MACHINE_TEST(terms_follow_the_formats_in_sysfs),
        MACHINE_TEST(uncore_events_cover_every_box),
        MACHINE_TEST(hybrid_cpus_get_an_encoding_for_each_type_of_core),
        MACHINE_TEST(tracepoints_come_from_tracefs),
        MACHINE_TEST(breakpoints_take_an_address_a_length_and_an_access),
        MACHINE_TEST(metrics_pair_events_of_the_same_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
