/* The step of a sequence that takes an actor to a place, in a straight line and on the level. */
#pragma once
#include "world/world.h"

void walk_begin(const Actor *actor, StepState *state);

/* Moves and turns the actor for this tick. Returns STEP_IN_OTHERWISE if it cannot get there. */
StepStatus walk_step(Actor *actor, const Walk *walk, StepState *state);

/* Writes a level velocity to a vector param, or its speed to a float. `param` may be -1. */
void actor_show_velocity(Actor *actor, int param, double x, double z);
