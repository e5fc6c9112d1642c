/* One tick of one body: reading its settings and state, starting, sleeping, and storing it. */
#include "base/memory.h"
#include "physics/wake_hash.h"

/* Less than this is the rounding of a pose that does not move. */
static const float POSE_NOISE = 2e-6f, SIGNATURE_NOISE = 1e-5f;

/* Takes what was stored a tick ago to where the body feels it to be now. */
typedef struct {
    bool turns;
    WideQuat turn;
    WideVec shift;
} Carry;

WIDE_INLINE WideVec carry_direction(const Carry *carry, WideVec v)
{
    return carry->turns ? wquat_rotate(carry->turn, v) : v;
}

WIDE_INLINE WideVec carry_point(const Carry *carry, WideVec v)
{
    return wvec_add(carry_direction(carry, v), carry->shift);
}

WIDE_INLINE Wide *body_state(const Solver *solver)
{
    return solver->state + solver->body->offset;
}

WIDE_INLINE Wide *particle_state(const Solver *solver, int particle)
{
    return solver->state + solver->body->particles[particle].motion_at;
}

static void read_settings(Solver *solver)
{
    for (int i = 0; i < SETTING_COUNT; i++) {
        solver->at_root[i] = solver_value(solver, &solver->body->at_root[i]);
        solver->to_tip[i] = solver_value(solver, &solver->body->at_tip[i]) - solver->at_root[i];
    }
}

WIDE_INLINE WideQuat unfelt_rotation(WideQuat turn, Wide felt)
{
    turn = wquat_scale(turn, wide_flip(1.0f - felt, turn.w));
    turn.w = turn.w + felt + 1e-12f;
    return wquat_normalize(turn);
}

/* As carry_of for a joint, whose frame it stores. One that has none stored moves with the actor. */
static Carry carry_of_centre(const Solver *solver, Carry of_actor, Wide felt)
{
    Wide *state = solver->state + body_centre_offset(solver->body);
    WideMatrix frame = solver_frame(solver, solver->body->centre);
    const WideVec axes[] = {frame.x, frame.y, frame.z};
    WideVec origin = wvec_at(state), axis = wvec(0, 0, 0);
    Wide w = wide(1), known = wvec_dot(wvec_at(state + 3), wvec_at(state + 3));
    wvec_put(state, finite_or_zero(frame.origin));
    for (int i = 0; i < 3; i++) {
        WideVec was = wvec_at(state + 3 + 3 * i);
        axis = wvec_add(axis, wvec_cross(was, axes[i]));
        w = w + wvec_dot(was, axes[i]);
        wvec_put(state + 3 + 3 * i, finite_or_zero(axes[i]));
    }
    WideQuat turn =
        unfelt_rotation(wquat_normalize((WideQuat){axis.x, axis.y, axis.z, w + 1e-12f}), felt);
    WideVec shift = wvec_sub(wvec_lerp(frame.origin, wvec_add(origin, solver->shift), felt),
                             wquat_rotate(turn, origin));
    return (Carry){true, wquat_if_less(known, wide(0.5f), of_actor.turn, turn),
                   wvec_if_less(known, wide(0.5f), of_actor.shift, shift)};
}

/* The part of the actor's move that is not felt simply takes the body along. */
static Carry carry_of(const Solver *solver)
{
    const Value *inertia = &solver->body->at_root[SETTING_INERTIA];
    Wide felt = wide_clamp(solver->at_root[SETTING_INERTIA], 0, 1);
    Carry carry = {inertia->cell >= 0 || inertia->constant < 1, unfelt_rotation(solver->turn, felt),
                   wvec_scale(solver->shift, felt)};
    return solver->body->centre < 0 ? carry : carry_of_centre(solver, carry, felt);
}

/* Where something in `frame` comes from in this tick. `started` is 0 where it simply appears. */
WIDE_INLINE WideVec comes_from(const Solver *solver, int frame, Wide started, WideVec carried,
                               WideVec after)
{
    float needed = frame == FRAME_WORLD ? SWEEPS_ALL : SWEEPS_ATTACHED;
    return wvec_if_less(solver->sweeps * started, wide(needed), after, carried);
}

