/* Damped Verlet for strands, with their springs and lengths solved together. Also compiled by
 * OpenCL devices.
 *
 * A segment can only rotate, so the unknown is the move of its end across it. Going from tip to
 * root gives, for each point, the load and the 3 x 3 inertia of all that hangs there; going back
 * gives the moves. One such pass is implicit in the springs and in the tension, so it is stable at
 * any stiffness, and the lengths are exact because only directions are kept. */
#pragma once
#include "hair/strand_levels.h"

/* A square of metres in a substep, beyond which a strand has blown up. */
#define MAX_SQUARED_STEP 1e8f

typedef struct {
    Wide xx, xy, xz, yy, yz, zz;
} SymMat3;

/* One of a segment's two degrees of freedom. Its end goes along `way` by `load`, less the dot
 * product of `drag` and the move of its start. */
typedef struct {
    WideVec way, drag;
    Wide load;
} Dof;

/* A point, and the segment up to it. Positions are relative to the root. */
typedef struct {
    WideVec direction, step, at, styled;
    Wide spring, hinge; /* toward the style, and toward its angle with the segment before */
    Wide kept, gravity, wind;
    WideVec drift;
    Dof dofs[2];
} StrandNode;

/* What hangs from a point, and the torque and stiffness of the hinge there. */
typedef struct {
    SymMat3 inertia;
    WideVec load, torque;
    Wide hinge;
} ArticulatedInertia;

WIDE_INLINE WideVec inertia_times(const SymMat3 *m, WideVec v)
{
    return (WideVec){m->xx * v.x + m->xy * v.y + m->xz * v.z,
                     m->xy * v.x + m->yy * v.y + m->yz * v.z,
                     m->xz * v.x + m->yz * v.y + m->zz * v.z};
}

/* Lets the segment rotate along `way`, where `drag` is the inertia times that. What the rotation
 * absorbs is not handed on. */
WIDE_INLINE Dof release(ArticulatedInertia *hanging, WideVec way, WideVec drag, Wide load,
                        Wide give)
{
    SymMat3 *m = &hanging->inertia;
    WideVec given = wvec_scale(drag, give);
    *m = (SymMat3){m->xx - given.x * drag.x, m->xy - given.x * drag.y, m->xz - given.x * drag.z,
                   m->yy - given.y * drag.y, m->yz - given.y * drag.z, m->zz - given.z * drag.z};
    hanging->load = wvec_add_scaled(hanging->load, given, -load);
    return (Dof){wvec_scale(way, give), drag, load};
}

/* Two unit vectors whose cross product is the unit vector `n`. */
WIDE_INLINE void across(WideVec n, WideVec *u, WideVec *v)
{
    Wide pole = wide_flip(wide(1), n.z), scale = -1.0f / (pole + n.z), mixed = n.x * n.y * scale;
    *u = (WideVec){1.0f + pole * n.x * n.x * scale, pole * mixed, -pole * n.x};
    *v = (WideVec){mixed, pole + n.y * n.y * scale, -n.y};
}

/* `v`, after the shortest rotation from one unit vector to another. It fades out near a half
 * turn. */
WIDE_INLINE WideVec rotated_like(WideVec from, WideVec to, WideVec v)
{
    WideVec axis = wvec_cross(from, to);
    Wide cosine = wvec_dot(from, to);
    return wvec_add_scaled(wvec_add_scaled(wvec_cross(axis, v), v, cosine), axis,
                           wvec_dot(axis, v) / wide_max(1.0f + cosine, wide(0.1f)));
}

WIDE_INLINE void load_nodes(const Strands *strands, StrandNode *nodes)
{
    SHARED const StrandSettings *settings = strands->settings;
    Wide part = wide(1 / settings->split);
    nodes[0].at = nodes[0].styled = wvec(0, 0, 0);
    for (int i = 1; i < settings->points; i++) {
        StrandNode *node = nodes + i;
        const Row *motion = strands->motion + (i - 1) * MOTION_ROWS;
        Wide along = point_style(strands, i, STYLE_ALONG);
        Wide length = point_style(strands, i, STYLE_LENGTH);
        Wide leverage = point_style(strands, i, STYLE_LEVERAGE);
        Wide swing = ramp_at(settings->swing, along) * ramp_at(settings->fade, along);
        node->direction = wvec_load(motion + MOTION_DIRECTION, strands->lane);
        node->step = wvec_scale(wvec_load(motion + MOTION_STEP, strands->lane), part);
        node->at = wvec_add_scaled(node[-1].at, node->direction, length);
        node->styled = wvec_add_scaled(node[-1].styled, styled_direction(strands, i), length);
        node->spring = swing * swing * leverage;
        node->hinge = ramp_at(settings->bending, along) * leverage * length * length;
        node->kept = ramp_at(settings->kept, along);
        node->gravity = ramp_at(settings->gravity, along);
        node->wind = ramp_at(settings->wind, along);
    }
}

