#include "damaged_process.h"

#include "base/system.h"
#include "base/table.h"
#include "base/text.h"
#include "base/vector.h"
#include "fake_process.h"

#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    FAULT_LIMIT = 64,
    STOP_LIMIT = 200,
    THREAD_LOCALS_REACH = 4096 /* below the thread pointer */
};

enum fault_kind {
    ADD_TO_BYTE,
    SET_WORD,
    SET_POINTER, /* to what an earlier read was for, which makes cycles */
    CUT_SHORT,
    END_PROCESS,
    KIND_COUNT
};

/* A piece of the input. It strikes at one read, and a changed byte stays so for later ones. */
struct fault {
    uint16_t read;
    uint16_t offset;
    uint32_t kind;
    uint64_t value;
};

struct change {
    uint64_t address;
    uint8_t byte;
};

static struct {
    pid_t pid;
    Dwfl_Module *module;
    PK_TABLE(struct {
        const char *key;
        uint64_t address;
    }) symbols;
    struct fake_process fake;
    uint32_t healthy_reads;

    struct fault faults[FAULT_LIMIT];
    uint32_t fault_count;
    pk_numbers reads; /* the address of each so far */
    PK_VECTOR(struct change) changes;
    bool has_ended;
} state;

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "damaged_process: %s\n", problem);
        abort();
    }
}

/* ---- Memory ---- */

/* Returns how many bytes the read now gives. */
static uint64_t strike(const struct fault *fault, uint64_t address, const uint8_t *bytes,
                       uint64_t size)
{
    uint64_t offset = fault->offset % size;
    uint32_t kind = fault->kind % KIND_COUNT;
    if (kind == CUT_SHORT || kind == END_PROCESS) {
        state.has_ended = kind == END_PROCESS;
        return offset;
    }
    if (kind == ADD_TO_BYTE) {
        pk_push(&state.changes, (struct change){address + offset, bytes[offset] + fault->value});
        return size;
    }
    uint64_t word =
        kind == SET_WORD ? fault->value : state.reads.rows[fault->value % state.reads.count];
    for (uint64_t i = 0; i < sizeof word; i++)
        pk_push(&state.changes, (struct change){address + offset / 8 * 8 + i, word >> 8 * i});
    return size;
}

static uint64_t read_damaged(uint64_t address, void *into, uint64_t size)
{
    uint32_t number = state.reads.count;
    pk_push(&state.reads, address);
    ssize_t got = process_vm_readv(state.pid, &(struct iovec){into, size}, 1,
                                   &(struct iovec){(void *)address, size}, 1, 0);
    size = got < 0 || state.has_ended ? 0 : (uint64_t)got;
    for (uint32_t i = 0; i < state.fault_count && size; i++)
        if (state.faults[i].read % state.healthy_reads == number)
            size = strike(&state.faults[i], address, into, size);
    PK_EACH (change, &state.changes)
        if (change->address - address < size)
            ((uint8_t *)into)[change->address - address] = change->byte;
    return size;
}

static uint32_t run(const pk_runtime *runtime)
{
    state.reads.count = state.changes.count = 0;
    state.has_ended = false;
    return fake_process_run(runtime, &state.fake);
}

/* ---- Symbols ---- */

static uint64_t symbol_in(Dwfl_Module *module, const char *name)
{
    GElf_Sym symbol;
    GElf_Addr address;
    for (int i = dwfl_module_getsymtab(module); i-- > 0;)
        if (pk_same_text(dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL),
                         name) &&
            symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            return address;
    return 0;
}

/* Plugins ask with literals, so the pointer will do as a key. */
static uint64_t find_symbol(const char *name)
{
    bool added;
    uint64_t *address = &pk_table_put(&state.symbols, &name, &added)->address;
    return added ? *address = symbol_in(state.module, name) : *address;
}

static int consider_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                           void *runtime)
{
    (void)data;
    if (!symbol_in(module, ((const pk_runtime *)runtime)->symbol))
        return DWARF_CB_OK;
    state.module = module;
    state.fake.module = pk_base_name(name);
    state.fake.code_end = start;
    return DWARF_CB_ABORT;
}

static void find_module(const pk_runtime *runtime)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    static Dwfl *modules;
    modules = dwfl_begin(&callbacks);
    dwfl_linux_proc_report(modules, state.pid);
    dwfl_report_end(modules, NULL, NULL);
    dwfl_getmodules(modules, consider_module, (void *)runtime, 0);
    require(state.module, "the process has no such runtime");
}

/* ---- The process ---- */

static void launch(const char *command)
{
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0 && (state.pid = fork()) >= 0, "cannot fork");
    if (!state.pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execlp("sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    char ready[8];
    require(read(ends[0], ready, sizeof ready) > 0, "the command did not start");
}

/* The process is stopped already, and stays so. */
static void copy_registers(pid_t tid)
{
#ifdef __x86_64__
    struct user_regs_struct all = {0};
    require(ptrace(PTRACE_SEIZE, tid, 0, 0) == 0 && waitpid(tid, NULL, __WALL) == tid &&
                ptrace(PTRACE_GETREGS, tid, 0, &all) == 0 && ptrace(PTRACE_DETACH, tid, 0, 0) == 0,
            "cannot trace the process");
    /* In the order of asm/perf_regs.h. */
    const uint64_t registers[] = {all.rax, all.rbx, all.rcx, all.rdx,       all.rsi, all.rdi,
                                  all.rbp, all.rsp, all.rip, [16] = all.r8, all.r9,  all.r10,
                                  all.r11, all.r12, all.r13, all.r14,       all.r15};
    memcpy(state.fake.registers, registers, sizeof registers);
    state.fake.frame = (pk_native_frame){all.rip, all.rsp, all.rbp, .interrupted = true};
    state.fake.thread_pointer = all.fs_base;
#else
    require(!tid, "it reads only the registers of x86-64");
#endif
}

static bool thread_has_frames(const pk_runtime *runtime, pid_t tid)
{
    copy_registers(tid);
    for (uint64_t below = 256; below <= THREAD_LOCALS_REACH; below += 256) {
        state.fake.thread_locals = state.fake.thread_pointer - below;
        if (run(runtime) >= 3)
            return true;
    }
    return false;
}

static bool any_thread_has_frames(const pk_runtime *runtime)
{
    PK_AUTO_FREE char *path = pk_format("/proc/%d/task", state.pid);
    DIR *threads = opendir(path);
    require(threads, "the process has ended");
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(threads));)
        found = *entry->d_name != '.' &&
                thread_has_frames(runtime, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(threads);
    return found;
}

static void start(const pk_runtime *runtime, const char *command)
{
    launch(command);
    find_module(runtime);
    state.fake.read = read_damaged;
    state.fake.symbol = find_symbol;
    for (int stops = 0;; stops++) {
        require(stops < STOP_LIMIT, "the plugin finds no frames in the healthy process");
        kill(state.pid, SIGCONT);
        usleep(100000);
        kill(state.pid, SIGSTOP);
        waitpid(state.pid, NULL, WUNTRACED);
        if (any_thread_has_frames(runtime))
            break;
    }
    state.healthy_reads = state.reads.count;
}

void damaged_process_run(const pk_runtime *runtime, const char *command, const uint8_t *input,
                         size_t size)
{
    if (!state.pid)
        start(runtime, command);
    state.fault_count = PK_MIN(size / sizeof *state.faults, FAULT_LIMIT);
    if (state.fault_count)
        memcpy(state.faults, input, state.fault_count * sizeof *state.faults);
    run(runtime);
}
