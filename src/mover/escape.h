/* Getting a capsule out of a level that it overlaps. */
#pragma once
#include "mover/capsule.h"

/* For one that has been put somewhere: takes it to the nearest place outside the level. */
void capsule_escape(Capsule *capsule);

/* For one that a level has moved into. If that leaves it no room, as between a door and a wall, it
 * ignores the level that moved, and is not squeezed through the other. */
void capsule_make_way(Capsule *capsule);
