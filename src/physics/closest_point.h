/* The closest points of a segment and a collider's core: its centre, axis or box, without its
 * radius. */
#pragma once
#include "physics/nearest.h"
#include "physics/solver.h"

typedef struct {
    Wide part;      /* of the way along the segment */
    Wide on[3];     /* the nearest point of the core, as multiples of the collider's directions */
    WideVec normal; /* from there to the segment */
    Wide distance;  /* negative inside a box */
} ClosestPoint;

WIDE_INLINE WideVec core_point(const ColliderPose *place, int vectors, const ClosestPoint *closest)
{
    WideVec point = place->v[0];
    for (int i = 1; i < vectors; i++)
        point = wvec_add_scaled(point, place->v[i], closest->on[i - 1]);
    return point;
}

WIDE_INLINE void set_gap(ClosestPoint *closest, WideVec gap)
{
    closest->distance = wvec_length(gap);
    closest->normal = wvec_scale(gap, 1.0f / wide_max(closest->distance, wide(1e-12f)));
}

WIDE_INLINE void closest_on_capsule(const ColliderPose *place, WideVec a, WideVec way,
                                    bool is_point, ClosestPoint *closest)
{
    WideVec end = place->v[0], axis = place->v[1];
    if (!is_point) {
        /* Seen along the axis, the capsule is a point. */
        Wide scale = 1.0f / wide_max(wvec_dot(axis, axis), wide(1e-18f));
        WideVec flat = wvec_add_scaled(way, axis, -wvec_dot(way, axis) * scale);
        closest->part = nearest_fraction(a, flat, end);
    }
    closest->on[0] = nearest_fraction(end, axis, wvec_add_scaled(a, way, closest->part));
    WideVec core = wvec_add_scaled(end, axis, closest->on[0]);
    if (!is_point)
        closest->part = nearest_fraction(a, way, core);
    set_gap(closest, wvec_sub(wvec_add_scaled(a, way, closest->part), core));
}

WIDE_INLINE WideVec along_axes(const ColliderPose *place, WideVec v)
{
    return (WideVec){wvec_dot(v, place->v[1]), wvec_dot(v, place->v[2]), wvec_dot(v, place->v[3])};
}

WIDE_INLINE void closest_on_box(const ColliderState *box, const ColliderPose *place, WideVec a,
                                WideVec way, bool is_point, ClosestPoint *closest)
{
    enum { HALVINGS = 17 };
    WideVec start = along_axes(place, wvec_sub(a, place->v[0])), along = along_axes(place, way);
    Wide depth;
    if (!is_point) {
        /* The distance to a box is convex along a line, so its slope points to the minimum. */
        float step = 0.25f;
        closest->part = wide(0.5f);
        for (int i = 0; i < HALVINGS; i++) {
            WideVec out =
                box_exit_direction(box->half, wvec_add_scaled(start, along, closest->part), &depth);
            closest->part = closest->part +
                            wide_if_less(wvec_dot(out, along), wide(0), wide(step), wide(-step));
            step /= 2;
        }
    }
    WideVec p = wvec_add_scaled(start, along, closest->part),
            out = box_exit_direction(box->half, p, &depth);
    closest->distance = wide_if_less(wide(0), depth, wvec_length(out), depth);
    out = wvec_normalize(out);
    p = wvec_add_scaled(p, out, -closest->distance);
    closest->on[0] = p.x;
    closest->on[1] = p.y;
    closest->on[2] = p.z;
    closest->normal =
        wmatrix_direction((WideMatrix){place->v[1], place->v[2], place->v[3], p}, out);
}

/* The parts of the way along a segment between which it lies over a capsule's side, or over the
 * face of a box that `normal` is nearest to. */
WIDE_INLINE void clip_segment(const ColliderState *obstacle, const ColliderPose *place, WideVec a,
                              WideVec way, WideVec normal, Wide parts[2])
{
    WideVec from = wvec_sub(a, place->v[0]);
    if (obstacle->collider->shape == SHAPE_CAPSULE) {
        parts[0] = nearest_fraction(a, way, place->v[0]);
        parts[1] = nearest_fraction(a, way, wvec_add(place->v[0], place->v[1]));
        return;
    }
    parts[0] = wide(0);
    parts[1] = wide(1);
    for (int i = 0; i < 3; i++) {
        WideVec axis = place->v[i + 1];
        Wide rate = wvec_dot(way, axis), facing = wide_abs(wvec_dot(normal, axis));
        Wide start = wide_flip(wvec_dot(from, axis), rate);
        Wide scale = 1.0f / wide_max(wide_abs(rate), wide(1e-9f));
        Wide enters = wide_max((-obstacle->half[i] - start) * scale, parts[0]);
        Wide leaves = wide_min((obstacle->half[i] - start) * scale, parts[1]);
        parts[0] = wide_if_less(facing, wide(0.71f), enters, parts[0]);
        parts[1] = wide_if_less(facing, wide(0.71f), leaves, parts[1]);
    }
}

/* A segment through the very core has no normal of its own, so it is given one, across itself. */
WIDE_INLINE void break_tie(ClosestPoint *closest, WideVec way)
{
    const Wide tie = wide(1e-7f);
    if (!wide_any_less(wide_abs(closest->distance), tie))
        return;
    WideVec skew = wvec(0.8f, 0.36f, 0.48f), along = wvec_normalize(way);
    WideVec across = wvec_normalize(wvec_without(skew, along));
    closest->normal = wvec_if_less(wide_abs(closest->distance), tie, across, closest->normal);
}

/* For the segment from `a` along `way`. `shape` is the obstacle's, given apart so that it can be a
 * constant. */
WIDE_INLINE ClosestPoint closest_on_shape(Shape shape, const ColliderState *obstacle,
                                          const ColliderPose *place, WideVec a, WideVec way,
                                          bool is_point)
{
    ClosestPoint closest = {.part = wide(1)};
    if (shape == SHAPE_CAPSULE) {
        closest_on_capsule(place, a, way, is_point, &closest);
    } else if (shape == SHAPE_BOX) {
        closest_on_box(obstacle, place, a, way, is_point, &closest);
    } else {
        closest.part = is_point ? closest.part : nearest_fraction(a, way, place->v[0]);
        set_gap(&closest, wvec_sub(wvec_add_scaled(a, way, closest.part), place->v[0]));
    }
    return closest;
}
