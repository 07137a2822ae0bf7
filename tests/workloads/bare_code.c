/*
 * x86-64 code with no unwind rules, or wrong ones: assembly, and copies of it in anonymous memory,
 * as a JIT compiler would make. Each calls outer() or spins itself. Usage: bare_code SCENE
 */
#include "calls.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION(name, body)                                                         \
    extern callee name;                                                              \
    extern const char name##_end[];                                                  \
    __asm__(".pushsection .text; .globl " #name ", " #name "_end;"                   \
            ".type " #name ", @function;" #name ":" body ".size " #name ", .-" #name \
            "; int3;" #name "_end: int3; .popsection")

#define CALL_BACK "mov %rdi, %rax; mov $1, %edi; mov $2, %esi; call *%rax;"
#define SPIN "mov $20, %ecx; 1: dec %ecx; jnz 1b;"

typedef void callee(void (*callback)(int, int));

FUNCTION(frameless, SPIN "ret;");
FUNCTION(framed, "push %rbp; mov %rsp, %rbp; sub $32, %rsp;" CALL_BACK "leave; ret;");
FUNCTION(reuses_fp, "push %rbp; push %rbx; sub $24, %rsp; mov $7, %ebp;" CALL_BACK
                    "add $24, %rsp; pop %rbx; pop %rbp; ret;");
FUNCTION(wrong_rules, ".cfi_startproc; push $0;" CALL_BACK "pop %rax; ret; .cfi_endproc;");
/* Its frame's size is known only at run time, and only %rbx has it. */
FUNCTION(hidden, "push %rbx; push %rbp; mov %rsp, %rbx; sub $64, %rsp;"
                 "and $-64, %rsp;" CALL_BACK "mov %rbx, %rsp; pop %rbp; pop %rbx; ret;");
/* The same, with rules that say so. Its callees save %rbx, so all registers must be tracked. */
FUNCTION(described, ".cfi_startproc; push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16;"
                    "mov %rsp, %rbx; .cfi_def_cfa_register %rbx; and $-64, %rsp;" CALL_BACK
                    "mov %rbx, %rsp; .cfi_def_cfa_register %rsp; pop %rbx;"
                    ".cfi_adjust_cfa_offset -8; ret; .cfi_endproc;");

/* As in OpenSSL's SHA-2, its rules lead through a word below the stack pointer. */
FUNCTION(red_zone,
         ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax; sub $64, %rsp;"
         "and $-64, %rsp; mov %rax, -8(%rsp); .cfi_escape 0x0f, 5, 0x77, 0x78, 6, 0x23, 8;"
         "xor %eax, %eax; mov $2000, %ecx; 1: dec %ecx; jnz 1b;"
         "mov -8(%rsp), %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc;");

/*
 * Compiled Java, which calls a stub. Below the stub's record lies a stack address, in the place
 * where HotSpot's interpreter would keep its caller's stack pointer.
 */
FUNCTION(calls_stub, "push %rbp; mov %rsp, %rbp; sub $32, %rsp; call 1f; add $32, %rsp; pop %rbp;"
                     "ret; 1: push %rbp; mov %rsp, %rbp; lea 64(%rbp), %rax; push %rax;"
                     "push %rax;" CALL_BACK "leave; ret;");

/* It has no size and never returns, so only the way from its label tells its frame. */
extern callee endless;
__asm__(".pushsection .text; .globl endless; endless: push %rdi; sub $48, %rsp;"
        "1: mov 48(%rsp), %rdi;" CALL_BACK "jmp 1b; .popsection");

/* Runs a coroutine on a stack of its own. As in Boost, it returns into the middle of this. */
FUNCTION(launch, "lea 1f(%rip), %rax; mov %rsi, %rsp; push %rax; jmp *%rdi; 1: ud2;");

KEPT static void drive(callee *function)
{
    REPEAT(function(outer));
    sink++;
}

static callee *generate(callee *model, const char *end)
{
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (callee *)memcpy(code, (const void *)model, end - (const char *)model);
}

KEPT static void first_function(void)
{
    busy();
    _exit(0);
}

KEPT static void busy_and_exit(int first, int second)
{
    busy();
    _exit(first + second - 3);
}

KEPT static void coroutine(void)
{
    static _Alignas(16) char stack[1 << 16];
    ((void (*)(void (*)(void), char *))(void *)launch)(first_function, stack + sizeof stack);
}

/* The rules of this function describe the parent's stack, not the child's. */
KEPT static void clone_by_hand(void)
{
    static _Alignas(16) char stack[1 << 16];
    memset(stack, 0x5a, sizeof stack);
    __asm__ volatile("mov $56, %%eax; syscall; test %%eax, %%eax; jnz 1f; call *%%rbx; 1:"
                     :
                     : "D"(SIGCHLD), "S"(stack + sizeof stack - 256), "b"(first_function)
                     : "rax", "rcx", "r11", "memory");
    wait(NULL);
    sink++;
}

#define SCENE(name)                  \
    if (strcmp(argv[1], #name) == 0) \
    drive(argc > 2 ? generate(name, name##_end) : (name))

/* With a second argument, it runs a copy of the function. */
int main(int argc, char **argv)
{
    SCENE(frameless);
    SCENE(framed);
    SCENE(reuses_fp);
    SCENE(wrong_rules);
    SCENE(hidden);
    SCENE(described);
    SCENE(red_zone);
    SCENE(calls_stub);
    if (strcmp(argv[1], "endless") == 0)
        endless(busy_and_exit);
    if (strcmp(argv[1], "coroutine") == 0)
        coroutine();
    if (strcmp(argv[1], "clone_by_hand") == 0)
        clone_by_hand();
    return 0;
}
