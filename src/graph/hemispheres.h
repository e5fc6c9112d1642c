/* Chooses between q and -q for each rotation of a blend, from the rotations alone. So the blend is
 * continuous in its weights, and the same in any order.
 *
 * Entries that play together take the shortest arc wherever all of them can. They cannot if the
 * shortest arcs between them add up to 360 degrees, as for -100, 0 and 100 degrees. Then a pair
 * that is far apart, or far from the central entry, goes the long way.
 *
 * Each function takes zero for an entry that is absent, and sets `signs` to 1 or -1. Of entries
 * that are equally central, the nearest to `rest` is taken. */
#pragma once
#include <stdint.h>

#include "math/geometry.h"

enum { MAX_LINKED_ENTRIES = 64 };

/* Each has a bit in `neighbours` for those that it plays with; NULL links them all. Takes unit
 * quaternions, and quadratic time. */
void hemispheres_choose_by_links(const Quat *rotations, const uint64_t *neighbours, int count,
                                 Quat rest, float *signs);

/* For entries that play only with the one before and the one after. */
void hemispheres_choose_on_line(const Quat *rotations, int count, float *signs);

/* Each takes the side of the central entry. A longer quaternion counts for more. */
void hemispheres_choose_by_centre(const Quat *rotations, int count, Quat rest, float *signs);
