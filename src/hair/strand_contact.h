/* Keeping a strand's points out of colliders. Also compiled by OpenCL devices. */
#pragma once
#include "hair/strand_data.h"
#include "physics/nearest.h"

/* Marks what an OpenCL device keeps in its main memory. */
#ifndef SHARED
#define SHARED
#endif

/* Less is rounding, and not worth another pass. */
#define MIN_DEPTH 2e-6f

/* One strand in each lane. */
typedef struct {
    SHARED const StrandSettings *settings;
    const Row *style;
    Row *motion;
    int lane;
    WideVec root;
#ifndef __OPENCL_VERSION__
    const struct HairLevel *levels;
    int level_count;
#endif
} Strands;

/* The obstacles that are within reach. */
typedef struct {
    SHARED const StrandObstacle *all;
    int count;
    unsigned char near[HAIR_MAX_COLLIDERS];
} NearbyColliders;

/* The last contact of a point. */
typedef struct {
    Wide depth; /* 0 for none */
    Wide friction;
    WideVec normal, slide;
} StrandContact;

WIDE_INLINE WideVec wvec_triple(Triple v)
{
    return wvec(v.x, v.y, v.z);
}

WIDE_INLINE Wide ramp_at(Ramp ramp, Wide along)
{
    return ramp.root + ramp.to_tip * along;
}

WIDE_INLINE Wide point_style(const Strands *strands, int point, int row)
{
    return wide_load(strands->style + point * STYLE_ROWS + row, strands->lane);
}

WIDE_INLINE WideVec styled_direction(const Strands *strands, int point)
{
    return wvec_load(strands->style + point * STYLE_ROWS + STYLE_DIRECTION, strands->lane);
}

WIDE_INLINE Wide box_distance(SHARED const StrandObstacle *box, WideVec from_centre, WideVec *out)
{
    WideMatrix axes = {wvec_triple(box->axes[0]), wvec_triple(box->axes[1]),
                       wvec_triple(box->axes[2]), from_centre};
    WideVec along = {wvec_dot(from_centre, axes.x), wvec_dot(from_centre, axes.y),
                     wvec_dot(from_centre, axes.z)};
    Wide half_size[3] = {wide(box->half_size.x), wide(box->half_size.y), wide(box->half_size.z)};
    Wide depth;
    *out = wmatrix_direction(axes, box_exit_direction(half_size, along, &depth));
    return wide_if_less(wide(0), depth, wvec_length(*out), depth);
}

/* How far `point` is on the free side. `out` is the direction from the shape's core, of any
 * length. */
WIDE_INLINE Wide obstacle_clearance(SHARED const StrandObstacle *obstacle, WideVec point,
                                    WideVec *out)
{
    WideVec away = wvec_sub(point, wvec_triple(obstacle->centre));
    WideVec axis = wvec_triple(obstacle->axes[0]);
    if (obstacle->shape == OBSTACLE_PLANE) {
        *out = axis;
        return wvec_dot(away, axis);
    }
    if (obstacle->shape == OBSTACLE_BOX)
        return box_distance(obstacle, away, out) * obstacle->side;
    if (obstacle->shape == OBSTACLE_CAPSULE)
        away = wvec_add_scaled(away, axis, -nearest_fraction(wvec(0, 0, 0), axis, away));
    *out = away;
    return (wvec_length(away) - obstacle->radius) * obstacle->side;
}

WIDE_INLINE void find_nearby_colliders(const Strands *strands,
                                       SHARED const StrandObstacle *obstacles,
                                       NearbyColliders *around)
{
    Ramp radius = strands->settings->radius;
    Wide reach = point_style(strands, 0, ROOT_REACH) * 1.01f + 0.001f +
                 wide_max(wide(radius.root), wide(radius.root + radius.to_tip));
    around->all = obstacles;
    around->count = 0;
    for (int i = 0; i < strands->settings->obstacle_count; i++) {
        WideVec out;
        if (wide_any_less(obstacle_clearance(obstacles + i, strands->root, &out), reach))
            around->near[around->count++] = (unsigned char)i;
    }
}

