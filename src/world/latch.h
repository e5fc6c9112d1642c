/* Latching: the step of a tick that places attached actors, and stores each pose stage's inputs in
 * its actor, so that a pose can be evaluated later from those alone. */
#pragma once
#include "world/world.h"

/* For every actor, each after those whose joints it needs. `seconds` have passed since the last
 * time; if any have, physics that moves such a joint is stepped on the way. */
void world_latch(World *world, float seconds);

/* For one actor outside that step, from where the others are now. */
void actor_latch(Actor *actor);

/* The actor that a target is on, or NULL. `id` is for JOINT_OF_ID. Notes the interaction. */
Actor *actor_find_owner(Actor *actor, const JointTarget *target, double id);
