/* One tick of a batch of actors: their state into lanes and back, and the colliders they share. */
#include "base/memory.h"
#include "physics/solver.h"

/* A box is a smaller one with this much around it, so that its edges have a normal. */
static const float BOX_ROUNDING = 0.005f;

WideMatrix solver_frame(const Solver *solver, int frame)
{
    WideMatrix m = solver_matrix(solver, frame);
    if (frame == FRAME_WORLD) {
        m.origin = wvec_sub(m.origin, solver->origin);
        return m;
    }
    m = unscaled(m);
    return (WideMatrix){wquat_rotate(solver->facing, m.x), wquat_rotate(solver->facing, m.y),
                        wquat_rotate(solver->facing, m.z), wquat_rotate(solver->facing, m.origin)};
}

/* How many times its size at rest a frame is. */
static Wide growth_of(const Solver *solver, int frame)
{
    return frame < 0
               ? wide(1)
               : wvec_length(solver_matrix(solver, frame).x) / solver->physics->rest_sizes[frame];
}

WideVec solver_anchor(const Solver *solver, const Anchor *anchor)
{
    WideVec offset = {solver_value(solver, &anchor->offset[0]),
                      solver_value(solver, &anchor->offset[1]),
                      solver_value(solver, &anchor->offset[2])};
    return wmatrix_point(solver_frame(solver, anchor->frame),
                         wvec_scale(offset, growth_of(solver, anchor->frame)));
}

static void follow_actor(Solver *solver)
{
    Row placements[WIDE_LANES] = {0};
    const Row *rows[WIDE_LANES];
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        const Placement *placement = &solver->actors[lane]->placement;
        memcpy(placements[lane].lane, &placement->position, sizeof(Vec3));
        memcpy(placements[lane].lane + 3, &placement->rotation, sizeof(Quat));
        rows[lane] = &placements[lane];
    }
    Wide now[LANES], *state = solver->state;
    wide_from_rows(rows, 0, now);
    WideQuat undo = wquat_at(state + STATE_FACING);
    undo.w = -undo.w;
    solver->origin = wvec_at(now);
    solver->facing = wquat_at(now + 3);
    solver->axes = (WideMatrix){wquat_rotate(solver->facing, wvec(1, 0, 0)),
                                wquat_rotate(solver->facing, wvec(0, 1, 0)),
                                wquat_rotate(solver->facing, wvec(0, 0, 1)), wvec(0, 0, 0)};
    solver->shift = wvec_sub(wvec_at(state + STATE_ORIGIN), solver->origin);
    solver->turn = wquat_mul(solver->facing, undo);
    solver->sweeps = state[STATE_SWEEPS];
    wvec_put(state + STATE_ORIGIN, solver->origin);
    wquat_put(state + STATE_FACING, solver->facing);
    state[STATE_SWEEPS] = wide(SWEEPS_ALL);
}

static void size_box(const Solver *solver, ColliderState *box, Wide growth)
{
    for (int i = 0; i < 3; i++)
        box->half[i] =
            wide_max(solver_value(solver, &box->collider->size[i]), wide(0)) * growth * 0.5f;
    Wide thinnest = wide_min(wide_min(box->half[0], box->half[1]), box->half[2]);
    box->radius = box->collider->inside ? wide(0) : wide_min(thinnest, wide(BOX_ROUNDING));
    for (int i = 0; i < 3; i++)
        box->half[i] = box->half[i] - box->radius;
}