/* Adds a point to what hangs from it: its mass, and where Verlet would take it alone. */
WIDE_INLINE void hang_point(const Strands *strands, int point, StrandNode *node,
                            const WideMatrix *drift, WideVec fall, WideVec current,
                            ArticulatedInertia *hanging)
{
    node->drift = wmatrix_point(*drift, node->at);
    WideVec step = wvec_add(node->step, wmatrix_direction(*drift, node->step));
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes `points` to change meanwhile */
    step = wvec_add_scaled(wvec_lerp(current, step, node->kept), fall, node->gravity);
    Wide mass = point_style(strands, point, STYLE_MASS), own = wide_min(mass, wide(1));
    hanging->load = wvec_add_scaled(hanging->load, wvec_add(step, node->drift), own);
    hanging->load = wvec_add_scaled(hanging->load, wvec_sub(node->styled, node->at), mass - own);
    hanging->inertia.xx = hanging->inertia.xx + mass;
    hanging->inertia.yy = hanging->inertia.yy + mass;
    hanging->inertia.zz = hanging->inertia.zz + mass;
}

/* Takes `hanging` from the end of a segment to its start. */
WIDE_INLINE void hang_segment(const Strands *strands, int point, StrandNode *node,
                              ArticulatedInertia *hanging)
{
    WideVec styled = styled_direction(strands, point), bent = styled, u, v;
    if (point > 1)
        bent = rotated_like(styled_direction(strands, point - 1), node[-1].direction, styled);
    across(node->direction, &u, &v);
    Wide per_length = point_style(strands, point, STYLE_PER_LENGTH);
    WideVec torque = wvec_scale(wvec_cross(node->direction, bent), node->hinge);
    WideVec net = wvec_scale(wvec_sub(torque, hanging->torque), per_length);
    WideVec force = wvec_add_scaled(hanging->load, styled,
                                    node->spring * point_style(strands, point, STYLE_LENGTH));
    Wide tension = wide_abs(wvec_dot(hanging->load, node->direction));
    Wide stiffness =
        node->spring + (tension + (node->hinge + hanging->hinge) * per_length) * per_length + 1e-6f;
    Wide turns = wide_if_less(wide(0), per_length, wide(1), wide(0));
    hanging->torque = torque;
    hanging->hinge = node->hinge;

    WideVec drag_u = inertia_times(&hanging->inertia, u),
            drag_v = inertia_times(&hanging->inertia, v);
    Wide load_u = wvec_dot(force, u) + wvec_dot(net, v),
         load_v = wvec_dot(force, v) - wvec_dot(net, u);
    Wide give_u = turns / (wvec_dot(drag_u, u) + stiffness);
    Wide both = wide_flush_tiny(wvec_dot(drag_u, v));
    Wide coupling = -both * give_u;
    Wide give_v = turns / (wvec_dot(drag_v, v) + stiffness + both * coupling);
    node->dofs[0] = release(hanging, u, drag_u, load_u, give_u);
    node->dofs[1] =
        release(hanging, wvec_add_scaled(v, u, coupling), wvec_add_scaled(drag_v, drag_u, coupling),
                load_v + load_u * coupling, give_v);
}

WIDE_INLINE void gather_loads(const Strands *strands, SHARED const StrandSubstep *substep,
                              StrandNode *nodes)
{
    WideMatrix drift = {wvec_triple(substep->drift[0]), wvec_triple(substep->drift[1]),
                        wvec_triple(substep->drift[2]), wvec_triple(substep->drift[3])};
    drift.origin = wmatrix_point(drift, strands->root);
    WideVec first = wvec_triple(substep->flutter[0]), second = wvec_triple(substep->flutter[1]);
    Wide cosine = point_style(strands, 0, ROOT_FLUTTER),
         sine = point_style(strands, 0, ROOT_FLUTTER + 1);
    WideVec wind =
        wvec_add_scaled(wvec_add_scaled(wvec_triple(substep->wind), first, cosine), second, sine);
    WideVec fall = wvec_triple(substep->fall), flow = wvec_triple(substep->flow);
    const Wide zero = wide(0);
    ArticulatedInertia hanging = {
        {zero, zero, zero, zero, zero, zero}, wvec(0, 0, 0), wvec(0, 0, 0), zero};
    for (int i = strands->settings->points - 1; i > 0; i--) {
        hang_point(strands, i, nodes + i, &drift, fall, wvec_add_scaled(flow, wind, nodes[i].wind),
                   &hanging);
        hang_segment(strands, i, nodes + i, &hanging);
    }
}

