/* The step of a tick that fixes what each actor's pose stages will work from. */
#pragma once
#include "world/world.h"

/* Latches the actor's stages where the last tick left it. `seconds` have passed since it last did.
 */
void actor_latch(Actor *actor, float seconds, Arena *scratch);
