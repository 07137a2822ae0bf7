#include "syscalls.h"

#include "base/system.h"
#include "protocol.h"

#include <asm/unistd.h>

/* No kernel has code here. */
#define MODULE_START UINT64_C(0xffffffffffe00000)

static const char *const NAMES[SYSCALLS_OF_32_BIT] = {
#define CALL(name) [__NR_##name] = #name,
#include "syscall_names.inc"
};

uint64_t syscall_address(uint32_t number)
{
    return MODULE_START + number;
}

static const char *name_of(uint32_t number, pk_arena *arena)
{
    if (number < SYSCALLS_OF_32_BIT && NAMES[number])
        return NAMES[number];
    if (number == SYSCALL_LIMIT - 1)
        return "syscall_unknown";
    PK_AUTO_FREE char *name = pk_format(
        "syscall_%s%u", number < SYSCALLS_OF_32_BIT ? "" : "32_bit_", number % SYSCALLS_OF_32_BIT);
    return pk_arena_text(arena, name, strlen(name));
}

pk_error *syscalls_describe(const pk_host *host)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR PK_VECTOR(pk_named_range) ranges = {0};
    for (uint32_t number = 0; number < SYSCALL_LIMIT; number++) {
        pk_symbol symbol = {.name = name_of(number, &arena), .start = number, .length = 1};
        pk_push(&ranges, (pk_named_range){
                             number,
                             1,
                             number,
                             0,
                             {pk_arena_copy(&arena, &symbol, sizeof symbol), 1, sizeof symbol}});
    }
    pk_module_identity identity = {.path = "[syscalls]", .kind = PK_MODULE_KERNEL_MODULE};
    pk_names_record names = {PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES), identity,
                             .ranges = PK_ARRAY_OF(&ranges)};
    /* It comes just after the kernel's own mapping, which reaches to the end of memory. */
    pk_mapping_record mapping = {PK_RECORD_HEADER(pk_mapping_record, PK_RECORD_MAPPING), identity,
                                 MODULE_START, .length = SYSCALL_LIMIT};
    return pk_emit(host, &names.header) ?: pk_emit(host, &mapping.header);
}

pk_short_text error_name(uint32_t number)
{
    /* A call that a signal interrupts ends with one of these, and is then made again or fails. */
    enum {
        FIRST_RESTART = 512
    };
    static const char *const restarts[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", NULL,
                                           "ERESTART_RESTARTBLOCK"};
    const char *name = number - FIRST_RESTART < PK_COUNT_OF(restarts)
                           ? restarts[number - FIRST_RESTART]
                           : strerrorname_np((int)number);
    pk_short_text result;
    if (name)
        snprintf(result.text, sizeof result.text, "%s", name);
    else
        snprintf(result.text, sizeof result.text, "%u", number);
    return result;
}
