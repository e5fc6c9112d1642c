/* Movers: how wanted velocity, root motion, moves, launches and gravity reach an actor's place. */
#pragma once
#include "world/world.h"

/* What a step of actor_travel asks of a mover, for that tick. */
enum {
    TRAVEL_CLIMBS = 1,   /* the step sets its height: no gravity, ground or wanted velocity */
    TRAVEL_STEERS = 2,   /* no wanted velocity */
    TRAVEL_PAIRED = 4,   /* it passes through other movers, and they through it */
    TRAVEL_WAITS = 8,    /* more is to come, once the other movers have moved */
    TRAVEL_CLIMBED = 16, /* the mover's own note that its last step did */
};

/* A displacement in world space that belongs to this tick, up to its step of root motion. With a
 * mover these add up, and then go through it with its wanted velocity. */
void actor_travel(Actor *actor, const double step[3], unsigned flags);

/* Whether it has a mover that is enabled, and is not attached. */
bool actor_uses_mover(const Actor *actor);

/* Whether its mover has it off the ground, in a jump, a fall or a climb. */
bool actor_is_aloft(const Actor *actor);

/* A `move` of an actor that uses its mover. A solid one's waits for the next tick, which knows
 * where the others are. */
void actor_mover_move(Actor *actor, const double step[3]);

/* Tells its mover, if it has one, that it has started or been given a position. */
void actor_mover_placed(Actor *actor, bool teleport);

/* `velocity` may be NULL. */
bool mover_check_launch(const Character *character, const double *velocity, Error *err);
void actor_launch(Actor *actor, const double velocity[3]);

static inline Vec3 actor_mover_velocity(const Actor *actor)
{
    DVec3 velocity = actor->mover->velocity;
    return VEC3((float)velocity.x, (float)velocity.y, (float)velocity.z);
}

/* The step of a tick that follows root motion. Those that wait only go along with their platforms,
 * and move in a second call, for `those_waiting`. */
void world_step_movers(World *world, bool those_waiting);

/* For levels on attached actors, which follow their joints only after the movers' step. */
void world_movers_follow(World *world, LevelSet before);
