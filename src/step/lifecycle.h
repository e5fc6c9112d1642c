/* Makes and frees a world. */
#pragma once
#include "world/world.h"

/* Makes a world at tick 0, and runs on_start. The definition and the script must outlive it. */
World *world_new(const WorldDefinition *definition, ScriptHooks script, Workers workers, Simd simd);
void world_free(World *world);

/* With no on_start and no history, for a save to fill. */
World *world_new_empty(const WorldDefinition *definition, ScriptHooks script, Workers workers,
                       Simd simd);
