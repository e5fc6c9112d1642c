/* The chain solver, with an actor in each lane. */
#include "physics/physics.h"

#include "base/memory.h"
#include "math/exact.h"
#include "math/wide_geometry.h"

/* Contacts and lengths are solved in turn, ending with length so that nothing stretches a bone. */
enum { RELAXATIONS = 2 };

/* What a particle needs for this tick. */
typedef struct {
    WideVec animated, fall;
    Wide length, pull, kept, radius;
} Particle;

typedef struct {
    WideVec before, after, centre;
    Wide radius;
} Sphere;

typedef struct {
    const Physics *physics;
    const PhysicsActor *const *actors; /* one for every lane */
    const Substeps *substeps;
    PoseBatch poses;
    Row *state; /* a row for each float of an actor's state */
    int lane;
    WideQuat facing;
    WideVec shift; /* from the spot last simulated at, to where the actor is now */
    Particle *particles;
    Sphere *spheres;
} Solver;

WIDE_INLINE Wide read_value(const Solver *solver, const Value *value)
{
    if (value->cell < 0)
        return wide((float)value->constant);
    Row row;
    for (int lane = 0; lane < LANES; lane++)
        row.lane[lane] = (float)solver->actors[lane]->cells[value->cell];
    return wide_load(&row, solver->lane);
}

WIDE_INLINE WideMatrix model_matrix(const Solver *solver, int joint)
{
    if (joint < 0)
        return (WideMatrix){wvec(1, 0, 0), wvec(0, 1, 0), wvec(0, 0, 1), wvec(0, 0, 0)};
    return wmatrix_load(solver->poses.model + joint * MATRIX_ROWS, solver->lane);
}

WIDE_INLINE Row *particle_rows(const Solver *solver, const Chain *chain, int index)
{
    return solver->state + particle_offset(solver->physics, chain->first_particle + index);
}

WIDE_INLINE int parent_particle(const Solver *solver, const Chain *chain, int index)
{
    return solver->physics->skeleton->parents[chain->root + index] - chain->root;
}

static void follow_actor(Solver *solver)
{
    Row rows[7];
    for (int lane = 0; lane < LANES; lane++) {
        const Placement *placement = &solver->actors[lane]->placement;
        for (int i = 0; i < 3; i++)
            rows[i].lane[lane] = placement->position.raw[i];
        for (int i = 0; i < 4; i++)
            rows[3 + i].lane[lane] = placement->rotation.raw[i];
    }
    WideVec position = wvec_load(rows, solver->lane);
    solver->facing = wquat_load(rows + 3, solver->lane);
    solver->shift = wvec_sub(wvec_load(solver->state + STATE_ORIGIN, solver->lane), position);
    wvec_store(solver->state + STATE_ORIGIN, solver->lane, position);
}

static void place_spheres(const Solver *solver)
{
    for (int i = 0; i < solver->physics->collider_names.count; i++) {
        const Collider *collider = &solver->physics->colliders[i];
        WideMatrix m = model_matrix(solver, collider->joint);
        WideMatrix unscaled = {wvec_normalize(m.x), wvec_normalize(m.y), wvec_normalize(m.z),
                               m.origin};
        WideVec offset = wvec(collider->offset.x, collider->offset.y, collider->offset.z);
        Row *stored = solver->state + STATE_COLLIDERS + 3 * i;
        Sphere *sphere = &solver->spheres[i];
        sphere->after = wquat_rotate(solver->facing, wmatrix_point(unscaled, offset));
        sphere->before = solver->substeps->starting
                             ? sphere->after
                             : wvec_add(wvec_load(stored, solver->lane), solver->shift);
        sphere->radius = wide_max(read_value(solver, &collider->radius), wide(0));
        wvec_store(stored, solver->lane, sphere->after);
    }
}

/* 2 - 2 cos(angle): with this pull, a Verlet step turns the spring's phase by just that angle. A
 * stiffer spring than a sixth of the substep rate is held there, where it cannot overshoot. */
WIDE_INLINE Wide spring_pull(Wide hertz, float seconds)
{
    Wide angle =
        wide_min(wide_max(hertz, wide(0)) * (float)(2 * PI) * seconds, wide((float)(PI / 3)));
    Wide square = angle * angle;
    return square * (1.0f - square * (1.0f / 12) * (1.0f - square * (1.0f / 30)));
}

/* exp(-damping * seconds), in a form that only falls as damping grows. */
WIDE_INLINE Wide velocity_kept(Wide damping, float seconds)
{
    Wide x = wide_min(wide_max(damping, wide(0)) * seconds, wide(16)) * 0.25f;
    Wide quarter = 1.0f / (1.0f + x * (1.0f + x * (0.5f + x * (1.0f / 6))));
    return (quarter * quarter) * (quarter * quarter);
}

