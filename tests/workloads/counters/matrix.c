/* Reads one matrix by rows and then by columns: the same work, with very different misses. */
#include "../busy.h"

enum {
    SIDE = 1024
};

static volatile int matrix[SIDE][SIDE];

NOT_INLINED static int by_rows(void)
{
    int sum = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            sum += matrix[row][column];
    return sum;
}

/* -DCOLUMN_SECTION='".far"' moves it to a section of its own. */
#ifdef COLUMN_SECTION
__attribute__((section(COLUMN_SECTION)))
#endif
NOT_INLINED static int
by_columns(void)
{
    int sum = 0;
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            sum += matrix[row][column];
    return sum;
}

int main(void)
{
    int sum = by_rows();
    return sum + by_columns();
}
