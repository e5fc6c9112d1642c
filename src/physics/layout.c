/* Where each particle's floats and results lie in an actor's state. */
#include "physics/state.h"

/* Returns where the result is in the state. */
static int add_result(Physics *physics, int joint, int row)
{
    int index = physics->result_count++;
    ((Result *)physics->results)[index] = physics_result(joint, row == ROW_ROTATION);
    return physics->motion_rows * LANES + RESULT_FLOATS * index;
}

static void list_results(Physics *physics, const Body *body)
{
    Particle *particles = (Particle *)body->particles;
    for (Particle *particle = particles; particle < particles + body->particle_count; particle++) {
        bool shifts = particle->joint >= 0 && particle->shifts;
        bool turns = particle->kind == PARTICLE_BONE && particle->child_count;
        particle->position_at = shifts ? add_result(physics, particle->joint, ROW_POSITION) : -1;
        particle->rotation_at = turns ? add_result(physics, particle->joint, ROW_ROTATION) : -1;
    }
}

/* Returns the end of their floats. */
static int place_jointless(const Body *body, int floats)
{
    Particle *particles = (Particle *)body->particles;
    for (Particle *particle = particles; particle < particles + body->particle_count; particle++) {
        if (particle->joint < 0) {
            particle->position_at = floats;
            floats += RESULT_FLOATS;
        }
    }
    return floats;
}

void physics_lay_out(Arena *arena, Physics *physics)
{
    Body *bodies = (Body *)physics->bodies, *end = bodies + physics->body_names.count;
    int floats = STATE_COLLIDERS + COLLIDER_FLOATS * physics->collider_names.count;
    for (Body *body = bodies; body < end; body++) {
        body->offset = floats;
        for (int i = 0; i < body->particle_count; i++)
            ((Particle *)body->particles)[i].motion_at = particle_offset(body, i);
        floats = body_end_offset(body);
    }
    physics->motion_rows = (floats + LANES - 1) / LANES;
    physics->results = ARENA_NEW(arena, Result, 2 * physics->skeleton->joint_count);
    for (Body *body = bodies; body < end; body++)
        list_results(physics, body);
    floats = physics->motion_rows * LANES + RESULT_FLOATS * physics->result_count;
    for (Body *body = bodies; body < end; body++)
        floats = place_jointless(body, floats);
    physics->state_rows = physics->body_rows = (floats + LANES - 1) / LANES;
}
