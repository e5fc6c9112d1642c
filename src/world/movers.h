/* How root motion and other steps of a tick reach an actor's place. */
#pragma once
#include "world/world.h"

/* What a step of actor_travel asks of a mover, for that tick. */
enum {
    TRAVEL_CLIMBS = 1, /* the step sets its height: no gravity, ground or wanted velocity */
    TRAVEL_STEERS = 2, /* no wanted velocity */
    TRAVEL_PAIRED = 4, /* it neither pushes other movers nor is pushed by them */
};

/* A displacement in world space that belongs to this tick, up to its step of root motion. With a
 * mover these add up, and then go through it with its wanted velocity. */
void actor_travel(Actor *actor, const double step[3], unsigned flags);
