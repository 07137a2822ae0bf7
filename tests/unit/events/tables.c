#include "fake_machine.h"

#include "events/catalogue.h"

static const pk_pmu_event big_events[] = {
    {.name = "a", .config = 1, .counters = 0x3},
    {.name = "b", .config = 2, .counters = 0x3},
    {.name = "c", .config = 3, .counters = 0x1},
    {.name = "d", .config = 4, .flags = PK_PMU_ALONE | PK_PMU_PRECISE},
    {.name = "e", .config = 5, .flags = PK_PMU_ALONE},
    {.name = "f", .config = 6},
    {.name = "optional", .config = 7, .flags = PK_PMU_IF_IN_SYSFS},
};
static const pk_pmu_role big_roles[] = {
    {.role = "l1d-access", .event = "a"},
    {.role = "l1d-refill", .event = "b", .caveat = "loads only", .sampled_event = "d"},
    {.role = "l1i-access", .caveat = "no such event"},
    {.role = "l1i-refill", .event = "optional"},
    {.role = "l2d-access", .event = "cpu/event=0x24,umask=1/"},
    {.role = "l2d-refill", .event = "l2d-refill"},
    {.role = "cycles", .event = "cpu-clock"},
};
static const pk_pmu_metric big_metrics[] = {{"a-per-f", "a", "f", 1, NULL, NULL}};
static const pk_pmu_cpus big_cpus[] = {{"Acme", NULL, 6, 16, 17, 0}};
static const pk_pmu_table big = {sizeof big,
                                 3,
                                 "big",
                                 PK_ARRAY(big_cpus),
                                 PK_ARRAY(big_events),
                                 PK_ARRAY(big_roles),
                                 PK_ARRAY(big_metrics),
                                 NULL};

static const pk_pmu_role small_roles[] = {{.role = "l1d-access", .event = "r99"}};
static const pk_pmu_cpus small_cpus[] = {{"Acme", "cpu_atom", 6, 32, 32, 0}};
static const pk_pmu_table small = {.size = sizeof small,
                                   .name = "small",
                                   .cpus = PK_ARRAY(small_cpus),
                                   .roles = PK_ARRAY(small_roles)};

static const pk_pmu_table newer = {.size = sizeof newer,
                                   .name = "newer",
                                   .cpus = PK_ARRAY(big_cpus),
                                   .roles = PK_ARRAY(small_roles),
                                   .base = &big};

static const pk_pmu_table sizeless = {.name = "sizeless", .cpus = PK_ARRAY(big_cpus)};

static const pk_pmu_table *const bundled_tables[] = {&big, &small};
static const pk_pmu_table *const vendor_tables[] = {&sizeless, &newer};
static const pk_pmu bundled_pmu = {sizeof(pk_pmu), 0, PK_ARRAY(bundled_tables)};
static const pk_pmu vendor_pmu = {sizeof(pk_pmu), 0, PK_ARRAY(vendor_tables)};
static const pk_offer both[] = {{"vendor", &vendor_pmu, 0, 0}, {"bundled", &bundled_pmu, 100, 1}};

static fake_machine *with_bundled(void **state)
{
    fake_machine *machine = *state;
    machine->offers = (pk_array){&both[1], 1, sizeof *both};
    return machine;
}

static void choose(fake_machine *machine, const char *pmu)
{
    pk_events_clear(&machine->events);
    machine->events.pmu = pmu;
}

static void roles_are_exact_approximate_or_unavailable(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_cpu(machine);
    const pk_event_spec *list = resolve(machine, "l1d-access,l1d-refill,l1i-access,l2i-access");
    assert_true(list[0].flags == 0 && !list[0].caveat);
    assert_string_equal(list[0].source, "a");
    assert_int_equal(list[1].flags, PK_EVENT_APPROXIMATE);
    assert_string_equal(list[1].caveat, "loads only");
    assert_true(list[2].flags == PK_EVENT_UNSUPPORTED && !list[2].encodings.count);
    assert_string_equal(list[2].caveat, "no such event");
    assert_int_equal(list[3].flags, PK_EVENT_UNSUPPORTED);
    assert_encodes(machine, "l2d-access", "cpu/config=0x124/");
    assert_refused(machine, "l2d-refill", "table big: l2d-refill: no such event");
    assert_int_equal(machine->offers_asked, 1);
}

