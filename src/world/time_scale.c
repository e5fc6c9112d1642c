#include "world/time_scale.h"

#include "world/partner.h"
#include "world/prefetch.h"
#include "world/timers.h"

static const double MAX_HIT_STOP = 3600;

static double own_scale(const Actor *actor)
{
    double scale = actor->time.scale * actor->world->time_scale;
    return actor->time.stop_ticks || scale < MIN_TIME_SCALE ? 0 : MIN(scale, MAX_TIME_SCALE);
}

/* The two of a paired move stop together, or one would jump to the other's phase afterwards. */
double actor_find_time_scale(const Actor *actor)
{
    const Actor *partner = actor->pairing->has_begun ? actor_partner(actor) : NULL;
    return partner && own_scale(partner) == 0 ? 0 : own_scale(actor);
}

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

/* Sums of these with whole ticks are exact, so an actor has the same substeps at any tick. */
static double physics_length(double scale)
{
    return floor(scale * 0x1p24 + 0.5) * 0x1p-24;
}

Substeps actor_substeps(const Actor *actor, const Substeps *usual, Arena *scratch)
{
    const World *world = actor->world;
    const WorldDefinition *definition = world->definition;
    double scale = actor->run.state->time_scale;
    if (scale == 1)
        return *usual;
    Substeps own = physics_substeps(scratch, (double)world->tick + actor->time.physics_ticks,
                                    physics_length(scale), definition->tick_rate,
                                    definition->physics_rate, &world->weather, definition->random);
    own.levels = usual->levels;
    return own;
}

static void fix_scale(Actor *actor)
{
    double scale = actor_time_scale(actor);
    ActorTime *time = &actor->time;
    time->is_stopped = scale == 0;
    /* Back on the world's clock, its physics is batched with everyone else's again. */
    time->physics_ticks = scale == 1 ? 0 : time->physics_ticks + (physics_length(scale) - 1);
    actor->run.earlier_time_scale = actor->run.state->time_scale;
    if (scale > 0)
        actor->run.state->time_scale = scale;
    if (scale != 1)
        actor_scale_timers(actor, scale);
}

void world_scale_time(World *world)
{
    bool any_stopped = false;
    for (int i = 0; world->scales_time && i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH);
        if (actor->started)
            fix_scale(actor);
        any_stopped |= actor->time.is_stopped;
    }
    /* Only now, since partners read each other's. */
    for (int i = 0; any_stopped && i < world->actors.count; i++) {
        ActorTime *time = &world->actors.items[i]->time;
        time->stop_ticks -= time->is_stopped && time->stop_ticks > 0;
    }
}