static void load_surroundings(Solver *solver, const Carry *carry, Wide started)
{
    const Body *body = solver->body;
    for (int index = 0; index < body->collider_count; index++) {
        ColliderState *obstacle = &solver->obstacles[body->colliders[index]];
        for (int i = 0; i < obstacle->vectors; i++) {
            WideVec stored = obstacle->stored.v[i];
            obstacle->before.v[i] =
                comes_from(solver, obstacle->collider->at.frame, started,
                           i ? carry_direction(carry, stored) : carry_point(carry, stored),
                           obstacle->after.v[i]);
        }
    }
    Wide *pin = body_state(solver) + BODY_PIN;
    solver->pin_after =
        body->has_pin && !body->pins_in_place ? solver_anchor(solver, &body->pin) : wvec(0, 0, 0);
    solver->pin_before = comes_from(solver, body->pin.frame, started,
                                    carry_point(carry, wvec_at(pin)), solver->pin_after);
    wvec_put(pin, finite_or_zero(solver->pin_after));
}

/* exp(-damping * seconds), in a form that only falls as damping grows. */
WIDE_INLINE Wide velocity_kept(Wide damping, float seconds)
{
    Wide x = wide_clamp(damping * seconds, 0, 16) * 0.25f;
    Wide quarter = 1.0f / (1.0f + x * (1.0f + x * (0.5f + x * (1.0f / 6))));
    return (quarter * quarter) * (quarter * quarter);
}

WIDE_INLINE WideVec animated_position(const Solver *solver, const Particle *particle)
{
    if (particle->kind == PARTICLE_BONE)
        return wmatrix_direction(solver->axes, solver_matrix(solver, particle->frame).origin);
    WideMatrix frame = unscaled(solver_matrix(solver, particle->frame));
    return wmatrix_direction(solver->axes, wmatrix_point(frame, wvec_of(particle->offset)));
}

/* Returns the square of the furthest that an animated position has moved. */
static Wide load_particles(const Solver *solver, const Carry *carry, Wide started)
{
    const Wide half = wide(0.5f);
    bool some_start = wide_any_less(started, half);
    Wide moved = wide(0);
    for (int i = 0; i < solver->body->particle_count; i++) {
        const Particle *particle = &solver->body->particles[i];
        const Wide *state = particle_state(solver, i);
        ParticleState *p = &solver->particles[i];
        p->to = animated_position(solver, particle);
        p->at = carry_point(carry, wvec_at(state + PARTICLE_POSITION));
        p->previous = carry_point(carry, wvec_at(state + PARTICLE_PREVIOUS));
        p->from = carry_point(carry, wvec_at(state + PARTICLE_ANIMATED));
        p->slip = wvec_at(state + PARTICLE_SLIP);
        if (some_start) {
            p->slip = wvec_if_less(started, half, wvec(0, 0, 0), p->slip);
            p->at = wvec_if_less(started, half, p->to, p->at);
            p->previous = wvec_if_less(started, half, p->to, p->previous);
            p->from = wvec_if_less(started, half, p->to, p->from);
        }
        WideVec step = wvec_sub(p->to, p->from);
        moved = wide_max(moved, wvec_dot(step, step));
    }
    return moved;
}

static void prepare_materials(const Solver *solver)
{
    for (int i = 0; i < solver->body->sample_count; i++) {
        float along = solver->body->samples[i], seconds = solver->substeps->seconds;
        Wide inv_mass = 1.0f / wide_clamp(solver_setting(solver, SETTING_MASS, along), 1e-3f, 1e3f);
        solver->materials[i] =
            (Material){wide_max(solver_setting(solver, SETTING_RADIUS, along), wide(0)),
                       velocity_kept(solver_setting(solver, SETTING_DAMPING, along), seconds),
                       solver_setting(solver, SETTING_GRAVITY, along),
                       inv_mass,
                       1.0f / wide_max(inv_mass, wide(MIN_INV_MASS)),
                       spring_at(solver, along)};
    }
}