static void prepare_chain(const Solver *solver, const Chain *chain)
{
    Wide at_root[CHAIN_SETTINGS], at_tip[CHAIN_SETTINGS], setting[CHAIN_SETTINGS];
    for (int s = 0; s < CHAIN_SETTINGS; s++) {
        at_root[s] = read_value(solver, &chain->at_root[s]);
        at_tip[s] = read_value(solver, &chain->at_tip[s]);
    }
    float seconds = solver->substeps->seconds;
    Vec3 fall = glms_vec3_scale(solver->substeps->gravity, seconds * seconds);
    for (int i = 0; i < chain->count; i++) {
        for (int s = 0; s < CHAIN_SETTINGS; s++)
            setting[s] = at_root[s] + (at_tip[s] - at_root[s]) * chain->along[i];
        Particle *particle = &solver->particles[i];
        particle->animated =
            wquat_rotate(solver->facing, model_matrix(solver, chain->root + i).origin);
        const Particle *parent =
            i ? &solver->particles[parent_particle(solver, chain, i)] : particle;
        particle->length = wvec_length(wvec_sub(particle->animated, parent->animated));
        particle->pull = spring_pull(setting[CHAIN_STIFFNESS], seconds);
        particle->kept = velocity_kept(setting[CHAIN_DAMPING], seconds);
        particle->fall = wvec_scale(wvec(fall.x, fall.y, fall.z), setting[CHAIN_GRAVITY]);
        particle->radius = wide_max(setting[CHAIN_RADIUS], wide(0));

        Row *rows = particle_rows(solver, chain, i);
        for (Row *point = rows; point < rows + PARTICLE_ROTATION; point += 3) {
            WideVec moved = wvec_add(wvec_load(point, solver->lane), solver->shift);
            wvec_store(point, solver->lane,
                       solver->substeps->starting ? particle->animated : moved);
        }
    }
}

WIDE_INLINE WideVec push_out(WideVec point, Wide radius, const Sphere *sphere)
{
    WideVec away = wvec_sub(point, sphere->centre);
    Wide distance = wvec_length(away),
         depth = wide_max(sphere->radius + radius - distance, wide(0));
    return wvec_add_scaled(point, away, depth / wide_max(distance, wide(1e-9f)));
}

WIDE_INLINE WideVec animated_at(const Solver *solver, const Chain *chain, int index, Wide part)
{
    return wvec_lerp(
        wvec_load(particle_rows(solver, chain, index) + PARTICLE_ANIMATED, solver->lane),
        solver->particles[index].animated, part);
}

/* Where a particle's bone would swing to, given where its parent has just gone. */
WIDE_INLINE WideVec swing(const Solver *solver, const Chain *chain, int index, Wide part)
{
    int lane = solver->lane, parent = parent_particle(solver, chain, index);
    const Particle *particle = &solver->particles[index];
    const Row *rows = particle_rows(solver, chain, index),
              *above = particle_rows(solver, chain, parent);
    WideVec position = wvec_load(rows + PARTICLE_POSITION, lane);
    WideVec velocity = wvec_sub(position, wvec_load(rows + PARTICLE_PREVIOUS, lane));
    WideVec bone =
        wvec_sub(animated_at(solver, chain, index, part), animated_at(solver, chain, parent, part));
    WideVec strain = wvec_sub(wvec_add(wvec_load(above + PARTICLE_PREVIOUS, lane), bone), position);
    WideVec step = wvec_add_scaled(particle->fall, velocity, particle->kept);
    WideVec next = wvec_add(position, wvec_add_scaled(step, strain, particle->pull));

    WideVec anchor = wvec_load(above + PARTICLE_POSITION, lane);
    for (int pass = 0; pass < (chain->collider_count ? RELAXATIONS : 1); pass++) {
        for (int i = 0; i < chain->collider_count; i++)
            next = push_out(next, particle->radius, &solver->spheres[chain->colliders[i]]);
        next = wvec_add_scaled(anchor, wvec_normalize(wvec_sub(next, anchor)), particle->length);
    }
    return next;
}

/* One substep, which ends `part` of the way through the tick. */
static void substep(const Solver *solver, const Chain *chain, Wide part)
{
    for (int i = 0; i < chain->collider_count; i++) {
        Sphere *sphere = &solver->spheres[chain->colliders[i]];
        sphere->centre = wvec_lerp(sphere->before, sphere->after, part);
    }
    for (int i = 0; i < chain->count; i++) {
        WideVec next = i ? swing(solver, chain, i, part) : animated_at(solver, chain, 0, part);
        Row *rows = particle_rows(solver, chain, i);
        wvec_store(rows + PARTICLE_PREVIOUS, solver->lane, wvec_load(rows, solver->lane));
        wvec_store(rows + PARTICLE_POSITION, solver->lane, next);
    }
}

