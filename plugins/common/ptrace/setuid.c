#include "ptrace/setuid.h"

#include "sampler/memory.h"

#include <elf.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

enum {
    VDSO_REACH = 16 << 10
};

static bool lacks_rights(pk_task *task, const char *program, const struct stat *file)
{
    pk_task_status status;
    if (!pk_read_status(task, &status))
        return false;
    return (file->st_mode & S_ISUID && status.effective_uid != file->st_uid) ||
           (file->st_mode & S_ISGID && status.effective_gid != file->st_gid) ||
           (!status.capabilities && getxattr(program, "security.capability", NULL, 0) > 0);
}

static uint64_t auxiliary_value(int32_t tid, uint64_t type)
{
    PK_AUTO_FREE char *path = pk_format("/proc/%d/auxv", tid);
    PK_AUTO_FCLOSE FILE *file = fopen(path, "re");
    for (Elf64_auxv_t entry; file && fread(&entry, sizeof entry, 1, file) == 1;)
        if (entry.a_type == type)
            return entry.a_un.a_val;
    return 0;
}

/* It does not for a script, or for a descriptor that the exec has closed. */
static bool name_leads_to(int32_t tid, uint64_t address, const struct stat *file)
{
    char name[PATH_MAX] = "";
    pk_read_memory(tid, address, name, sizeof name - 1);
    PK_AUTO_FREE char *path = pk_format("/proc/%d/%s/%s", tid, *name == '/' ? "root" : "cwd", name);
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static uint64_t find_call_instruction(int32_t tid)
{
    char code[VDSO_REACH];
    uint64_t vdso = auxiliary_value(tid, AT_SYSINFO_EHDR);
    size_t size = pk_read_memory(tid, vdso, code, sizeof code);
    for (size_t at = 0; at + PK_CALL_SIZE <= size; at += PK_CALL_ALIGNMENT)
        if (memcmp(code + at, PK_CALL_INSTRUCTION, PK_CALL_SIZE) == 0)
            return vdso + at;
    return 0;
}

bool pk_repeat_exec_for_rights(pk_task *task, pk_registers *registers)
{
    PK_AUTO_FREE char *program = pk_format("/proc/%d/exe", task->tid);
    struct stat file;
    if (registers->is_32_bit || stat(program, &file) != 0 || !lacks_rights(task, program, &file))
        return false;
    uint64_t values[PK_PERF_REGISTERS], count;
    pk_perf_registers(registers, values);
    uint64_t name = auxiliary_value(task->tid, AT_EXECFN);
    uint64_t instruction = find_call_instruction(task->tid);
    if (!instruction || !name_leads_to(task->tid, name, &file) ||
        pk_read_memory(task->tid, values[PK_PERF_SP], &count, sizeof count) != sizeof count)
        return false;
    /* The new stack holds the number of arguments, then those, a NULL and the environment. */
    uint64_t arguments = values[PK_PERF_SP] + sizeof count;
    pk_syscall call = {.number = SYS_execve,
                       .arguments = {name, arguments, arguments + (count + 1) * sizeof count}};
    pk_aim_at_call(registers, instruction, &call);
    return true;
}
