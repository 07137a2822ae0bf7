/*
 * [2] A runtime plugin shows the functions of a language in the stacks of a live run.
 *
 *     a process maps the runtime's module ─▶ attach ─▶ recipe
 *                                                        │  the sampler copies what it names
 *                                 each sample ─▶ unwind, and step ─▶ walk ─▶ frames
 *
 * A recipe copies what changes from one instant to the next, such as a list of frames. What seldom
 * changes, such as names, is read with `pk_process.read` a few milliseconds later. The process may
 * have ended by then, so keep what you have read.
 *
 * No pipeline lists a runtime plugin: the collector `sample` uses all that are installed. A process
 * gets at most one, and a 32-bit process gets none.
 *
 * The target's memory is foreign bytes: bound every length and every loop. The plugin has no
 * options, and its descriptor's `create` is not called.
 */
#ifndef PROFKIT_RUNTIME_H
#define PROFKIT_RUNTIME_H

#include "host.h"
#include "recipe.h"
#include "symbolizer.h"

/* ---- Recipes ---- */

/* What one step copied. A step that copied nothing has no piece. */
typedef struct pk_piece {
    uint32_t step;    /* its index */
    uint32_t size;    /* it may be less than the step's, where readable memory ends */
    uint64_t address; /* what the step found, without its `start` */
    const uint8_t *bytes;
} pk_piece;

/* The number of `size` bytes, up to 8, at an offset in a piece. 0 if the piece has none there. */
static inline uint64_t pk_piece_number(const pk_piece *piece, uint64_t offset, uint32_t size)
{
    uint64_t number = 0;
    if (piece && offset <= piece->size && size <= piece->size - offset)
        while (size--)
            number = number << 8 | piece->bytes[offset + size];
    return number;
}

/* ---- Processes ---- */

enum pk_code_flags {
    /* It is the runtime's own. Its frames next to a frame of the language are replaced by that. */
    PK_CODE_OWN = 1 << 0,
    PK_CODE_EVALUATOR = 1 << 1, /* see PK_TIE_EVALUATOR */
    PK_CODE_STEPPED = 1 << 2    /* `pk_runtime.step` finds the callers of its frames */
};

#define PK_THREAD_LOCAL_STEPS 3

/* A process that has the runtime. It stays at its address until `detach`. */
typedef struct pk_process pk_process;
struct pk_process {
    uint32_t size;
    int32_t pid;
    const pk_host *host;     /* for `log` */
    const pk_module *module; /* the one that has the runtime's symbol */
    uint64_t code_start;     /* where that module's code is */
    uint64_t code_end;

    /* Reads memory as it is now, and returns how many bytes there were. */
    uint64_t (*read)(const pk_process *process, uint64_t address, void *into, uint64_t size);

    /* The address of one of the module's symbols, exported or not; or 0. `size` may be NULL. */
    uint64_t (*symbol)(const pk_process *process, const char *name, uint64_t *size);

    /* Sets what is copied for later samples: pk_step rows, which the host copies. */
    pk_error *(*set_recipe)(const pk_process *process, pk_array steps);

    /* Says what the code from `start` up to `end` is, with pk_code_flags. Ranges may overlap. */
    void (*mark_code)(const pk_process *process, uint64_t start, uint64_t end, uint32_t flags);

    /*
     * The number of the frame with these pk_frame_flags and this chain of pk_symbol, which the host
     * copies. A symbol needs only a name, and of the flags only PK_FRAME_INTERPRETED, PK_FRAME_JIT
     * and PK_FRAME_SYNTHETIC count. Equal frames get equal numbers, which hold for every process
     * until the run ends.
     */
    uint32_t (*frame)(const pk_process *process, uint32_t flags, pk_array symbols);

    /*
     * Writes the first PK_THREAD_LOCAL_STEPS steps of a recipe. The last of them finds the sampled
     * thread's block of the module's thread-local variables. For such a variable, `symbol` gives
     * its offset in the block. `*size` is the block's size, or 0 until the module is relocated.
     */
    pk_error *(*thread_locals)(const pk_process *process, pk_step *steps, uint64_t *size);

    /* Of the module's code that is mapped twice, and marked as one. Otherwise `address` itself. */
    uint64_t (*other_address)(const pk_process *process, uint64_t address);

    void *prepared;     /* what `pk_runtime.prepare` left for this run; or NULL */
    int32_t parent_pid; /* from a fork until an exec, it has a copy of this one's memory; or 0 */
    int32_t clock;      /* the clockid_t that samples are timed by */
};

/* A command that is about to be launched. It is on loan until `prepare` returns. */
typedef struct pk_launch pk_launch;
struct pk_launch {
    uint32_t size;
    uint32_t reserved;
    const pk_host *host; /* for `log`, until `release` */
    pk_array command;    /* const char * */

