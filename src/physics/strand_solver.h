/* Damped Verlet for strands, with their springs and lengths solved together. Also compiled by
 * OpenCL devices.
 *
 * A segment can only turn, so the unknown is the move of its end across it. Going from tip to root
 * gives, for each point, the load and the 3 x 3 inertia of all that hangs there; going back gives
 * the moves. One such pass is implicit in the springs and in the tension, so it is stable at any
 * stiffness, and the lengths are exact because only directions are kept. */
#pragma once
#include "physics/strand_contact.h"

/* A square of metres in a substep, beyond which a strand has blown up. */
#define WILDEST_STEP 1e8f

typedef struct {
    Wide xx, xy, xz, yy, yz, zz;
} Inertia;

/* One of the two ways in which a segment can turn. Its end goes along `way` by `load`, less the dot
 * product of `drag` and the move of its start. */
typedef struct {
    WideVec way, drag;
    Wide load;
} Freedom;

/* A point, and the segment up to it. Positions are relative to the root. */
typedef struct {
    WideVec direction, step, at, styled;
    Wide spring, hinge; /* toward the style, and toward its angle with the segment before */
    Wide kept, gravity, wind;
    WideVec drift;
    Freedom freedoms[2];
} Bead;

/* What hangs from a point, and the torque and stiffness of the hinge there. */
typedef struct {
    Inertia inertia;
    WideVec load, torque;
    Wide hinge;
} Hanging;

WIDE_INLINE WideVec inertia_times(const Inertia *m, WideVec v)
{
    return (WideVec){m->xx * v.x + m->xy * v.y + m->xz * v.z,
                     m->xy * v.x + m->yy * v.y + m->yz * v.z,
                     m->xz * v.x + m->yz * v.y + m->zz * v.z};
}

/* Lets the segment turn along `way`, where `drag` is the inertia times that. What turning absorbs
 * is not handed on. */
WIDE_INLINE Freedom release(Hanging *hanging, WideVec way, WideVec drag, Wide load, Wide give)
{
    Inertia *m = &hanging->inertia;
    WideVec given = wvec_scale(drag, give);
    *m = (Inertia){m->xx - given.x * drag.x, m->xy - given.x * drag.y, m->xz - given.x * drag.z,
                   m->yy - given.y * drag.y, m->yz - given.y * drag.z, m->zz - given.z * drag.z};
    hanging->load = wvec_add_scaled(hanging->load, given, -load);
    return (Freedom){wvec_scale(way, give), drag, load};
}

/* Two unit vectors whose cross product is the unit vector `n`. */
WIDE_INLINE void across(WideVec n, WideVec *u, WideVec *v)
{
    Wide pole = wide_flip(wide(1), n.z), scale = -1.0f / (pole + n.z), mixed = n.x * n.y * scale;
    *u = (WideVec){1.0f + pole * n.x * n.x * scale, pole * mixed, -pole * n.x};
    *v = (WideVec){mixed, pole + n.y * n.y * scale, -n.y};
}

/* `v`, after the least turn from one unit vector to another. It fades out near a half turn. */
WIDE_INLINE WideVec turned_like(WideVec from, WideVec to, WideVec v)
{
    WideVec axis = wvec_cross(from, to);
    Wide cosine = wvec_dot(from, to);
    return wvec_add_scaled(wvec_add_scaled(wvec_cross(axis, v), v, cosine), axis,
                           wvec_dot(axis, v) / wide_max(1.0f + cosine, wide(0.1f)));
}

