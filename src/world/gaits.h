/* How far a character's legs take it: their length, and the velocity that its clips were made for.
 */
#pragma once
#include "world/world.h"

/* Measures the clips of a character that has a stride. */
void character_measure_gaits(Arena *arena, Character *character);

/* How many times their length at rest its shapes make its legs. */
double actor_leg_scale(const Actor *actor);

/* Of what it now plays on its legs, blended as their pose is. It must have a stride. */
Locomotion actor_locomotion(const Actor *actor);