    /* Sets a variable of the command's environment, which is otherwise as getenv() shows it. */
    void (*set_variable)(const pk_launch *launch, const char *name, const char *value);
};

/* ---- Samples ---- */

/* A register of a sample, by its number in asm/perf_regs.h. 0 if the sample lacks it. */
static inline uint64_t pk_sample_register(const pk_raw_sample_record *sample, uint32_t number)
{
    uint32_t index = 0;
    for (uint32_t lower = 0; lower < number; lower++)
        index += (uint32_t)(sample->register_mask >> lower & 1);
    if (!(sample->register_mask >> number & 1) || index >= sample->registers.count)
        return 0;
    return ((const uint64_t *)sample->registers.rows)[index];
}

/*
 * How to find the native frame that runs a frame of the language. That native frame is replaced, so
 * mark the interpreter's code with PK_CODE_OWN. Where `place` is not named, pass 0.
 */
enum pk_tie {
    PK_TIE_CALLER = 0,    /* it is the one that runs the caller */
    PK_TIE_STACK = 1,     /* the first PK_CODE_OWN one from the stack address `place` up */
    PK_TIE_EVALUATOR = 2, /* each such frame has its own call of PK_CODE_EVALUATOR code */
    PK_TIE_INDEX = 3      /* it is number `place` of the native frames */
};

typedef struct pk_runtime_walk pk_runtime_walk;
struct pk_runtime_walk {
    uint32_t size;
    uint32_t reserved;
    const pk_raw_sample_record *sample;
    pk_array pieces; /* pk_piece, in the order in which they were copied */
    /* [in `walk`] uint64_t: the native user stack, as pk_raw_sample_record describes it. */
    pk_array addresses;

    /* Reads the sample's copy of its stacks. 1 if that has all of the bytes. */
    uint32_t (*read_stack)(const pk_runtime_walk *walk, uint64_t address, void *into,
                           uint32_t size);

    /*
     * Adds the caller of the frames so far, by its number from `pk_process.frame` and with an enum
     * pk_tie. PK_NONE is a frame whose name could not be read, which is shown as such and counted.
     */
    void (*add)(const pk_runtime_walk *walk, uint32_t frame, uint32_t tie, uint64_t place);
};

enum pk_walk_result {
    PK_WALK_WHOLE = 0,
    PK_WALK_CUT = 1,   /* outer frames are missing, and the stack is marked as truncated */
    PK_WALK_FAILED = 2 /* the sample keeps its native frames alone, and is counted */
};

enum pk_runtime_flags {
    /*
     * A frame's module is its source file, which keeps apart functions of one name. Otherwise, and
     * for a frame without a file, it is "[PLUGIN]".
     */
    PK_RUNTIME_FILES_ARE_MODULES = 1 << 0,
    /* Code that is in no file comes from its JIT compiler, and is PK_CODE_OWN unless marked. */
    PK_RUNTIME_OWNS_ANONYMOUS_CODE = 1 << 1
};

typedef struct pk_runtime {
    uint32_t size;
    uint32_t flags;       /* enum pk_runtime_flags */
    const char *language; /* for messages: "Python" */
    /*
     * A module is the runtime if it has `symbol` among its dynamic symbols, and is a program or
     * matches `libraries`. A program has it there only if it was linked so, as with -rdynamic.
     */
    const char *symbol;
    const char *libraries; /* a shell pattern for a file's name, as "libpython*"; or NULL */

    /*
     * Called as soon as the module is mapped, which may be before any of its code has run. Leave
     * `*self` NULL to be asked again soon, with the marks on code forgotten. An error, such as for
     * an unknown version, becomes a notice, and the process keeps its native frames.
     */
    pk_error *(*attach)(const pk_process *process, void **self);
    void (*detach)(void *self); /* optional; not called if attach failed or left NULL */

    /*
     * Optional. Called while a sample is unwound, for native frame number `index`, whose code is
     * marked PK_CODE_STEPPED. It adds that frame's functions, and turns `frame` into its caller.
     * Returns an enum pk_truncation: why it cannot, or 0. The unwinder may begin a sample again,
     * and what was added for this index and later ones is then dropped.
     */
    uint32_t (*step)(void *self, const pk_runtime_walk *walk, uint32_t index,
                     pk_native_frame *frame);

    /*
     * Optional. Adds a sample's frames, leaf first, and returns an enum pk_walk_result. The host
     * itself notices a list that was broken, or longer than PK_NODE_LIMIT.
     */
    uint32_t (*walk)(void *self, const pk_runtime_walk *walk);

    /*
     * Optional. Called for every command that is launched, so leave alone any that does not look
     * like the runtime's. An error becomes a notice, and the run goes on.
     */
    pk_error *(*prepare)(const pk_launch *launch, void **prepared);
    /* Optional. Called after the last `detach` of a run in which `*prepared` was set. */
    void (*release)(void *prepared);
} pk_runtime;

#endif
