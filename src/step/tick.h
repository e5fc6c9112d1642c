/* Advances a world by one tick. */
#pragma once
#include "world/world.h"

/* A tick is these three in turn; they are apart so that they can be timed. */
void world_tick_graphs(World *world);
void world_tick_physics(World *world);
void world_tick_history(World *world);
void world_tick(World *world);