static void samples_take_the_precise_event(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_cpu(machine);
    assert_encodes(machine, "l1d-refill", "cpu/config=0x2/");
    machine->events.sampling = true;
    assert_encodes(machine, "l1d-refill:u", "cpu/config=0x4/");
    assert_true(machine->events.list.rows->most_precise);
    assert_int_equal(machine->events.list.rows->encodings.rows->attr.precise_ip, 2);
}

static void cycles_are_a_role_only_when_asked(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_cpu(machine);
    machine->events.pmu = "big";
    assert_encodes(machine, "cycles", "cpu/cycles/");
    machine->events.all_roles = true;
    assert_encodes(machine, "cycles", "software/cpu-clock/");
}

static void sysfs_decides_about_optional_events(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_cpu(machine);
    assert_int_equal(resolve(machine, "l1i-refill")->flags, PK_EVENT_UNSUPPORTED);
    fake_write_pmu(machine, "cpu", "events/optional", "event=7");
    assert_encodes(machine, "l1i-refill", "cpu/config=0x7/");
}

static void groups_must_fit_the_counters(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_cpu(machine);
    resolve(machine, "{cycles,instructions,a,b,d},c,e");
    assert_refused(machine, "{a,b,d,f}", "4 events does not fit in 3 counters");
    assert_refused(machine, "{a,b,c}", "3 events of a group need the 2 counters");
    assert_refused(machine, "{d,e}", "d and e cannot be in one group");
}

static void a_tables_metric_can_be_named(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_cpu(machine);
    assert_string_equal(resolve(machine, "a-per-f")[1].name, "f");
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_events_metrics(&machine->events, &metrics);
    assert_int_equal(metrics.count, 1);
}

static void each_type_of_core_has_its_own_table(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_hybrid(machine);
    assert_encodes(machine, "l1d-access", "cpu_core/config=0x1/ + cpu_atom/config=0x99/");
    assert_string_equal(machine->events.list.rows->source, "cpu_core: a; cpu_atom: r99");
    assert_string_equal(pk_events_tables(&machine->events),
                        "big (bundled) for cpu_core, small (bundled) for cpu_atom");
    assert_encodes(machine, "cpu_atom/l1d-access/", "cpu_atom/config=0x99/");
    assert_string_equal(resolve(machine, "f")->caveat, "it counts only on the cores of cpu_core");
    assert_non_null(
        strstr(resolve(machine, "l1d-refill")->caveat, "cpu_atom: the table small has no"));
}

static void the_first_offer_wins_unless_the_user_chooses(void **state)
{
    fake_machine *machine = *state;
    machine->offers = (pk_array)PK_ARRAY(both);
    fake_add_cpu(machine);
    assert_encodes(machine, "l1d-access", "cpu/config=0x99/");
    assert_encodes(machine, "l1d-refill", "cpu/config=0x2/");
    assert_string_equal(pk_events_tables(&machine->events), "newer (vendor)");
    assert_non_null(strstr(machine->warnings.rows, "plugin vendor: an event table is left out"));

    choose(machine, "bundled");
    assert_encodes(machine, "l1d-access", "cpu/config=0x1/");
    assert_null(strstr(machine->warnings.rows, "another CPU"));
    choose(machine, "small");
    assert_encodes(machine, "l1d-access", "cpu/config=0x99/");
    assert_non_null(strstr(machine->warnings.rows, "small is for another CPU"));
    choose(machine, "smal");
    assert_refused(machine, "cycles", "did you mean small?");
}

