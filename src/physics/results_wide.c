/* From particles back to the pose. */
#include "physics/solver.h"

/* inverse(m) * v, by the adjugate. Zero if `m` is flat. */
WIDE_INLINE WideVec within(WideMatrix m, WideVec v)
{
    WideVec yz = wvec_cross(m.y, m.z);
    WideVec scaled = {wvec_dot(yz, v), wvec_dot(wvec_cross(m.z, m.x), v),
                      wvec_dot(wvec_cross(m.x, m.y), v)};
    Wide volume = wvec_dot(yz, m.x);
    return wvec_scale(scaled, wide_if_less(wide_abs(volume), wide(1e-30f), wide(0), 1.0f / volume));
}

/* Leaves each particle's model-space position in its sweep's `move`, the sum of the ways to its
 * children in `direction`, and the same sum as animated, in the joint's own space, in `yield`. */
static void gather(const Solver *solver)
{
    const Body *body = solver->body;
    WideQuat to_model = solver->facing;
    to_model.w = -to_model.w;
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        const Moving *p = &solver->particles[i];
        Sweep *sweep = &solver->sweep[i];
        /* The tick may end between two substeps. */
        sweep->move = wquat_rotate(
            to_model, wvec_lerp(p->at, p->previous, wide(-solver->substeps->left_over)));
        if (particle->carrier >= 0) {
            WideVec apart = wvec_sub(p->to, solver->particles[particle->carrier].to);
            sweep->move =
                wvec_add(solver->sweep[particle->carrier].move, wquat_rotate(to_model, apart));
        }
        sweep->direction = sweep->yield = wvec(0, 0, 0);
        if (particle->parent < 0 || particle->kind == PARTICLE_POINT)
            continue;
        Sweep *parent = &solver->sweep[particle->above];
        WideVec offset = wvec_of(particle->offset);
        if (particle->kind == PARTICLE_BONE)
            offset = wvec_load(solver->poses.local + particle->joint * GROUP_ROWS + ROW_POSITION,
                               solver->lane);
        parent->direction = wvec_add(parent->direction, wvec_sub(sweep->move, parent->move));
        parent->yield = wvec_add(parent->yield, offset);
    }
}

/* The least turn that makes the joint face its children, which so adds no twist. */
WIDE_INLINE WideQuat aim(const Sweep *sweep, WideMatrix parent, WideQuat rotation, WideVec scale,
                         Wide weight)
{
    WideVec bone = wvec_normalize(wquat_rotate(rotation, wvec_mul(scale, sweep->yield)));
    WideQuat turn =
        wquat_normalize(turn_between(bone, wvec_normalize(within(parent, sweep->direction))));
    turn = wquat_scale(turn, weight);
    turn.w = turn.w + (1.0f - weight);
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

static void write_bone(const Solver *solver, int index, Wide weight, Row *out)
{
    int lane = solver->lane;
    const Particle *particle = &solver->body->particles[index];
    const Sweep *sweep = &solver->sweep[index];
    const Row *local = solver->poses.local + particle->joint * GROUP_ROWS;
    WideMatrix parent = solver_matrix(solver, solver->physics->skeleton->parents[particle->joint]);
    if (solver->physics->skeleton->parents[particle->joint] < 0) {
        Wide scale = wide(solver->physics->scale);
        parent = (WideMatrix){wvec_scale(parent.x, scale), wvec_scale(parent.y, scale),
                              wvec_scale(parent.z, scale), parent.origin};
    }
    WideVec position = wvec_load(local + ROW_POSITION, lane),
            scale = wvec_load(local + ROW_SCALE, lane);
    WideQuat rotation = wquat_load(local + ROW_ROTATION, lane);
    if (particle->shifts)
        position = wvec_if_less(wide(0), weight, shifted(solver, index, parent, position, weight),
                                position);
    if (particle->child_count) {
        WideQuat aimed = aim(sweep, parent, rotation, scale, weight);
        /* This also leaves out a result that is not a number. */
        Wide usable = wquat_dot(aimed, aimed) * weight;
        rotation = (WideQuat){wide_if_less(wide(0), usable, aimed.x, rotation.x),
                              wide_if_less(wide(0), usable, aimed.y, rotation.y),
                              wide_if_less(wide(0), usable, aimed.z, rotation.z),
                              wide_if_less(wide(0), usable, aimed.w, rotation.w)};
        wmatrix_store_child(solver->poses.model + particle->joint * MATRIX_ROWS, lane, parent,
                            position, rotation, scale);
    }
    wvec_store(out + PARTICLE_LOCAL_POSITION, lane, position);
    wquat_store(out + PARTICLE_LOCAL_ROTATION, lane, rotation);
}

/* A tip follows its joint, which has just turned. A point's joint has no parent. */
static void write_point(const Solver *solver, int index, Wide weight, Row *out)
{
    const Particle *particle = &solver->body->particles[index];
    WideVec position =
        wmatrix_point(unscaled(solver_matrix(solver, particle->frame)), wvec_of(particle->offset));
    if (particle->kind == PARTICLE_POINT) {
        position = wvec_if_less(wide(0), weight,
                                wvec_lerp(position, solver->sweep[index].move, weight), position);
        position = wvec_scale(position, wide(1 / solver->physics->scale));
    }
    wvec_store(out + PARTICLE_LOCAL_POSITION, solver->lane, finite_or_zero(position));
}

void write_results(const Solver *solver, Wide sound)
{
    const Body *body = solver->body;
    gather(solver);
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        /* A pinned point is where the pose has it now, and not where the last substep left it. */
        Wide weight =
            particle->kind == PARTICLE_POINT && particle->pinned
                ? wide(0)
                : wide_clamp(solver_setting(solver, SETTING_WEIGHT, particle->along), 0, 1) * sound;
        (particle->kind == PARTICLE_BONE ? write_bone : write_point)(
            solver, i, weight, solver->state + particle_offset(body, i));
    }
}
