/* Cone and hinge limits. Both are measured from a bone's animated direction, rotated as the bone
 * above it has been. */
#include "math/exact.h"
#include "physics/solver.h"

void prepare_limits(const Solver *solver)
{
    const Body *body = solver->body;
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        if (particle->parent < 0)
            continue;
        ConeLimit *limit = &solver->limits[i];
        Wide half = wide_clamp(solver_setting(solver, SETTING_CONE, particle->along), 0, 180) *
                    (float)(PI / 360);
        Wide x = half * half;
        Wide sine =
            half * (1.0f - x * (1.0f / 6) *
                               (1.0f - x * (1.0f / 20) *
                                           (1.0f - x * (1.0f / 42) * (1.0f - x * (1.0f / 72)))));
        Wide cosine = 1.0f - x * 0.5f *
                                 (1.0f - x * (1.0f / 12) *
                                             (1.0f - x * (1.0f / 30) * (1.0f - x * (1.0f / 56))));
        limit->cosine = cosine * cosine - sine * sine;
        limit->sine = 2.0f * sine * cosine;
        if (body->has_hinge)
            limit->axis = wvec_normalize(
                wmatrix_direction(solver_frame(solver, body->particles[particle->parent].frame),
                                  wvec_of(body->hinge)));
    }
}

WideVec limit_bone(const Solver *solver, int particle, WideVec direction)
{
    const Body *body = solver->body;
    int above = body->particles[particle].parent, higher = body->particles[above].parent;
    const ParticleState *parent = &solver->particles[above];
    const ConeLimit *limit = &solver->limits[particle];
    WideQuat turn = {wide(0), wide(0), wide(0), wide(1)};
    if (higher >= 0)
        turn = wquat_normalize(
            rotation_between(wvec_sub(animated_now(solver, parent),
                                      animated_now(solver, &solver->particles[higher])),
                             wvec_sub(parent->at, solver->particles[higher].at)));
    WideVec rest = wquat_rotate(
        turn, wvec_normalize(wvec_sub(animated_now(solver, &solver->particles[particle]),
                                      animated_now(solver, parent))));
    if (body->has_hinge) {
        /* About a hinge, the part of the bone that lies along the axis cannot change. */
        WideVec axis = wquat_rotate(turn, limit->axis), flat = wvec_without(rest, axis);
        WideVec swung =
            wvec_normalize(wvec_add_scaled(wvec_without(direction, axis), flat, wide(1e-6f)));
        direction = wvec_add_scaled(wvec_sub(rest, flat), swung, wvec_length(flat));
    }
    WideVec edge = wvec_add_scaled(wvec_scale(rest, limit->cosine),
                                   wvec_normalize(wvec_without(direction, rest)), limit->sine);
    return wvec_if_less(wvec_dot(direction, rest), limit->cosine, wvec_normalize(edge), direction);
}

/* Rotates a bone by `turn`, a small rotation vector, against the bone above it, which takes the
 * reaction. Without one, a limit that is carried round by that bone would drive the chain. */
WIDE_INLINE void bend(ParticleState *higher, ParticleState *parent, ParticleState *p, WideVec turn)
{
    WideVec upper = wvec_sub(parent->at, higher->at), lower = wvec_sub(p->at, parent->at);
    const Wide tiny = wide(1e-18f);
    upper = wvec_scale(wvec_cross(turn, upper), 1.0f / wide_max(wvec_dot(upper, upper), tiny));
    lower = wvec_scale(wvec_cross(turn, lower), 1.0f / wide_max(wvec_dot(lower, lower), tiny));
    WideVec both = wvec_add(upper, lower);
    Wide give = higher->inv_mass * wvec_dot(upper, upper) +
                parent->inv_mass * wvec_dot(both, both) + p->inv_mass * wvec_dot(lower, lower);
    Wide impulse = wvec_dot(turn, turn) / wide_max(give, tiny);
    higher->at = wvec_add_scaled(higher->at, upper, impulse * higher->inv_mass);
    parent->at = wvec_add_scaled(parent->at, both, -impulse * parent->inv_mass);
    p->at = wvec_add_scaled(p->at, lower, impulse * p->inv_mass);
}

void keep_limits(const Solver *solver)
{
    const Body *body = solver->body;
    for (int i = 0; i < body->particle_count; i++) {
        int above = body->particles[i].parent;
        if (above < 0)
            continue;
        int higher = body->particles[above].parent;
        ParticleState *p = &solver->particles[i], *parent = &solver->particles[above];
        WideVec bone = wvec_sub(p->at, parent->at), direction = wvec_normalize(bone);
        WideVec allowed = limit_bone(solver, i, direction);
        if (body->two_way && higher >= 0)
            bend(&solver->particles[higher], parent, p, wvec_cross(direction, allowed));
        else
            p->at = wvec_add_scaled(parent->at, allowed, wvec_length(bone));
    }
}
