/* Converts the solved particles into local joint transforms for the pose. */
#include "physics/solver.h"

/* inverse(m) * v, by the adjugate. Zero if `m` is flat. */
WIDE_INLINE WideVec within(WideMatrix m, WideVec v)
{
    WideVec yz = wvec_cross(m.y, m.z), vx = wvec_cross(v, m.x);
    WideVec scaled = {wvec_dot(yz, v), -wvec_dot(m.z, vx), wvec_dot(m.y, vx)};
    Wide volume = wvec_dot(yz, m.x);
    return wvec_scale(scaled, wide_if_less(wide_abs(volume), wide(1e-30f), wide(0), 1.0f / volume));
}

WIDE_INLINE WideVec in_model_space(const Solver *solver, WideVec v)
{
    const WideMatrix *axes = &solver->axes;
    return (WideVec){wvec_dot(axes->x, v), wvec_dot(axes->y, v), wvec_dot(axes->z, v)};
}

/* A step may be told that more joints move than the particle was prepared for. */
WIDE_INLINE bool has_fixed_bone(const Solver *solver, const Particle *particle)
{
    return particle->has_fixed_bone && !solver->physics->moving[(unsigned)particle->joint / LANES];
}

/* Leaves each particle's model-space position in its sweep's `move`, the sum of the offsets to its
 * children in `direction`, and the same sum as animated, in the joint's own space, in `yield`. */
static void gather(const Solver *solver)
{
    const Body *body = solver->body;
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        const ParticleState *p = &solver->particles[i];
        BoneScratch *sweep = &solver->sweep[i];
        /* The tick may end between two substeps. */
        sweep->move = in_model_space(
            solver, wvec_lerp(p->at, p->previous, wide(-solver->substeps->left_over)));
        if (particle->carrier >= 0) {
            WideVec apart = wvec_sub(p->to, solver->particles[particle->carrier].to);
            sweep->move =
                wvec_add(solver->sweep[particle->carrier].move, in_model_space(solver, apart));
        }
        sweep->direction = wvec(0, 0, 0);
        if (!has_fixed_bone(solver, particle))
            sweep->yield = wvec(0, 0, 0);
        if (particle->parent < 0 || particle->kind == PARTICLE_POINT)
            continue;
        BoneScratch *parent = &solver->sweep[particle->above];
        parent->direction = wvec_add(parent->direction, wvec_sub(sweep->move, parent->move));
        if (has_fixed_bone(solver, &body->particles[particle->above]))
            continue;
        WideVec offset = wvec_of(particle->offset);
        if (particle->kind == PARTICLE_BONE)
            offset = solver_local(solver, particle->joint).position;
        parent->yield = wvec_add(parent->yield, offset);
    }
}

/* The shortest rotation that makes the joint face its children, which so adds no twist. */
WIDE_INLINE WideQuat aim(WideVec bone, WideVec wanted, WideQuat rotation, Wide weight,
                         bool is_blended)
{
    WideQuat turn = rotation_between(bone, wanted);
    if (is_blended) {
        turn = wquat_scale(wquat_normalize(turn), weight);
        turn.w = turn.w + (1.0f - weight);
    }
    return wquat_normalize(wquat_mul(turn, rotation));
}

WIDE_INLINE WideVec with_length(WideVec v, Wide length)
{
    return wvec_scale(wvec_normalize(v), length);
}

/* Where a joint that is moved into place goes. Looking ahead of the last substep and blending by
 * weight both cut corners, so each gives only the direction. */
WIDE_INLINE WideVec shifted(const Solver *solver, int index, WideMatrix parent, WideVec animated,
                            Wide weight)
{
    int above = solver->body->particles[index].parent;
    WideVec bone = with_length(
        wvec_sub(solver->sweep[index].move, solver->sweep[above].move),
        wvec_length(wvec_sub(solver->particles[index].at, solver->particles[above].at)));
    WideVec simulated = finite_or_zero(within(parent, bone));
    Wide length = wvec_length(animated) * (1.0f - weight) + wvec_length(simulated) * weight;
    return with_length(wvec_lerp(animated, simulated, weight), length);
}

WIDE_INLINE void put_position(const Solver *solver, const Particle *particle, WideVec position)
{
    wquat_put(solver->state + particle->position_at,
              (WideQuat){position.x, position.y, position.z, wide(0)});
}

WIDE_INLINE void write_bone(const Solver *solver, int index, Wide weight)
{
    const Particle *particle = &solver->body->particles[index];
    const BoneScratch *sweep = &solver->sweep[index];
    WideMatrix parent = parent_matrix(solver, particle->joint);
    WideTransform local = solver_local(solver, particle->joint);
    WideVec position = local.position, scale = local.scale;
    WideQuat rotation = local.rotation;
    if (particle->shifts)
        put_position(solver, particle,
                     wvec_if_less(wide(0), weight, shifted(solver, index, parent, position, weight),
                                  position));
    if (particle->child_count) {
        WideVec bone = has_fixed_bone(solver, particle)
                           ? wvec_of(particle->bone)
                           : wquat_rotate(rotation, wvec_mul(scale, sweep->yield));
        WideQuat aimed =
            aim(bone, within(parent, sweep->direction), rotation, weight, solver->body->is_blended);
        /* This also leaves out a result that is not a number. */
        Wide usable = wquat_dot(aimed, aimed) * weight;
        wquat_put(solver->state + particle->rotation_at,
                  wquat_if_less(wide(0), usable, aimed, rotation));
    }
}

static void update_matrix(const Solver *solver, int index)
{
    const Particle *particle = &solver->body->particles[index];
    repose_joint(solver, particle->joint, particle->position_at, particle->rotation_at);
}

/* A tip follows its joint, which has just rotated. A point's joint has no parent. */
static void write_point(const Solver *solver, int index, Wide weight)
{
    const Particle *particle = &solver->body->particles[index];
    WideVec position =
        wmatrix_point(unscaled(solver_matrix(solver, particle->frame)), wvec_of(particle->offset));
    if (particle->kind == PARTICLE_POINT) {
        position = wvec_if_less(wide(0), weight,
                                wvec_lerp(position, solver->sweep[index].move, weight), position);
        position = wvec_scale(position, wide(1 / solver->physics->scale));
    }
    put_position(solver, particle, finite_or_zero(position));
}

WIDE_INLINE void write_particle(const Solver *solver, int index, Wide valid)
{
    const Particle *particle = &solver->body->particles[index];
    Wide weight = valid;
    if (solver->body->is_blended)
        weight = weight * wide_clamp(solver_setting(solver, SETTING_WEIGHT, particle->along), 0, 1);
    /* A pinned point is where the pose has it now, and not where the last substep left it. */
    if (particle->kind != PARTICLE_BONE)
        write_point(solver, index, particle->pinned ? wide(0) : weight);
    else if (particle->child_count || particle->shifts)
        write_bone(solver, index, weight);
}

/* A matrix is brought up to date when a child first needs it. By then the processor has had the
 * other strands' joints to work on, and has not stood waiting for this one's rotation. */
void write_results(const Solver *solver, Wide valid)
{
    const Body *body = solver->body;
    gather(solver);
    for (int i = 0, updated = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        bool needs_parent =
            particle->kind == PARTICLE_TIP ||
            (particle->kind == PARTICLE_BONE && (particle->child_count || particle->shifts));
        for (int end = needs_parent && particle->above >= updated ? i : 0; updated < end;
             updated++) {
            if (body->particles[updated].kind == PARTICLE_BONE &&
                body->particles[updated].child_count)
                update_matrix(solver, updated);
        }
        write_particle(solver, i, valid);
    }
}
