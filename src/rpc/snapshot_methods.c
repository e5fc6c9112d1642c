/* Methods that keep a world's state, return to it, or look ahead from it. */
#include "base/json_write.h"
#include "rpc/method.h"

HANDLER(world_snapshot)
{
    int64_t number;
    call->code = RPC_WRONG_STATE;
    if (!call_may_change(call) || !call_make_room(call, call_snapshot_size(call), FOR_EXTRAS) ||
        !session_snapshot(call->session, &number, &call->err))
        return false;
    json_integer(call->result, "snapshot", number);
    return call_write_clock(call);
}

static int64_t snapshot_number(const Call *call)
{
    return (int64_t)*call_numbers(call, "snapshot");
}

HANDLER(world_restore)
{
    return call_may_change(call) &&
           session_restore(call->session, snapshot_number(call), &call->err) &&
           call_write_clock(call);
}

HANDLER(world_release)
{
    return call_may_change(call) &&
           session_release(call->session, snapshot_number(call), &call->err);
}
