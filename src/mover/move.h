/* Moving a capsule. It goes in substeps of half its radius, and each ends at a place where it
 * overlaps nothing, or is not taken. To pass through a triangle it would have to move by its whole
 * width. */
#pragma once
#include "mover/capsule.h"

/* The level part follows the ground while there is any. A downward part acts only in the air, and
 * ends at a landing. An upward part leaves the ground, unless the slope rises as much. */
void capsule_move(Capsule *capsule, DVec3 step);

/* Slides along whatever it meets, and takes no notice of the ground. */
void capsule_slide(Capsule *capsule, DVec3 step);

/* Whether it has ground where it is, within a centimetre below or a step above. Sets its footing,
 * and leaves its position. */
bool capsule_probe(Capsule *capsule);
