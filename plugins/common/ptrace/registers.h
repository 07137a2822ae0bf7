/* The registers of a thread that is in a ptrace stop, and all else that depends on the CPU. */
#ifndef PLUGINS_COMMON_PTRACE_REGISTERS_H
#define PLUGINS_COMMON_PTRACE_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

/* PK_PERF_* are numbers of asm/perf_regs.h. */
#if defined(__x86_64__)
#define PK_CALL_INSTRUCTION "\x0f\x05"
#define PK_CALL_ALIGNMENT 1
enum {
    PK_PERF_FP = 6,
    PK_PERF_SP = 7,
    PK_PERF_PC = 8,
    PK_PERF_GO = 22
};
#else
#define PK_CALL_INSTRUCTION "\x01\x00\x00\xd4"
#define PK_CALL_ALIGNMENT 4
enum {
    PK_PERF_GO = 28,
    PK_PERF_FP = 29,
    PK_PERF_SP = 31,
    PK_PERF_PC = 32
};
#endif

#define PK_CALL_SIZE (sizeof PK_CALL_INSTRUCTION - 1)

enum {
    PK_PERF_REGISTERS = 33
};

typedef struct pk_registers {
    struct user_regs_struct general;
    uint64_t thread_pointer;
    bool is_32_bit;
} pk_registers;

/* A system call. */
typedef struct pk_syscall {
    int64_t number;
    uint64_t arguments[6];
    bool is_32_bit;
    bool lacks_first; /* argument: on arm64 its result takes that register */
} pk_syscall;

bool pk_get_registers(int32_t tid, pk_registers *registers);
void pk_set_registers(int32_t tid, const pk_registers *registers);

/* Puts each at its number in asm/perf_regs.h, and returns the mask of those. */
uint64_t pk_perf_registers(const pk_registers *registers, uint64_t values[PK_PERF_REGISTERS]);

/* Whether the stop has found the thread in a system call, or at one. */
bool pk_is_in_call(int32_t tid, const pk_registers *registers);

/* The call from which a thread in a signal's or an interrupt's stop is about to return. */
bool pk_ending_call(int32_t tid, const pk_registers *registers, pk_syscall *call);

int64_t pk_call_result(const pk_registers *registers);
void pk_set_call_result(pk_registers *registers, int64_t result);

/* Makes a call that has ended with EINTR begin again. */
void pk_restart_call(pk_registers *registers, const pk_syscall *call);

/* Makes the thread go on with a call, from the instruction at that address. */
void pk_aim_at_call(pk_registers *registers, uint64_t address, const pk_syscall *call);

uint64_t pk_program_counter(const pk_registers *registers);

#endif
