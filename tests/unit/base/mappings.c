#include "unit.h"

#include "base/mappings.h"

enum {
    ADDRESSES = 200
};

TEST(mappings_agree_with_a_map_of_every_address)
{
    pk_mappings mappings = {0};
    struct {
        uint32_t module; /* 0 if unmapped */
        uint64_t offset;
    } truth[ADDRESSES] = {0};
    unsigned short seed[3] = {4, 5, 6};
    for (int step = 0; step < 2000; step++) {
        pk_mapping mapping = {.start = (uint64_t)nrand48(seed) % (ADDRESSES - 30)};
        mapping.end = mapping.start + (uint64_t)nrand48(seed) % 30;
        mapping.offset = mapping.start + (uint64_t)nrand48(seed) % 2;
        mapping.module = 1 + (uint32_t)nrand48(seed) % 3;
        pk_mappings_add(&mappings, mapping);
        for (uint64_t address = mapping.start; address < mapping.end; address++) {
            truth[address].module = mapping.module;
            truth[address].offset = mapping.offset + address - mapping.start;
        }
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const pk_mapping *found = pk_mappings_find(&mappings, address);
            assert_int_equal(found ? found->module : 0, truth[address].module);
            assert_int_equal(found ? found->offset + address - found->start : 0,
                             truth[address].offset);
        }
    }
    pk_mappings_clear(&mappings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_agree_with_a_map_of_every_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