static void a_precise_event_on_one_type_of_core_may_be_less_precise(void **state)
{
    fake_machine *machine = with_bundled(state);
    fake_add_hybrid(machine);
    machine->events.sampling = true;
    assert_true(resolve(machine, "cpu_core/l1d-refill/")->most_precise);
}

static const pk_pmu_event sloppy_events[] = {{.name = "good"}, {.name = "bad:name"}};
static const pk_pmu_role sloppy_roles[] = {
    {.role = "cycles", .event = "cpu/cycles/"},
    {.role = "l1d-acess", .event = "good"},
    {.role = "l1d-refill", .event = "good:uI", .sampled_event = "god"},
};
static const pk_pmu_metric sloppy_metrics[] = {{"ratio", "good", "absent", 0, NULL, NULL}};
static const pk_pmu_table sloppy = {.size = sizeof sloppy,
                                    .name = "sloppy",
                                    .cpus = PK_ARRAY(big_cpus),
                                    .events = PK_ARRAY(sloppy_events),
                                    .roles = PK_ARRAY(sloppy_roles),
                                    .metrics = PK_ARRAY(sloppy_metrics)};
static const pk_pmu_table circular = {.size = sizeof circular, .name = "o", .base = &circular};

static fake_machine *with_sloppy(void **state)
{
    static const pk_pmu_table *const tables[] = {&circular, &sloppy};
    static const pk_pmu pmu = {sizeof pmu, 0, PK_ARRAY(tables)};
    static const pk_offer offers[] = {{"vendor", &pmu, 0, 0}};
    fake_machine *machine = *state;
    machine->offers = (pk_array)PK_ARRAY(offers);
    fake_add_cpu(machine);
    return machine;
}

static void a_role_may_name_its_namesake_and_have_modifiers(void **state)
{
    fake_machine *machine = with_sloppy(state);
    machine->events.all_roles = true;
    assert_encodes(machine, "cycles", "cpu/cycles/");
    assert_int_equal(resolve(machine, "l1d-refill")->flags, PK_EVENT_USER_ONLY);
    assert_true(machine->events.list.rows->encodings.rows->attr.exclude_idle);
    assert_int_equal(resolve(machine, "l1d-refill:k")->flags, 0);
}

static void each_mistake_in_a_table_is_named(void **state)
{
    static const char *const complaints[] = {
        "(number 1): its bases form a circle", "event bad:name: a name holds no",
        "role l1d-acess: no such role",        "role l1d-refill: 'god': unknown event",
        "metric ratio: its scale is 0",        "metric ratio: 'absent': unknown event"};
    fake_machine *machine = with_sloppy(state);
    resolve(machine, "good");
    pk_tables_check(&machine->events);
    for (size_t i = 0; i < PK_COUNT_OF(complaints); i++)
        assert_non_null(strstr(machine->warnings.rows, complaints[i]));
}

static void an_unknown_cpu_has_no_roles(void **state)
{
    fake_machine *machine = with_bundled(state);
    assert_non_null(
        strstr(resolve(machine, "l1d-access")->caveat, "no event table serves this CPU"));
    choose(machine, "bundled");
    assert_refused(machine, "cycles", "name one of big, small");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(roles_are_exact_approximate_or_unavailable),
        MACHINE_TEST(samples_take_the_precise_event),
        MACHINE_TEST(cycles_are_a_role_only_when_asked),
        MACHINE_TEST(sysfs_decides_about_optional_events),
        MACHINE_TEST(groups_must_fit_the_counters),
        MACHINE_TEST(a_tables_metric_can_be_named),
        MACHINE_TEST(each_type_of_core_has_its_own_table),
        MACHINE_TEST(the_first_offer_wins_unless_the_user_chooses),
        MACHINE_TEST(a_precise_event_on_one_type_of_core_may_be_less_precise),
        MACHINE_TEST(a_role_may_name_its_namesake_and_have_modifiers),
        MACHINE_TEST(each_mistake_in_a_table_is_named),
        MACHINE_TEST(an_unknown_cpu_has_no_roles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
