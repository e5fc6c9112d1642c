/* Slow motion and hit-stops. The world's tick keeps its length, and an actor's scale, times the
 * world's, says how much of the actor's own time passes in it. */
#pragma once
#include "world/world.h"

/* The first counts as stopped below it. The second bounds the physics of one tick. */
#define MIN_TIME_SCALE 1e-4
#define MAX_TIME_SCALE 100

double actor_find_time_scale(const Actor *actor);

/* As it is set now. It is fixed for a tick just before clocks move: from there on, see the actor's
 * `time.is_stopped` and graph_seconds. */
static inline double actor_time_scale(const Actor *actor)
{
    return actor->world->scales_time ? actor_find_time_scale(actor) : 1;
}

/* The `dt` of its callbacks. */
static inline double actor_time_step(const Actor *actor)
{
    return actor_time_scale(actor) / actor->world->definition->tick_rate;
}

/* `scale` may be NULL. */
bool time_scale_check(const double *scale, Error *err);

/* The scale has passed that check. */
void actor_set_time_scale(Actor *actor, double scale);

/* Stops it for at least `seconds` of the world's clock. */
bool actor_hit_stop(Actor *actor, double seconds, Error *err);

/* This tick's, for an actor that is not stopped. `usual` are those of the world's clock. */
Substeps actor_substeps(const Actor *actor, const Substeps *usual, Arena *scratch);

/* The step of a tick that fixes each actor's scale. */
void world_scale_time(World *world);
