/* The snapshots that a host asks for. */
#include "sim/handle.h"

static bool take(AnimdSim *sim, int32_t *snapshot)
{
    int64_t number;
    if (sim->rollback->last_snapshot == INT32_MAX)
        return FAIL(sim_error(sim), "this handle has used up its numbers for snapshots");
    if (!rollback_snapshot(sim->rollback, &number, sim_error(sim)))
        return false;
    *snapshot = (int32_t)number;
    return true;
}

AnimdSimStatus animd_sim_snapshot(AnimdSim *sim, int32_t *snapshot)
{
    SIM_RETURN(sim, sim_require(sim, snapshot, "snapshot") && take(sim, snapshot));
}

AnimdSimStatus animd_sim_restore(AnimdSim *sim, int32_t snapshot)
{
    SIM_RETURN(sim, rollback_restore(sim->rollback, snapshot, sim_error(sim)));
}

AnimdSimStatus animd_sim_release(AnimdSim *sim, int32_t snapshot)
{
    SIM_RETURN(sim, rollback_release(sim->rollback, snapshot, sim_error(sim)));
}
