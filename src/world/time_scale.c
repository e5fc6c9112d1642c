#include "world/time_scale.h"

#include "world/prefetch.h"
#include "world/timers.h"

static const double MAX_HIT_STOP = 3600;

bool time_scale_check(const double *scale, Error *err)
{
    return !scale || (*scale >= 0 && *scale <= MAX_TIME_SCALE) ||
           FAIL(err, "time_scale must be a number from 0 to %d", MAX_TIME_SCALE);
}

void actor_set_time_scale(Actor *actor, double scale)
{
    if (scale == actor->time.scale)
        return;
    actor->world->scales_time = true;
    actor->time.scale = fabs(scale); /* not -0 */
}

bool actor_hit_stop(Actor *actor, double seconds, Error *err)
{
    if (!(seconds >= 0 && seconds <= MAX_HIT_STOP))
        return FAIL(err, "a hit-stop must be a number of seconds from 0 to %g", MAX_HIT_STOP);
    actor->world->scales_time = true;
    double ticks = ceil((seconds - TIME_TOLERANCE) * actor->world->definition->tick_rate);
    actor->time.stop_ticks = MAX(actor->time.stop_ticks, (int32_t)ticks);
    return true;
}

Substeps actor_substeps(const Actor *actor, const Substeps *usual, Arena *scratch)
{
    const World *world = actor->world;
    const WorldDefinition *definition = world->definition;
    double scale = actor->run.state->time_scale;
    if (scale == 1)
        return *usual;
    Substeps own =
        physics_substeps(scratch, actor->time.physics_ticks, scale, definition->tick_rate,
                         definition->physics_rate, &world->weather, definition->random);
    own.levels = usual->levels;
    return own;
}

static void fix_scale(Actor *actor)
{
    double scale = actor_time_scale(actor);
    ActorTime *time = &actor->time;
    time->stop_ticks -= time->stop_ticks > 0;
    time->is_stopped = scale == 0;
    /* Back on the world's clock, its physics is batched with everyone else's again. */
    double ticks = time->physics_ticks != 0 ? time->physics_ticks : (double)actor->world->tick - 1;
    time->physics_ticks = scale == 1 ? 0 : ticks + scale;
    actor->run.earlier_time_scale = actor->run.state->time_scale;
    if (scale > 0)
        actor->run.state->time_scale = scale;
    if (scale != 1)
        actor_scale_timers(actor, scale);
}

void world_scale_time(World *world)
{
    for (int i = 0; world->scales_time && i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH);
        if (actor->started)
            fix_scale(actor);
    }
}