static void prepare_particles(const Solver *solver)
{
    for (int i = 0; i < solver->body->particle_count; i++) {
        const Particle *particle = &solver->body->particles[i];
        ParticleState *p = &solver->particles[i];
        const ParticleState *parent =
            particle->parent < 0 ? p : &solver->particles[particle->parent];
        p->length = wvec_length(wvec_sub(p->to, parent->to));
        p->reach = particle->parent < 0 ? wide(0) : parent->reach + p->length;
        p->inv_mass = particle->pinned ? wide(0) : material_of(solver, i)->inv_mass;
    }
}

static void prepare_links(const Solver *solver)
{
    const Body *body = solver->body;
    for (int i = 0; i < body->link_count; i++) {
        const DistanceConstraint *link = &body->links[i];
        const ParticleState *a = &solver->particles[link->a], *b = &solver->particles[link->b];
        Wide length = solver_value(solver, &link->length);
        Wide stiffness = link->setting < 0 ? solver_value(solver, &link->stiffness)
                                           : solver_setting(solver, (BodySetting)link->setting,
                                                            body->particles[link->b].along);
        /* Alone, the link removes the square of its stiffness from its error in each substep. */
        Wide share = wide_clamp(stiffness, 1e-6f, 1);
        solver->links[i].for_a = solver_inv_mass(solver, link->a, link->b);
        solver->links[i].for_b = solver_inv_mass(solver, link->b, link->a);
        Wide inv_mass = solver->links[i].for_a + solver->links[i].for_b;
        solver->links[i].compliance = inv_mass * (1.0f / (share * share) - 1.0f) + 1e-9f;
        solver->links[i].length =
            wide_if_less(wide(0), length, length, wvec_length(wvec_sub(a->to, b->to)));
    }
}

WIDE_INLINE void store_motion(const Solver *solver, int particle)
{
    Wide *state = particle_state(solver, particle);
    wvec_put(state + PARTICLE_POSITION, wvec_flush_tiny(solver->particles[particle].at));
    wvec_put(state + PARTICLE_PREVIOUS, wvec_flush_tiny(solver->particles[particle].previous));
    wvec_put(state + PARTICLE_SLIP, solver->particles[particle].slip);
}

/* Runs substeps in the lanes where `chosen` is 1. Settling holds the tick's final pose. */
static void run_lanes(Solver *solver, Wide chosen, int count, bool settling)
{
    const Substeps *substeps = solver->substeps;
    const Wide half = wide(0.5f);
    if (!count || !wide_any_less(half, chosen))
        return;
    bool some_wait = wide_any_less(chosen, half);
    for (int i = 0; some_wait && i < solver->body->particle_count; i++)
        store_motion(solver, i);
    for (int i = 0; i < count; i++) {
        float part = settling ? 1 : MIN(substeps->first + substeps->spacing * (float)i, 1);
        run_substep(solver, part, settling ? 0 : substeps->spacing,
                    substeps->air ? &substeps->air[settling ? 0 : i] : NULL);
    }
    for (int i = 0; some_wait && i < solver->body->particle_count; i++) {
        const Wide *state = particle_state(solver, i);
        ParticleState *p = &solver->particles[i];
        p->at = wvec_if_less(chosen, half, wvec_at(state + PARTICLE_POSITION), p->at);
        p->previous = wvec_if_less(chosen, half, wvec_at(state + PARTICLE_PREVIOUS), p->previous);
        p->slip = wvec_if_less(chosen, half, wvec_at(state + PARTICLE_SLIP), p->slip);
    }
}

static void simulate(Solver *solver, Wide started, Wide awake)
{
    const Body *body = solver->body;
    if (!wide_any_less(wide(0.5f), awake))
        return;
    prepare_particles(solver);
    prepare_links(solver);
    prepare_shape(solver);
    if (body->has_limits)
        prepare_limits(solver);
    run_lanes(solver, 1.0f - started, (int)(body->settle / solver->substeps->seconds + 0.5), true);
    run_lanes(solver, started * awake, solver->substeps->count, false);
}

