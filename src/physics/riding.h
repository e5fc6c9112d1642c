/* A body rides on another if it hangs from, or is pinned to, a joint that the other swings. */
#pragma once
#include "physics/physics.h"

/* Sets the `solving_order`, in which carriers come first, and each body's `carried` joints. Follows
 * physics_lay_out. */
void physics_order_riders(Arena *arena, Physics *physics);
