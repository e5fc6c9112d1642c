/* Methods that keep a world's state, return to it, or look ahead from it. */
#include "base/json_write.h"
#include "rollback/rollback.h"
#include "rpc/what_if.h"

static bool snapshot(Call *call)
{
    int64_t number;
    call->code = RPC_WRONG_STATE;
    if (!call_may_change(call) || !rollback_snapshot(call->session->rollback, &number, &call->err))
        return false;
    json_integer(call->result, "snapshot", number);
    return call_write_clock(call);
}

static int64_t snapshot_number(const Call *call)
{
    return (int64_t)*call_numbers(call, "snapshot");
}

static bool restore(Call *call)
{
    return call_may_change(call) &&
           rollback_restore(call->session->rollback, snapshot_number(call), &call->err) &&
           call_write_clock(call);
}

static bool release(Call *call)
{
    return call_may_change(call) &&
           rollback_release(call->session->rollback, snapshot_number(call), &call->err);
}

static const Arg snapshot_only[] = {{"snapshot", ARG_INTEGER, true}, {0}};
static const Arg what_if_args[] = {{"inputs", ARG_OBJECTS, false},
                                   {"ticks", ARG_INTEGER, false},
                                   {"states", ARG_BOOL, false},
                                   {"actors", ARG_TEXTS, false},
                                   {"joints", ARG_TEXTS, false},
                                   {"space", ARG_TEXT, false},
                                   {0}};

const Method snapshot_methods[] = {
    {"world.snapshot", NEEDS_WORLD, snapshot, NULL},
    {"world.restore", NEEDS_WORLD, restore, snapshot_only},
    {"world.release", NEEDS_WORLD, release, snapshot_only},
    {"world.what_if", NEEDS_WORLD, what_if, what_if_args},
    {0},
};