static void place_obstacle(const Solver *solver, int index)
{
    const Collider *collider = &solver->physics->colliders[index];
    ColliderState *obstacle = &solver->obstacles[index];
    obstacle->collider = collider;
    obstacle->vectors = shape_vectors(collider->shape);
    Wide growth = growth_of(solver, collider->at.frame);
    obstacle->radius = wide_max(solver_value(solver, &collider->radius), wide(0)) * growth;
    obstacle->friction = wide_max(solver_value(solver, &collider->friction), wide(0));
    if (collider->shape == SHAPE_LEVEL) {
        place_level(solver, obstacle, solver->state + STATE_COLLIDERS + COLLIDER_FLOATS * index);
        return;
    }
    if (collider->shape == SHAPE_BOX)
        size_box(solver, obstacle, growth);

    WideVec *after = obstacle->after.v;
    after[0] = solver_anchor(solver, &collider->at);
    for (int i = 1; i < obstacle->vectors; i++)
        after[i] = collider->shape == SHAPE_CAPSULE
                       ? wvec_sub(solver_anchor(solver, &collider->to), after[0])
                       : wmatrix_direction(solver_frame(solver, collider->at.frame),
                                           wvec_of(collider->axes[i - 1]));
    for (int i = 0; i < obstacle->vectors; i++) {
        Wide *state = solver->state + STATE_COLLIDERS + COLLIDER_FLOATS * index + 3 * i;
        obstacle->stored.v[i] = wvec_at(state);
        wvec_put(state, finite_or_zero(after[i]));
    }
}

/* A jump leaves zeros for where a collider on a swinging joint was, and it is then not swept. */
static void skip_lost_sweep(ColliderState *obstacle)
{
    Wide size = wide(0);
    for (int i = 0; i < obstacle->vectors; i++)
        size = size + wvec_dot(obstacle->stored.v[i], obstacle->stored.v[i]);
    for (int i = 0; i < obstacle->vectors; i++)
        obstacle->stored.v[i] =
            wvec_if_less(wide(0), size, obstacle->stored.v[i], obstacle->after.v[i]);
}

static void place_obstacles(const Solver *solver, const Body *first_dependent)
{
    for (int i = 0; i < solver->physics->collider_names.count; i++) {
        if (solver->physics->colliders[i].first_dependent != first_dependent)
            continue;
        place_obstacle(solver, i);
        if (first_dependent)
            skip_lost_sweep(&solver->obstacles[i]);
    }
}

/* An arena aligns for a row, and a Wide can be twice that. */
static void *take_aligned(Arena *scratch, size_t size)
{
    char *memory = arena_take(scratch, size + sizeof(Wide));
    return memory + (uintptr_t)memory % sizeof(Wide);
}

#define TAKE_WIDES(scratch, Type, count)                                                           \
    ((Type *)take_aligned(scratch, sizeof(Type) * (size_t)(count)))

static void take_scratch(Solver *solver, Arena *scratch)
{
    const Physics *physics = solver->physics;
    size_t particles = 0, links = 0, contacts = 0;
    for (const Body *body = physics->bodies; body < physics->bodies + physics->body_names.count;
         body++) {
        particles = MAX(particles, (size_t)body->particle_count);
        links = MAX(links, (size_t)body->link_count);
        /* A segment has its nearest point and two rims, and a bone its end as well. */
        size_t each = 4 * (size_t)body->particle_count + 3 * (size_t)body->link_count;
        contacts = MAX(contacts, each * (size_t)body->collider_count);
    }
    solver->state = TAKE_WIDES(scratch, Wide, LANES * physics->body_rows);
    solver->local = TAKE_WIDES(scratch, WideTransform, LANES * physics->skeleton->group_count);
    int joints = physics->skeleton->joint_count;
    solver->animated = TAKE_WIDES(scratch, WideMatrix, joints + 1) + 1;
    solver->turned = TAKE_WIDES(scratch, WideMatrix, joints);
    solver->known = ARENA_TAKE(scratch, const WideMatrix *, joints + 1) + 1;
    solver->obstacles = TAKE_WIDES(scratch, ColliderState, physics->collider_names.count);
    solver->particles = TAKE_WIDES(scratch, ParticleState, particles);
    solver->materials = TAKE_WIDES(scratch, Material, particles + 1);
    solver->sweep = TAKE_WIDES(scratch, BoneScratch, particles);
    solver->limits = TAKE_WIDES(scratch, ConeLimit, particles);
    solver->links = TAKE_WIDES(scratch, LinkState, links);
    solver->contacts = TAKE_WIDES(scratch, Contact, contacts);
    solver->behind = ARENA_TAKE(scratch, LevelPlane,
                                solver->substeps->levels.count ? particles * WIDE_LANES : 0);
    solver->segments = TAKE_WIDES(scratch, Segment, particles + links);
}

