/* A world's levels, where they are now. */
#pragma once
#include "world/world.h"

/* All but those that ride on `reader`, which may be NULL, or on an actor that is not there. A level
 * that rides is where its actor is at this moment, and reading it is an interaction with that
 * actor. The result is in `scratch`, unless no level rides. */
LevelSet world_levels(World *world, const Actor *reader, Arena *scratch);
