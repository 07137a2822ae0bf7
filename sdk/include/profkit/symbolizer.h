/*
 * A symbolizer names addresses. When collection is over it is asked once for each module, about
 * the addresses that no symbolizer before it could name. A snapshot asks earlier too, about the
 * addresses that are new since the last one. Extensions let it do more.
 */
#ifndef PROFKIT_SYMBOLIZER_H
#define PROFKIT_SYMBOLIZER_H

#include "error.h"
#include "record.h"

typedef struct pk_question {
    uint64_t offset;     /* in the module; a return address has been reduced by 1 already */
    uint64_t time;       /* of the first sample that had it */
    uint64_t code_epoch; /* see pk_code_epochs */
    uint32_t flags;      /* [2] enum pk_frame_flags */
    uint32_t reserved;
} pk_question;

enum pk_lookup_flags {
    /* Inline chains, files and lines are wanted. Without it, save the time and skip them. */
    PK_LOOKUP_LINES = 1 << 0,
    /* [2] More lookups in this module are likely, so it pays to keep what is read for this one. */
    PK_LOOKUP_AGAIN = 1 << 1
};

typedef struct pk_lookup pk_lookup;
struct pk_lookup {
    uint32_t size;
    uint32_t flags; /* enum pk_lookup_flags */
    const pk_module *module;
    pk_array questions; /* pk_question, by rising offset */

    /*
     * Answers one question with its link-time address and its chain of pk_symbol, which the host
     * copies. An empty chain gives the address alone, and leaves the name to later symbolizers.
     * [2] So does one symbol with an empty name, but it gives the function's start and length too:
     * if the name is never found, all of its addresses count as one function, module+0xSTART.
     */
    void (*answer)(const pk_lookup *lookup, uint32_t question, uint64_t address, pk_array symbols);
};

/* [2] A request for the machine code of one function. */
typedef struct pk_code_request {
    uint32_t size;
    uint32_t machine; /* receives its ELF machine, such as EM_X86_64; stays 0 if there is no code */
    const pk_module *module;
    const char *linkage_name;
    uint64_t offset; /* of its start, in the module */
    uint64_t length;
    uint64_t code_epoch;
    uint8_t *bytes;      /* receives `length` of them */
    int64_t recorded_at; /* seconds since 1970, or 0. A file that is newer needs a build id */
    uint64_t time; /* receives the time at which to ask about its addresses, if that matters */
} pk_code_request;

typedef struct pk_symbolizer {
    uint32_t size;
    uint32_t reserved;
    /* An error becomes a warning, and the run goes on. NULL if it only has extensions. */
    pk_error *(*symbolize)(void *self, const pk_lookup *lookup);
    /* [2] Optional. It gives only the very code that ran. An error says why that is not at hand. */
    pk_error *(*read_code)(void *self, pk_code_request *request);
} pk_symbolizer;

/* [2] A symbolizer of the run. Its table has every member that the host knows. It never grows. */
typedef struct pk_symbolizer_instance {
    const pk_symbolizer *calls;
    void *self;
} pk_symbolizer_instance;

/* ---- Extension: turning a stack copy into addresses. The first in the pipeline is used. ---- */

#define PK_UNWINDER "profkit.unwinder/1"

/* [2] The registers that a step from a frame to its caller needs. It never grows. */
typedef struct pk_native_frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;          /* 0 if unknown */
    uint64_t interrupted; /* 1 if `pc` is the next instruction to run, 0 if a return address */
} pk_native_frame;

typedef struct pk_unwind_request {
    uint32_t size;
    uint32_t capacity; /* of `addresses` */
    const pk_raw_sample_record *sample;
    const char *arch;  /* the source's property; interned, so equal pointers mean equal texts */
    pk_array mappings; /* pk_mapping: the process's code at that time, sorted and disjoint */
    /* Requests with the same number have the same mappings. Never 0. */
    uint64_t mappings_version;
    uint64_t *addresses; /* receives the user stack, as pk_raw_sample_record describes it */

    /* [2] The rest are for runtimes, and may be NULL. */
    uint64_t *stack_pointers; /* receives that of each address */
    /*
     * Is offered each frame before the unwinder's own rules. Returns PK_NONE to leave it to those,
     * 0 if it has turned `frame` into its caller, or else why the stack ends.
     */
    uint32_t (*step)(void *context, uint32_t index, pk_native_frame *frame);
    void *context;
} pk_unwind_request;

typedef struct pk_unwind_result {
    uint32_t size;
    uint32_t count;
    uint32_t truncation; /* enum pk_truncation */
    uint32_t flags;      /* PK_SAMPLE_JOINED, or 0 */
} pk_unwind_result;

typedef struct pk_unwinder {
    uint32_t size;
    uint32_t reserved;
    /* Called in order of time. It cannot fail: it gives what it found, and says why no more. */
    void (*unwind)(void *self, const pk_unwind_request *request, pk_unwind_result *result);
} pk_unwinder;

/* ---- Extension: seeing the ordered records, without samples, each as it takes effect ---- */

#define PK_LISTENER "profkit.listener/1"

typedef struct pk_listener {
    uint32_t size;
    uint32_t reserved;
    pk_error *(*records)(void *self, pk_array batch);
} pk_listener;

/* ---- Extension: telling apart the code that a JIT compiler put at one address over time ---- */

#define PK_CODE_EPOCHS "profkit.code-epochs/1"

typedef struct pk_code_epochs {
    uint32_t size;
    uint32_t reserved;
    /*
     * A number that stays the same only while no address in an anonymous module changes its
     * meaning. Frames of different epochs are kept apart. It is asked once for each sample of a
     * process that has anonymous code, unless the sample brings its own.
     */
    uint64_t (*epoch)(void *self, uint32_t module, uint64_t time);
} pk_code_epochs;

#endif
