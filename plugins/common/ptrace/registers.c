#include "ptrace/registers.h"

#include "ptrace/procfs.h"
#include "sampler/memory.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

static bool is_call_instruction(int32_t tid, uint64_t address)
{
    char code[PK_CALL_SIZE];
    return pk_read_memory(tid, address, code, sizeof code) == sizeof code &&
           memcmp(code, PK_CALL_INSTRUCTION, sizeof code) == 0;
}

static bool follows_call_instruction(int32_t tid, const pk_registers *registers)
{
    return is_call_instruction(tid, pk_program_counter(registers) - PK_CALL_SIZE);
}

#if defined(__x86_64__)

enum {
    CODE_SEGMENT_32 = 0x23,
    ERESTARTNOHAND = 514 /* the kernel restarts the call, unless a signal's handler runs */
};

bool pk_get_registers(int32_t tid, pk_registers *registers)
{
    if (ptrace(PTRACE_GETREGS, tid, NULL, &registers->general) != 0)
        return false;
    registers->is_32_bit = registers->general.cs == CODE_SEGMENT_32;
    registers->thread_pointer = registers->is_32_bit ? 0 : registers->general.fs_base;
    return true;
}

void pk_set_registers(int32_t tid, const pk_registers *registers)
{
    ptrace(PTRACE_SETREGS, tid, NULL, &registers->general);
}

uint64_t pk_perf_registers(const pk_registers *registers, uint64_t values[PK_PERF_REGISTERS])
{
    const struct user_regs_struct *r = &registers->general;
    const uint64_t all[] = {r->rax, r->rbx, r->rcx, r->rdx,       r->rsi, r->rdi,
                            r->rbp, r->rsp, r->rip, [16] = r->r8, r->r9,  r->r10,
                            r->r11, r->r12, r->r13, r->r14,       r->r15};
    memcpy(values, all, sizeof all);
    return 0xff01ff;
}

static unsigned long long *argument(pk_registers *registers, size_t index)
{
    struct user_regs_struct *r = &registers->general;
    unsigned long long *wide[] = {&r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9};
    unsigned long long *narrow[] = {&r->rbx, &r->rcx, &r->rdx, &r->rsi, &r->rdi, &r->rbp};
    return registers->is_32_bit ? narrow[index] : wide[index];
}

bool pk_is_in_call(int32_t tid, const pk_registers *registers)
{
    (void)tid;
    return (int32_t)registers->general.orig_rax >= 0;
}

bool pk_ending_call(int32_t tid, const pk_registers *registers, pk_syscall *call)
{
    pk_registers copy = *registers;
    *call = (pk_syscall){.number = (int32_t)copy.general.orig_rax, .is_32_bit = copy.is_32_bit};
    for (size_t i = 0; i < PK_COUNT_OF(call->arguments); i++)
        call->arguments[i] = *argument(&copy, i) & (copy.is_32_bit ? UINT32_MAX : UINT64_MAX);
    /* 64-bit code can make 32-bit calls too, whose numbers differ. */
    return call->number >= 0 && (copy.is_32_bit || follows_call_instruction(tid, registers));
}

int64_t pk_call_result(const pk_registers *registers)
{
    return registers->is_32_bit ? (int32_t)registers->general.rax : (int64_t)registers->general.rax;
}

void pk_set_call_result(pk_registers *registers, int64_t result)
{
    registers->general.rax = (uint64_t)result;
}

void pk_restart_call(pk_registers *registers, const pk_syscall *call)
{
    (void)call;
    pk_set_call_result(registers, -ERESTARTNOHAND);
}

void pk_aim_at_call(pk_registers *registers, uint64_t address, const pk_syscall *call)
{
    for (size_t i = 0; i < PK_COUNT_OF(call->arguments); i++)
        *argument(registers, i) = call->arguments[i];
    registers->general.rax = (uint64_t)call->number;
    registers->general.orig_rax = UINT64_MAX;
    registers->general.rip = address;
}

uint64_t pk_program_counter(const pk_registers *registers)
{
    return registers->general.rip;
}

#else

enum {
    CALL_NUMBER = 8, /* x8 */
    SIGNAL_FRAME_REACH = 16 << 10
};

static bool transfer(enum __ptrace_request request, int32_t tid, long set, void *data, size_t size)
{
    struct iovec vector = {data, size};
    return ptrace(request, tid, (void *)set, &vector) == 0 && vector.iov_len == size;
}

/* It fails for a 32-bit thread, whose set is smaller. */
bool pk_get_registers(int32_t tid, pk_registers *registers)
{
    *registers = (pk_registers){0};
    transfer(PTRACE_GETREGSET, tid, NT_ARM_TLS, &registers->thread_pointer, sizeof(uint64_t));
    return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &registers->general,
                    sizeof registers->general);
}

void pk_set_registers(int32_t tid, const pk_registers *registers)
{
    struct user_regs_struct general = registers->general;
    transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general, sizeof general);
}

uint64_t pk_perf_registers(const pk_registers *registers, uint64_t values[PK_PERF_REGISTERS])
{
    memcpy(values, &registers->general, PK_PERF_REGISTERS * sizeof *values);
    return (UINT64_C(1) << PK_PERF_REGISTERS) - 1;
}

/* A handler that returned to this place has left its sp and pc in a frame below the stack. */
static bool may_follow_handler(int32_t tid, const pk_registers *registers)
{
    const uint64_t mark[] = {registers->general.sp, registers->general.pc};
    char below[SIGNAL_FRAME_REACH];
    for (size_t size = sizeof below; size >= sizeof below / 4; size /= 2)
        if (pk_read_memory(tid, mark[0] - size, below, size) == size)
            return memmem(below, size, mark, sizeof mark) != NULL;
    return false;
}

bool pk_is_in_call(int32_t tid, const pk_registers *registers)
{
    return follows_call_instruction(tid, registers) ||
           is_call_instruction(tid, registers->general.pc);
}

/*
 * The result has replaced the first argument, which ptrace does not give. /proc does, but only of a
 * thread that is in a call, and the kernel has already marked this one as being in none. When
 * that mark is taken back, kernels since 2026 replace their copy with the result too.
 */
bool pk_ending_call(int32_t tid, const pk_registers *registers, pk_syscall *call)
{
    int number = (int)registers->general.regs[CALL_NUMBER], none = -1;
    if (number < 0 || !follows_call_instruction(tid, registers) ||
        may_follow_handler(tid, registers) ||
        !transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number))
        return false;
    pk_task_place place = {0};
    int failure = pk_read_place(&(pk_task){.pid = tid, .tid = tid}, &place);
    transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &none, sizeof none);
    *call = place.call;
    call->lacks_first = call->arguments[0] == registers->general.regs[0];
    return !failure;
}

int64_t pk_call_result(const pk_registers *registers)
{
    return (int64_t)registers->general.regs[0];
}

void pk_set_call_result(pk_registers *registers, int64_t result)
{
    registers->general.regs[0] = (uint64_t)result;
}

/* The kernel has decided about restarting before it stops a thread. */
void pk_restart_call(pk_registers *registers, const pk_syscall *call)
{
    pk_aim_at_call(registers, registers->general.pc - PK_CALL_SIZE, call);
}

void pk_aim_at_call(pk_registers *registers, uint64_t address, const pk_syscall *call)
{
    memcpy(registers->general.regs, call->arguments, sizeof call->arguments);
    registers->general.regs[CALL_NUMBER] = (uint64_t)call->number;
    registers->general.pc = address;
}

uint64_t pk_program_counter(const pk_registers *registers)
{
    return registers->general.pc;
}

#endif