/* The particle at the end of the tick, which may fall between two substeps. */
WIDE_INLINE WideVec shown_position(const Solver *solver, const Chain *chain, int index)
{
    const Row *rows = particle_rows(solver, chain, index);
    return wvec_lerp(wvec_load(rows + PARTICLE_POSITION, solver->lane),
                     wvec_load(rows + PARTICLE_PREVIOUS, solver->lane),
                     wide(-solver->substeps->left_over));
}

/* The direction of inverse(m) * v, by the adjugate. */
WIDE_INLINE WideVec direction_within(WideMatrix m, WideVec v)
{
    WideVec yz = wvec_cross(m.y, m.z);
    WideVec scaled = {wvec_dot(yz, v), wvec_dot(wvec_cross(m.z, m.x), v),
                      wvec_dot(wvec_cross(m.x, m.y), v)};
    return wvec_normalize(wvec_scale(scaled, wide_flip(wide(1), wvec_dot(yz, m.x))));
}

/* The least turn from one unit vector to another, not normalised. If either is zero, none. */
WIDE_INLINE WideQuat turn_between(WideVec from, WideVec to)
{
    Wide w = 1.0f + wvec_dot(from, to);
    WideVec across = wvec_if_less(from.x * from.x, wide(0.5f), (WideVec){wide(0), from.z, -from.y},
                                  (WideVec){from.y, -from.x, wide(0)});
    WideVec axis = wvec_if_less(w, wide(1e-6f), across, wvec_cross(from, to));
    return (WideQuat){axis.x, axis.y, axis.z, w};
}

/* Turns each bone to face its first child. The least turn adds no twist. */
static void write_rotations(const Solver *solver, const Chain *chain)
{
    int lane = solver->lane;
    WideQuat to_model = solver->facing;
    to_model.w = -to_model.w;
    for (int i = 0; i < chain->count; i++) {
        int joint = chain->root + i;
        const Row *local = solver->poses.local + joint * GROUP_ROWS;
        WideQuat rotation = wquat_load(local + ROW_ROTATION, lane);
        if (i + 1 < chain->count && parent_particle(solver, chain, i + 1) == i) {
            WideMatrix parent = model_matrix(solver, solver->physics->skeleton->parents[joint]);
            WideVec scale = wvec_load(local + ROW_SCALE, lane);
            WideVec bone =
                wquat_rotate(rotation, wvec_mul(scale, wvec_load(local + GROUP_ROWS, lane)));
            WideVec wanted =
                wvec_sub(shown_position(solver, chain, i + 1), shown_position(solver, chain, i));
            wanted = direction_within(parent, wquat_rotate(to_model, wanted));
            rotation =
                wquat_normalize(wquat_mul(turn_between(wvec_normalize(bone), wanted), rotation));
            wmatrix_store_child(solver->poses.model + joint * MATRIX_ROWS, lane, parent,
                                wvec_load(local + ROW_POSITION, lane), rotation, scale);
        }
        Row *rows = particle_rows(solver, chain, i);
        wquat_store(rows + PARTICLE_ROTATION, lane, rotation);
        wvec_store(rows + PARTICLE_ANIMATED, lane, solver->particles[i].animated);
    }
}

static void solve(Solver *solver)
{
    const Substeps *substeps = solver->substeps;
    follow_actor(solver);
    place_spheres(solver);
    for (int index = 0; index < solver->physics->chain_names.count; index++) {
        const Chain *chain = &solver->physics->chains[index];
        prepare_chain(solver, chain);
        int count =
            substeps->starting ? (int)(chain->settle / substeps->seconds + 0.5) : substeps->count;
        for (int i = 0; i < count; i++)
            substep(solver, chain, wide(MIN(substeps->first + substeps->spacing * (float)i, 1)));
        write_rotations(solver, chain);
    }
}

static void step_actors(const Physics *physics, const PhysicsActor *actors, int count,
                        PoseBatch poses, const Substeps *substeps, Arena *scratch)
{
    const PhysicsActor *lanes[LANES];
    const Row *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        lanes[lane] = &actors[lane < count ? lane : 0];
        rows[lane] = lanes[lane]->state;
    }
    Solver solver = {physics,
                     lanes,
                     substeps,
                     poses,
                     .state = ARENA_TAKE(scratch, Row, LANES * physics->state_rows),
                     .particles = ARENA_TAKE(scratch, Particle, physics->particle_count),
                     .spheres = ARENA_TAKE(scratch, Sphere, physics->collider_names.count)};
    for (int row = 0; row < physics->state_rows; row++)
        wide_transpose(rows, row, solver.state + row * LANES, 1);
    for (; solver.lane < count; solver.lane += WIDE_LANES)
        solve(&solver);

    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = solver.state + lane;
    for (int row = 0; row < physics->state_rows; row++) {
        Row by_actor[LANES];
        wide_transpose(rows, row * LANES, by_actor, 1);
        for (int i = 0; i < count; i++)
            actors[i].state[row] = by_actor[i];
    }
}

const PhysicsKernels WIDE_NAME(physics_kernels) = {step_actors};
