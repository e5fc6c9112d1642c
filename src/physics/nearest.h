/* The nearest point on a segment and on a box, for bones and strands alike. */
#pragma once
#include "math/wide_geometry.h"

/* How far along `way` from `start` the point nearest to `point` is, from 0 to 1. */
WIDE_INLINE Wide nearest_fraction(WideVec start, WideVec way, WideVec point)
{
    return wide_clamp(
        wvec_dot(wvec_sub(point, start), way) / wide_max(wvec_dot(way, way), wide(1e-18f)), 0, 1);
}

/* The direction out of a box at the origin, not normalised. `p` is at least `depth` outside. */
WIDE_INLINE WideVec box_exit_direction(const Wide half_size[3], WideVec p, Wide *depth)
{
    WideVec out = {wide_abs(p.x) - half_size[0], wide_abs(p.y) - half_size[1],
                   wide_abs(p.z) - half_size[2]};
    *depth = wide_max(wide_max(out.x, out.y), out.z);
    const Wide zero = wide(0), one = wide(1);
    WideVec face = {wide_if_less(out.x, *depth, zero, one), wide_if_less(out.y, *depth, zero, one),
                    wide_if_less(out.z, *depth, zero, one)};
    out = wvec_if_less(
        zero, *depth,
        (WideVec){wide_max(out.x, zero), wide_max(out.y, zero), wide_max(out.z, zero)}, face);
    return (WideVec){wide_flip(out.x, p.x), wide_flip(out.y, p.y), wide_flip(out.z, p.z)};
}
