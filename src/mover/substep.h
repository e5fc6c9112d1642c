/* One short move of a capsule. Each returns false, and changes nothing, if it finds no free place.
 */
#pragma once
#include "mover/vicinity.h"

/* Being pushed round an edge can lengthen a step a little, by up to this factor. */
#define MAX_STRETCH 1.25

/* Ground that is no further below has been reached. */
#define GROUND_TOLERANCE 1e-4

/* A level step on the ground, which may leave it. */
bool substep_walk(Capsule *capsule, const Vicinity *near, DVec3 step);

/* A step in the air. Unless it `climbs`, a slope that is too steep to stand on is a wall. */
bool substep_slide(Capsule *capsule, const Vicinity *near, DVec3 step, bool climbs);

/* Down by `drop`, to a landing or a slide. This always succeeds. */
void substep_fall(Capsule *capsule, const Vicinity *near, double drop);

/* Moves `*position` out of what it overlaps, by at most `limit`. */
bool substep_push_out(const Vicinity *near, DVec3 *position, double limit);
