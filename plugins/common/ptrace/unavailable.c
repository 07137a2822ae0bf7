/* In place of the rest of this folder, on a machine whose registers it does not know. */
#include "ptrace/hold.h"
#include "ptrace/sleepers.h"

pk_error *pk_start_with_sleepers(pk_engine *engine, const pk_target *target)
{
    if (pk_may_have_sleepers(engine, target))
        pk_log(engine->host, PK_LOG_NOTICE,
               "threads that are asleep already have no stacks: that needs x86-64 or arm64");
    return pk_engine_start(engine);
}

pk_hold *pk_hold_begin(const pk_target *target)
{
    (void)target;
    return NULL;
}

void pk_hold_release(pk_hold *helper)
{
    (void)helper;
}
