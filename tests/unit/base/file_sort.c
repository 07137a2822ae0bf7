#include "unit.h"

#include "base/file_sort.h"
#include "base/system.h"

static int by_value(const void *left, const void *right)
{
    return PK_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

TEST(files_of_no_run_or_of_many_come_out_sorted_and_whole)
{
    /* A prime, so that multiplying by it shuffles the numbers below any of these counts. */
    const uint64_t shuffle = 1000003, counts[] = {0, 1, 131072, 131073, 700000};
    for (size_t i = 0; i < PK_COUNT_OF(counts); i++) {
        FILE *file;
        assert_null(pk_temporary_file(&file));
        for (uint64_t row = 0; row < counts[i]; row++)
            fwrite(&(uint64_t){row * shuffle % counts[i]}, sizeof row, 1, file);
        fflush(file);
        assert_null(pk_sort_file(&file, sizeof(uint64_t), by_value));
        assert_int_equal(fseek(file, 0, SEEK_SET), 0);
        uint64_t expected = 0;
        for (uint64_t value; fread(&value, sizeof value, 1, file) == 1;)
            assert_int_equal(value, expected++);
        assert_int_equal(expected, counts[i]);
        fclose(file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_no_run_or_of_many_come_out_sorted_and_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
