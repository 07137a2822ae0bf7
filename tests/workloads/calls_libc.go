// Spends its time in the C library, which puts the frame pointer to other use.
package main

/*
#include <stdlib.h>

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

void sort_numbers(void)
{
	static int numbers[10000];
	for (int i = 0; i < 10000; i++)
		numbers[i] = rand() / 2;
	qsort(numbers, 10000, sizeof *numbers, compare);
	numbers[0]++;
}
*/
import "C"

//go:noinline
func callC() {
	for turn := 0; turn < 300; turn++ {
		C.sort_numbers()
	}
}

func main() {
	callC()
}