WIDE_INLINE void load_beads(const Strands *strands, Bead *beads)
{
    SHARED const StrandSettings *settings = strands->settings;
    Wide part = wide(1 / settings->split);
    beads[0].at = beads[0].styled = wvec(0, 0, 0);
    for (int i = 1; i < settings->points; i++) {
        Bead *bead = beads + i;
        const Row *motion = strands->motion + (i - 1) * MOTION_ROWS;
        Wide along = point_style(strands, i, STYLE_ALONG);
        Wide length = point_style(strands, i, STYLE_LENGTH);
        Wide leverage = point_style(strands, i, STYLE_LEVERAGE);
        Wide swing = ramp_at(settings->swing, along) * ramp_at(settings->fade, along);
        bead->direction = wvec_load(motion + MOTION_DIRECTION, strands->lane);
        bead->step = wvec_scale(wvec_load(motion + MOTION_STEP, strands->lane), part);
        bead->at = wvec_add_scaled(bead[-1].at, bead->direction, length);
        bead->styled = wvec_add_scaled(bead[-1].styled, styled_direction(strands, i), length);
        bead->spring = swing * swing * leverage;
        bead->hinge = ramp_at(settings->bending, along) * leverage * length * length;
        bead->kept = ramp_at(settings->kept, along);
        bead->gravity = ramp_at(settings->gravity, along);
        bead->wind = ramp_at(settings->wind, along);
    }
}

/* Adds a point to what hangs from it: its mass, and where Verlet would take it alone. */
WIDE_INLINE void hang_point(const Strands *strands, int point, Bead *bead, const WideMatrix *drift,
                            WideVec fall, WideVec current, Hanging *hanging)
{
    bead->drift = wmatrix_point(*drift, bead->at);
    WideVec step = wvec_add(bead->step, wmatrix_direction(*drift, bead->step));
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes `points` to change meanwhile */
    step = wvec_add_scaled(wvec_lerp(current, step, bead->kept), fall, bead->gravity);
    Wide mass = point_style(strands, point, STYLE_MASS), own = wide_min(mass, wide(1));
    hanging->load = wvec_add_scaled(hanging->load, wvec_add(step, bead->drift), own);
    hanging->load = wvec_add_scaled(hanging->load, wvec_sub(bead->styled, bead->at), mass - own);
    hanging->inertia.xx = hanging->inertia.xx + mass;
    hanging->inertia.yy = hanging->inertia.yy + mass;
    hanging->inertia.zz = hanging->inertia.zz + mass;
}

/* Takes `hanging` from the end of a segment to its start. */
WIDE_INLINE void hang_segment(const Strands *strands, int point, Bead *bead, Hanging *hanging)
{
    WideVec styled = styled_direction(strands, point), bent = styled, u, v;
    if (point > 1)
        bent = turned_like(styled_direction(strands, point - 1), bead[-1].direction, styled);
    across(bead->direction, &u, &v);
    Wide per_length = point_style(strands, point, STYLE_PER_LENGTH);
    WideVec torque = wvec_scale(wvec_cross(bead->direction, bent), bead->hinge);
    WideVec net = wvec_scale(wvec_sub(torque, hanging->torque), per_length);
    WideVec force = wvec_add_scaled(hanging->load, styled,
                                    bead->spring * point_style(strands, point, STYLE_LENGTH));
    Wide tension = wide_abs(wvec_dot(hanging->load, bead->direction));
    Wide stiffness =
        bead->spring + (tension + (bead->hinge + hanging->hinge) * per_length) * per_length + 1e-6f;
    Wide turns = wide_if_less(wide(0), per_length, wide(1), wide(0));
    hanging->torque = torque;
    hanging->hinge = bead->hinge;

    WideVec drag_u = inertia_times(&hanging->inertia, u),
            drag_v = inertia_times(&hanging->inertia, v);
    Wide load_u = wvec_dot(force, u) + wvec_dot(net, v),
         load_v = wvec_dot(force, v) - wvec_dot(net, u);
    Wide give_u = turns / (wvec_dot(drag_u, u) + stiffness), both = wvec_dot(drag_u, v);
    Wide coupling = -both * give_u;
    Wide give_v = turns / (wvec_dot(drag_v, v) + stiffness + both * coupling);
    bead->freedoms[0] = release(hanging, u, drag_u, load_u, give_u);
    bead->freedoms[1] =
        release(hanging, wvec_add_scaled(v, u, coupling), wvec_add_scaled(drag_v, drag_u, coupling),
                load_v + load_u * coupling, give_v);
}

