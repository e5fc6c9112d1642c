/* The hash of a world's state, by which two runs are compared. */
#pragma once
#include "world/world.h"

/* Of all the state that later ticks depend on. */
uint64_t world_hash(World *world);
