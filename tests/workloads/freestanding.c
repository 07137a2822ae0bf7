/* An x86 program with no C library, 32 or 64 bits wide. Build it with -nostdlib -static. */
static volatile int sink;

__attribute__((noinline)) static void leaf(void)
{
    sink++;
}

__attribute__((noinline)) static void busy(void)
{
    for (int turn = 0; turn < 100000000; turn++)
        leaf();
    sink++;
}

/* Its rules name a return address that is not there. */
void _start(void)
{
    busy();
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
#else
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
#endif
}
