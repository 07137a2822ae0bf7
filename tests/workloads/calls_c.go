// Spends its time in C, which Go runs on another stack.
package main

/*
static volatile int sink;

__attribute__((noinline)) void spin_in_c(void)
{
	for (int turn = 0; turn < 200000000; turn++)
		sink++;
}

void enter_c(void)
{
	spin_in_c();
	sink++;
}
*/
import "C"

//go:noinline
func callC() {
	C.enter_c()
}

func main() {
	callC()
}
