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
    Row rows[7], *state = solver->state;
    for (int lane = 0; lane < LANES; lane++) {
        const Placement *placement = &solver->actors[lane]->placement;
        for (int i = 0; i < 3; i++)
            rows[i].lane[lane] = placement->position.raw[i];
        for (int i = 0; i < 4; i++)
            rows[3 + i].lane[lane] = placement->rotation.raw[i];
    }
    int lane = solver->lane;
    WideQuat undo = wquat_load(state + STATE_FACING, lane);
    undo.w = -undo.w;
    solver->origin = wvec_load(rows, lane);
    solver->facing = wquat_load(rows + 3, lane);
    solver->axes = (WideMatrix){wquat_rotate(solver->facing, wvec(1, 0, 0)),
                                wquat_rotate(solver->facing, wvec(0, 1, 0)),
                                wquat_rotate(solver->facing, wvec(0, 0, 1)), wvec(0, 0, 0)};
    solver->shift = wvec_sub(wvec_load(state + STATE_ORIGIN, lane), solver->origin);
    solver->turn = wquat_mul(solver->facing, undo);
    solver->sweeps = wide_load(state + STATE_SWEEPS, lane);
    wvec_store(state + STATE_ORIGIN, lane, solver->origin);
    wquat_store(state + STATE_FACING, lane, solver->facing);
    wide_store(state + STATE_SWEEPS, lane, wide(SWEEPS_ALL));
}

static void size_box(const Solver *solver, Obstacle *box, Wide growth)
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
    static const int vectors[] = {
        [SHAPE_SPHERE] = 1, [SHAPE_CAPSULE] = 2, [SHAPE_BOX] = 4, [SHAPE_PLANE] = 2};
    const Collider *collider = &solver->physics->colliders[index];
    Obstacle *obstacle = &solver->obstacles[index];
    obstacle->collider = collider;
    obstacle->vectors = vectors[collider->shape];
    Wide growth = growth_of(solver, collider->at.frame);
    obstacle->radius = wide_max(solver_value(solver, &collider->radius), wide(0)) * growth;
    obstacle->friction = wide_max(solver_value(solver, &collider->friction), wide(0));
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
        Row *rows = solver->state + STATE_COLLIDERS + COLLIDER_FLOATS * index + 3 * i;
        obstacle->stored.v[i] = wvec_load(rows, solver->lane);
        wvec_store(rows, solver->lane, finite_or_zero(after[i]));
    }
}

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
    solver->state = ARENA_TAKE(scratch, Row, LANES * physics->body_rows);
    solver->obstacles = ARENA_TAKE(scratch, Obstacle, physics->collider_names.count);
    solver->particles = ARENA_TAKE(scratch, Moving, particles);
    solver->sweep = ARENA_TAKE(scratch, Sweep, particles);
    solver->limits = ARENA_TAKE(scratch, Limit, particles);
    solver->links = ARENA_TAKE(scratch, Stretch, links);
    solver->contacts = ARENA_TAKE(scratch, Contact, contacts);
}

static void scatter_state(const Solver *solver, int count, Arena *scratch)
{
    int row_count = solver->physics->body_rows;
    Row *spare = ARENA_TAKE(scratch, Row, row_count), *states[LANES];
    for (int lane = 0; lane < LANES; lane++)
        states[lane] = lane < count ? solver->actors[lane]->state : spare;
    for (int row = 0; row < row_count; row++) {
        const Row *in = solver->state + row * LANES;
        Row out[LANES];
        wide_transpose(
            (const Row *const[]){in, in + 1, in + 2, in + 3, in + 4, in + 5, in + 6, in + 7}, 0,
            out, 1);
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++) {
            FOR_EACH_WIDE (lane)
                wide_store(states[i] + row, lane, wide_load(out + i, lane));
        }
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
    Solver solver = {.physics = physics, .actors = lanes, .substeps = substeps, .poses = poses};
    take_scratch(&solver, scratch);
    for (int row = 0; row < physics->body_rows; row++)
        wide_transpose(rows, row, solver.state + row * LANES, 1);

    for (; solver.lane < count; solver.lane += WIDE_LANES) {
        follow_actor(&solver);
        for (int i = 0; i < physics->collider_names.count; i++)
            place_obstacle(&solver, i);
        for (int i = 0; i < physics->body_names.count; i++) {
            solver.body = &physics->bodies[i];
            solve_body(&solver);
        }
    }

    scatter_state(&solver, count, scratch);
}

const PhysicsKernels WIDE_NAME(physics_kernels) = {step_actors};
