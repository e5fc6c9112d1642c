/* The step of a tick that takes each actor's root motion from its graph, warps it and applies it.
 */
#pragma once
#include "world/world.h"

void world_apply_root_motion(World *world);

/* What the layer's current state has left to travel, along the actor's axes and without warps. */
RootDelta actor_remaining_travel(const Actor *actor, int layer);
