/*
 * The code cache is a few heaps of blobs: compiled methods, the interpreter, and stubs. A blob may
 * be freed and its place used again, so a cached one is checked from time to time.
 */
#ifndef HOTSPOT_BLOB_H
#define HOTSPOT_BLOB_H

#include "emulate.h"
#include "vm.h"

#define NAME_SIZE 96

enum code_kind {
    CODE_STUB,
    CODE_COMPILED,
    CODE_NATIVE_WRAPPER, /* compiled code that calls a JNI method */
    CODE_INTERPRETER,
    CODE_METHOD_ENTRY, /* the part of the interpreter that builds a frame */
    CODE_METHOD_HANDLE_ADAPTER,
    CODE_ADAPTER,   /* between interpreted and compiled code */
    CODE_FRAMELESS, /* stubs that never touch the stack */
    CODE_SAFEPOINT, /* entered from a signal handler, with no return address */
    CODE_EXCEPTION, /* it finds the handler in a frame of the compiler C2 */
    CODE_ROUTINES   /* many stubs in one blob */
};

/* A part of a blob with a name and a way of being entered. Most blobs are one routine. */
struct routine {
    uint64_t start, end;
    uint64_t name; /* its address; 0 for the blob's */
    enum code_kind kind;
    struct rule_map map; /* empty until it is needed */
};

/* All addresses are the target's. */
struct blob {
    uint64_t address;
    uint64_t identity;
    uint64_t check_time;
    bool is_freed;

    char name[NAME_SIZE];
    enum code_kind kind;
    uint64_t start, end; /* of its code */
    uint32_t frame_size; /* with the return address; 0 if it varies */
    PK_VECTOR(struct routine) routines;

    /* The rest are for compiled methods. */
    uint64_t method;
    uint64_t verified_entry, osr_entry, frame_complete;
    uint64_t stubs, handlers; /* each goes up to the next, or to the end */
    uint64_t deopt_handlers[2];
    int32_t original_pc;            /* where a deoptimised frame has that, from its stack pointer */
    pk_bytes pcs, scopes, metadata; /* see scope.h */
};

/* NULL if the VM's heaps cannot be read. */
struct blobs *blobs_create(const struct vm *vm);
void blobs_destroy(struct blobs *blobs);
void blobs_forget(struct blobs *blobs);

/* The blob with code at `pc`, or NULL. It stays at its address until the blobs are forgotten. */
struct blob *blob_at(struct vm *vm, uint64_t pc);

/* False once the VM has freed it. */
bool blob_is_current(const struct vm *vm, struct blob *blob);

#endif
