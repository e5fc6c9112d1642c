/* The commonest substep, at a third of the cost: over level ground, with nothing else near. */
#pragma once
#include "mover/capsule.h"

/* For a capsule on the ground. Returns false, and changes nothing, if the step is of another kind.
 */
bool substep_walk_flat(Capsule *capsule, DVec3 step);
