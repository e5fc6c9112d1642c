/* Splits a body into islands: parts that touch no other, such as a few strands of hair. The solver
 * finishes one before it starts the next, so that what it works on stays in the nearest caches. */
#pragma once
#include "physics/physics.h"

/* Sets the body's `islands`. All else in it and in its particles must be final. */
void body_split(Arena *arena, const Skeleton *skeleton, Body *body);
