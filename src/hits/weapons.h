/* Weapons: shapes that are swept from one tick's pose to the next while a ranged event is open. */
#pragma once
#include "world/world.h"

/* Once history has this tick's frame. Raises weapon.hit, which belongs to the next tick. */
void weapons_sweep(World *world);

/* Notes whom the weapons that `swept` lists could have met between these two frames. */
void weapon_reaches_interact(World *world, const Interactions *swept, const HistoryFrame *frame,
                             const HistoryFrame *before);
