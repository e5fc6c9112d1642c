/* The order in which bodies are solved. A body depends on another if it hangs from, is pinned to,
 * or meets a collider on a joint that the other moves. */
#pragma once
#include "physics/physics.h"

/* Sets the `solving_order`, in which dependencies come first, each body's `driven` joints, and each
 * collider's `first_dependent`. Follows physics_lay_out. */
void physics_order_bodies(Arena *arena, Physics *physics);
