/* Weapons: shapes that are swept from one tick's pose to the next while a ranged event is open. */
#pragma once
#include "world/world.h"

/* Once history has this tick's frame. Raises weapon.hit, which belongs to the next tick. */
void weapons_sweep(World *world);
