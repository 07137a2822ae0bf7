#include "simulation.h"

#include "unit.h"

static void announce_dump(simulation *run, const char *name)
{
    PK_AUTO_FREE char *path = pk_format("%s/%s", run->folder, name);
    fclose(fopen(path, "w"));
    dprintf(run->log, "--7-- Start dumping at BB 9 (x)\n--7-- Dump to %s\n--7-- Dumping done.\n",
            path);
    assert_ok(simulation_follow(run));
}

TEST(the_log_can_have_no_file_moved_but_a_new_dump)
{
    const pk_host host = {.size = sizeof host, .log = ignore_text};
    simulation *run;
    assert_ok(simulation_create(&host, false, &run));
    dprintf(run->log, "==7== Command: a\n");
    PK_AUTO_FREE char *roundabout = pk_format("../%s/other", pk_base_name(run->folder));
    announce_dump(run, roundabout);
    assert_int_equal(run->dump_count, 0);
    announce_dump(run, "new.7");
    assert_int_equal(run->dump_count, 1);
    simulation_destroy(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_log_can_have_no_file_moved_but_a_new_dump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