WIDE_INLINE void gather_loads(const Strands *strands, SHARED const StrandSubstep *substep,
                              Bead *beads)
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
    Hanging hanging = {{zero, zero, zero, zero, zero, zero}, wvec(0, 0, 0), wvec(0, 0, 0), zero};
    for (int i = strands->settings->points - 1; i > 0; i--) {
        hang_point(strands, i, beads + i, &drift, fall, wvec_add_scaled(flow, wind, beads[i].wind),
                   &hanging);
        hang_segment(strands, i, beads + i, &hanging);
    }
}

WIDE_INLINE WideVec with_freedom(WideVec segment, const Freedom *freedom, WideVec start_move)
{
    return wvec_add_scaled(segment, freedom->way,
                           freedom->load - wvec_dot(freedom->drag, start_move));
}

/* Returns the square of the furthest that a point moved, relative to the joint. */
WIDE_INLINE Wide move_beads(const Strands *strands, const Surroundings *around, Bead *beads)
{
    WideVec move = wvec(0, 0, 0);
    Wide furthest = wide(0);
    for (int i = 1; i < strands->settings->points; i++) {
        Bead *bead = beads + i;
        Wide length = point_style(strands, i, STYLE_LENGTH);
        WideVec segment = with_freedom(wvec_scale(bead->direction, length), bead->freedoms, move);
        WideVec direction =
            wvec_if_less(wide(0), point_style(strands, i, STYLE_PER_LENGTH),
                         wvec_normalize(with_freedom(segment, bead->freedoms + 1, move)),
                         styled_direction(strands, i));
        Touch touch;
        bool touched =
            avoid_all(strands, around, i, wvec_add(strands->root, bead[-1].at), &direction, &touch);
        WideVec at = wvec_add_scaled(bead[-1].at, direction, length);
        move = wvec_sub(at, bead->at);
        furthest = wide_max(furthest, wvec_dot(move, move));
        bead->step = wvec_sub(touched ? after_touch(&touch, move) : move, bead->drift);
        bead->direction = direction;
        bead->at = at;
    }
    return furthest;
}

/* A strand that has blown up starts again from the style, so no NaN is ever stored. */
WIDE_INLINE void store_beads(const Strands *strands, const Bead *beads)
{
    Wide size = wide(0), wildest = wide(WILDEST_STEP);
    for (int i = 1; i < strands->settings->points; i++)
        size = size + wvec_dot(beads[i].step, beads[i].step) +
               wildest * wide_abs(wvec_dot(beads[i].direction, beads[i].direction) - 1.0f);
    for (int i = 1; i < strands->settings->points; i++) {
        Row *motion = strands->motion + (i - 1) * MOTION_ROWS;
        wvec_store(motion + MOTION_DIRECTION, strands->lane,
                   wvec_if_less(size, wildest, beads[i].direction, styled_direction(strands, i)));
        WideVec step = wvec_scale(beads[i].step, wide(strands->settings->split));
        wvec_store(motion + MOTION_STEP, strands->lane,
                   wvec_if_less(size, wildest, step, wvec(0, 0, 0)));
    }
}

/* The lanes from `lane` on of one block, out of all the hair's. */
WIDE_INLINE Strands strands_of(SHARED const StrandSettings *settings, const Row *style, Row *motion,
                               int block, int lane)
{
    style += block * STYLE_BLOCK_ROWS(settings->points, settings->obstacle_count);
    return (Strands){settings, style, motion + block * MOTION_BLOCK_ROWS(settings->points), lane,
                     wvec_load(style + ROOT_POSITION, lane)};
}

/* One tick. Returns what move_beads did in its last substep. */
WIDE_INLINE Wide step_strands(const Strands *strands, SHARED const StrandSubstep *substeps,
                              SHARED const StrandObstacle *obstacles)
{
    SHARED const StrandSettings *settings = strands->settings;
    Bead beads[HAIR_MAX_POINTS];
    Surroundings around;
    Wide furthest = wide(0);
    load_beads(strands, beads);
    for (int i = 0; i < settings->substep_count; i++) {
        look_around(strands, obstacles + i * settings->obstacle_count, &around);
        for (int repeat = 0; repeat < settings->repeats; repeat++) {
            gather_loads(strands, substeps + i, beads);
            furthest = move_beads(strands, &around, beads);
        }
    }
    store_beads(strands, beads);
    return furthest;
}