/* Stores the particles. Returns 1 where they are finite; elsewhere the body starts again. */
static Wide store_particles(const Solver *solver, Wide awake, Wide *fastest)
{
    Wide size = wide(0), most = *fastest;
    for (int i = 0; i < solver->body->particle_count; i++) {
        const ParticleState *p = &solver->particles[i];
        WideVec step = wvec_sub(p->at, p->previous);
        most = wide_max(most, wvec_dot(step, step));
        size = size + (wvec_dot(step, step) + wvec_dot(p->to, p->to));
        /* A sleeping body keeps the pose that it fell asleep in, so that a slow drift adds up. */
        wvec_put(particle_state(solver, i) + PARTICLE_ANIMATED,
                 wvec_if_less(awake, wide(0.5f), p->from, p->to));
        store_motion(solver, i);
    }
    *fastest = most;
    Wide valid = wide_if_less(size, wide(MAX_FINITE_SQUARE), wide(1), wide(0));
    if (!wide_any_less(valid, wide(0.5f)))
        return valid;
    for (int i = 0; i < solver->body->particle_count; i++) {
        Wide *motion = particle_state(solver, i);
        for (int j = 0; j < PARTICLE_FLOATS; j++)
            motion[j] = wide_if_less(valid, wide(0.5f), wide(0), motion[j]);
    }
    return valid;
}

/* The squares of the most that a particle's animated position has moved in this tick, and that a
 * particle itself did in the last substep. */
typedef struct {
    Wide moved, fastest, valid;
} IslandMotion;

static IslandMotion solve_islands(Solver *solver, const Carry *carry, Wide started, Wide awake)
{
    const Body *body = solver->body;
    IslandMotion outcome = {wide(0), wide(0), wide(1)};
    for (solver->body = body->islands; solver->body < body->islands + body->island_count;
         solver->body++) {
        outcome.moved = wide_max(outcome.moved, load_particles(solver, carry, started));
        simulate(solver, started, awake);
        Wide valid = store_particles(solver, awake, &outcome.fastest);
        write_results(solver, valid);
        outcome.valid = outcome.valid * valid;
    }
    solver->body = body;
    return outcome;
}

WIDE_INLINE Wide unless_moved(Wide still, Wide moved)
{
    return wide_if_less(moved, wide(POSE_NOISE * POSE_NOISE), still, wide(0));
}

/* 0 where the body has been still for long enough, and its pose has not moved now. */
static Wide is_awake(const Solver *solver, const Carry *carry, Wide started, Wide still)
{
    Wide awake = wide_if_less(still, wide(SLEEP_SECONDS), wide(1), wide(0));
    if (!wide_any_less(awake, wide(0.5f)))
        return awake;
    still = unless_moved(still, load_particles(solver, carry, started));
    return wide_if_less(still, wide(SLEEP_SECONDS), wide(1), wide(0));
}

void solve_body(Solver *solver)
{
    Wide *state = body_state(solver), started = state[BODY_STARTED];
    read_settings(solver);
    prepare_materials(solver);
    Carry carry = carry_of(solver);
    load_surroundings(solver, &carry, started);

    Wide wake_hash = wake_hash_of(solver), remembered = state[BODY_WAKE_HASH];
    Wide still = wide_if_less(wide_abs(wake_hash - remembered), wide(SIGNATURE_NOISE),
                              state[BODY_STILL] * started, wide(0));
    Wide awake = is_awake(solver, &carry, started, still);
    IslandMotion outcome = solve_islands(solver, &carry, started, awake);

    float seconds = solver->substeps->seconds,
          creep = solver->body->sleeps ? STILL_SPEED * seconds : 0;
    still = wide_min(unless_moved(still, outcome.moved) + seconds * (float)solver->substeps->count,
                     wide(SLEEP_SECONDS));
    state[BODY_STILL] =
        wide_if_less(outcome.fastest, wide(creep * creep), still * outcome.valid, wide(0));
    state[BODY_WAKE_HASH] = wide_if_less(awake, wide(0.5f), remembered, wake_hash);
    state[BODY_STARTED] = outcome.valid;
    state[BODY_FAILED] = 1.0f - outcome.valid;
}
