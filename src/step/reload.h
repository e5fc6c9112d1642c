/* Hot reload: gives a running world a new version of its script. */
#pragma once
#include "world/world.h"

/* Swaps in a new version of the script, between ticks. On failure nothing has changed. Afterwards
 * the old definition and script are no longer used. */
bool world_reload(World *world, const WorldDefinition *definition, ScriptHooks script, Error *err);
bool world_check_reload(const World *world, const WorldDefinition *next, Error *err);
