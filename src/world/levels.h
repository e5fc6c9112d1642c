/* A world's levels, where they are now. One that rides is where its actor is at this moment, and is
 * left out while there is no such actor. Results are in `scratch`, unless no level rides. */
#pragma once
#include "world/world.h"

/* Whether the actor with that id is `actor`, or is attached to it at any depth. */
bool actor_carries(const Actor *actor, uint32_t id);

/* All but those that `reader` carries. It interacts with the actors that the others ride on. */
LevelSet world_levels(World *world, const Actor *reader, Arena *scratch);

/* All of them. Whoever's state depends on one must call world_interact_with_level. */
LevelSet world_placed_levels(const World *world, Arena *scratch);
void world_interact_with_level(World *world, uint32_t party, int level);