WIDE_INLINE WideVec with_dof(WideVec segment, const Dof *dof, WideVec start_move)
{
    return wvec_add_scaled(segment, dof->way, dof->load - wvec_dot(dof->drag, start_move));
}

/* Returns the square of the furthest that a point moved, relative to the joint. */
WIDE_INLINE Wide move_nodes(const Strands *strands, const NearbyColliders *around,
                            StrandNode *nodes)
{
    WideVec move = wvec(0, 0, 0);
    Wide furthest = wide(0);
    for (int i = 1; i < strands->settings->points; i++) {
        StrandNode *node = nodes + i;
        Wide length = point_style(strands, i, STYLE_LENGTH);
        WideVec segment = with_dof(wvec_scale(node->direction, length), node->dofs, move);
        WideVec direction = wvec_if_less(wide(0), point_style(strands, i, STYLE_PER_LENGTH),
                                         wvec_normalize(with_dof(segment, node->dofs + 1, move)),
                                         styled_direction(strands, i));
        StrandContact contact;
        bool touched = avoid_all(strands, around, i, wvec_add(strands->root, node[-1].at),
                                 &direction, &contact);
#ifndef __OPENCL_VERSION__
        /* Copies, so that the others can stay in registers where there is no level. */
        if (strands->level_count) {
            WideVec cleared = direction;
            StrandContact last = contact;
            touched |= avoid_levels(strands, i, wvec_add(strands->root, node[-1].at), node->drift,
                                    &cleared, &last);
            direction = cleared;
            contact = last;
        }
#endif
        WideVec at = wvec_add_scaled(node[-1].at, direction, length);
        move = wvec_sub(at, node->at);
        furthest = wide_max(furthest, wvec_dot(move, move));
        node->step = wvec_sub(touched ? move_after_contact(&contact, move) : move, node->drift);
        node->direction = direction;
        node->at = at;
    }
    return furthest;
}

/* A strand that has blown up starts again from the style, so no NaN is ever stored. */
WIDE_INLINE void store_nodes(const Strands *strands, const StrandNode *nodes)
{
    Wide size = wide(0), limit = wide(MAX_SQUARED_STEP);
    for (int i = 1; i < strands->settings->points; i++)
        size = size + wvec_dot(nodes[i].step, nodes[i].step) +
               limit * wide_abs(wvec_dot(nodes[i].direction, nodes[i].direction) - 1.0f);
    for (int i = 1; i < strands->settings->points; i++) {
        Row *motion = strands->motion + (i - 1) * MOTION_ROWS;
        WideVec direction = wvec_flush_tiny(nodes[i].direction);
        wvec_store(motion + MOTION_DIRECTION, strands->lane,
                   wvec_if_less(size, limit, direction, styled_direction(strands, i)));
        WideVec step = wvec_flush_tiny(wvec_scale(nodes[i].step, wide(strands->settings->split)));
        wvec_store(motion + MOTION_STEP, strands->lane,
                   wvec_if_less(size, limit, step, wvec(0, 0, 0)));
    }
}

/* The lanes from `lane` on of one block, out of all the hair's. */
WIDE_INLINE Strands strands_of(SHARED const StrandSettings *settings, const Row *style, Row *motion,
                               int block, int lane)
{
    style += block * STYLE_BLOCK_ROWS(settings->points, settings->obstacle_count);
    return (Strands){settings, style, motion + block * MOTION_BLOCK_ROWS(settings->points), lane,
                     .root = wvec_load(style + ROOT_POSITION, lane)};
}

/* One tick. Returns what move_nodes did in its last substep. */
WIDE_INLINE Wide step_strands(const Strands *strands, SHARED const StrandSubstep *substeps,
                              SHARED const StrandObstacle *obstacles)
{
    SHARED const StrandSettings *settings = strands->settings;
    StrandNode nodes[HAIR_MAX_POINTS];
    NearbyColliders around;
    Wide furthest = wide(0);
    load_nodes(strands, nodes);
    for (int i = 0; i < settings->substep_count; i++) {
        find_nearby_colliders(strands, obstacles + i * settings->obstacle_count, &around);
        for (int repeat = 0; repeat < settings->repeats; repeat++) {
            gather_loads(strands, substeps + i, nodes);
            furthest = move_nodes(strands, &around, nodes);
        }
    }
    store_nodes(strands, nodes);
    return furthest;
}