/* The nearest unit vector to `direction` that goes further along `normal` by `lift`. Rotating the
 * segment, where pushing its end would stretch it, satisfies its length and the contact at once. */
WIDE_INLINE WideVec lifted(WideVec direction, WideVec normal, Wide lift)
{
    Wide height = wvec_dot(direction, normal), wanted = wide_clamp(height + lift, -1, 1);
    /* A segment that points straight in has no side to fall to, and is given one. */
    WideVec side = wvec_add_scaled(direction, normal, -height);
    side = wvec_if_less(wvec_dot(side, side), wide(1e-8f),
                        wvec_without(wvec(0.8f, 0.36f, 0.48f), normal), side);
    Wide spread =
        wide_sqrt((1.0f - wanted * wanted) / wide_max(wvec_dot(side, side), wide(1e-12f)));
    return wvec_add_scaled(wvec_scale(normal, wanted), side, spread);
}

/* Rotates the segment from `start` until its end is as far out of one obstacle as it was authored,
 * or clear of it. Returns whether it had to in any lane. */
WIDE_INLINE bool avoid(const Strands *strands, const NearbyColliders *around, int index, int point,
                       WideVec start, WideVec *direction, StrandContact *contact)
{
    SHARED const StrandObstacle *obstacle = around->all + index;
    int authored = STYLE_BLOCK_ROWS(strands->settings->points, index) + point;
    Wide wanted =
        wide_min(ramp_at(strands->settings->radius, point_style(strands, point, STYLE_ALONG)),
                 wide_load(strands->style + authored, strands->lane));
    WideVec out,
        end = wvec_add_scaled(start, *direction, point_style(strands, point, STYLE_LENGTH));
    Wide depth = wanted - obstacle_clearance(obstacle, end, &out), least = wide(MIN_DEPTH);
    Wide per_length = point_style(strands, point, STYLE_PER_LENGTH);
    depth = wide_if_less(wide(0), per_length, depth, wide(0));
    if (!wide_any_less(least, depth))
        return false;
    out = wvec_if_less(wvec_dot(out, out), wide(1e-20f), wvec(0, 1, 0), out);
    WideVec normal = wvec_scale(out, obstacle->side / wvec_length(out));
    *direction =
        wvec_if_less(least, depth, lifted(*direction, normal, depth * per_length), *direction);
    contact->normal = wvec_if_less(least, depth, normal, contact->normal);
    contact->slide = wvec_if_less(least, depth, wvec_triple(obstacle->slide), contact->slide);
    contact->friction = wide_if_less(least, depth, wide(obstacle->friction), contact->friction);
    contact->depth = wide_if_less(least, depth, depth, contact->depth);
    return true;
}

WIDE_INLINE bool avoid_all(const Strands *strands, const NearbyColliders *around, int point,
                           WideVec start, WideVec *direction, StrandContact *contact)
{
    *contact = (StrandContact){wide(0), wide(0), wvec(0, 0, 0), wvec(0, 0, 0)};
    bool touched = false, again = true;
    for (int pass = 0; again && pass < strands->settings->passes; pass++) {
        again = false;
        for (int i = 0; i < around->count; i++)
            again |= avoid(strands, around, around->near[i], point, start, direction, contact);
        touched |= again;
    }
    return touched;
}

/* What is left of a point's move to carry into the next substep. Being pushed out gives it no speed
 * away. Friction slows it but never holds it, or the style would not come back. */
WIDE_INLINE WideVec move_after_contact(const StrandContact *contact, WideVec move)
{
    WideVec sliding = wvec_without(wvec_sub(move, contact->slide), contact->normal);
    Wide lost = contact->friction * contact->depth / wide_max(wvec_length(sliding), wide(1e-12f));
    return wvec_if_less(wide(0), contact->depth,
                        wvec_add_scaled(contact->slide, sliding, wide_max(1.0f - lost, wide(0))),
                        move);
}
