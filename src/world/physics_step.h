/* The physics step of a tick. Bodies have memory, so the authoritative ones run whether or not
 * anyone is watching; the cosmetic ones run on top of them, while someone is. */
#pragma once
#include "world/world.h"

/* For all actors, after they have latched. */
void world_step_physics(World *world);

/* Puts the bodies that have not started at rest in the animated pose, and settles them. The actor
 * must have latched. */
void actor_start_physics(Actor *actor, PhysicsSet set);

/* This tick's authoritative physics for one actor, on whose swinging joint another depends. */
void actor_step_physics_early(Actor *actor);