/* A pose has joints in the lanes, and the solver has actors there. */
static void gather_group(const Row *const *poses, int group, WideTransform *joints)
{
    for (int row = 0; row < GROUP_ROWS; row++) {
        Wide components[LANES];
        wide_from_rows(poses, group * GROUP_ROWS + row, components);
#pragma GCC unroll 8
        for (int joint = 0; joint < LANES; joint++)
            memcpy((Wide *)&joints[joint] + row, &components[joint], sizeof(Wide));
    }
}

static void place_joints(const Solver *solver)
{
    const Physics *physics = solver->physics;
    const Row *poses[WIDE_LANES];
    for (int lane = 0; lane < WIDE_LANES; lane++)
        poses[lane] = solver->actors[lane]->pose;
    float scale = physics->scale;
    solver->known[-1] = &solver->animated[-1];
    solver->animated[-1] =
        (WideMatrix){wvec(scale, 0, 0), wvec(0, scale, 0), wvec(0, 0, scale), wvec(0, 0, 0)};
    for (int group = 0; group < physics->skeleton->group_count; group++) {
        int first = group * LANES, end = MIN(first + LANES, physics->skeleton->joint_count);
        for (int joint = first; joint < end; joint++)
            solver->known[joint] = physics->moving[group] ? &solver->animated[joint] : NULL;
        if (!physics->moving[group])
            continue;
        gather_group(poses, group, solver->local + first);
        for (int joint = first; joint < end; joint++)
            solver->animated[joint] =
                wmatrix_child(parent_matrix(solver, joint), solver->local[joint]);
    }
}

static void repose_driven_joints(const Solver *solver)
{
    for (int i = 0; i < solver->body->driven_count; i++) {
        const DrivenJoint *driven = &solver->body->driven[i];
        repose_joint(solver, driven->joint, driven->position_at, driven->rotation_at);
    }
    if (solver->body->driven_count)
        place_obstacles(solver, solver->body);
}

/* Spare lanes repeat the first actor, and so store what it does. */
static void step_lanes(Solver *solver, const PhysicsActor *actors, int count)
{
    const Physics *physics = solver->physics;
    Row *states[WIDE_LANES];
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        solver->actors[lane] = &actors[lane < count ? lane : 0];
        states[lane] = solver->actors[lane]->state;
    }
    place_joints(solver);
    /* The results are only written, and may not fill their last row. */
    memset(solver->state + (physics->body_rows - 1) * LANES, 0, sizeof(Wide) * LANES);
    for (int row = 0; row < physics->motion_rows; row++)
        wide_from_rows((const Row *const *)states, row, solver->state + row * LANES);
    follow_actor(solver);
    place_obstacles(solver, NULL);
    for (int i = 0; i < physics->body_names.count; i++) {
        solver->body = &physics->bodies[physics->solving_order[i]];
        repose_driven_joints(solver);
        solve_body(solver);
    }
    for (int row = 0; row < physics->body_rows; row++)
        wide_to_rows(solver->state + row * LANES, states, row);
}

static void step_actors(const Physics *physics, const PhysicsActor *actors, int count,
                        const Substeps *substeps, Arena *scratch)
{
    Solver solver = {.physics = physics, .substeps = substeps};
    take_scratch(&solver, scratch);
    for (int first = 0; first < count; first += WIDE_LANES)
        step_lanes(&solver, actors + first, count - first);
}

const PhysicsKernels WIDE_NAME(physics_kernels) = {step_actors, WIDE_LANES};
