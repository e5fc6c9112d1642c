#include "physics/state.h"

#include <string.h>

static Vec3 load_vec3(const Row *state, int offset)
{
    Vec3 value;
    memcpy(&value, (const float *)state + offset, sizeof value);
    return value;
}

static Quat load_quat(const Row *state, int offset)
{
    Quat value;
    memcpy(&value, (const float *)state + offset, sizeof value);
    return value;
}

static void store(Row *state, int offset, const void *floats, size_t size)
{
    memcpy((float *)state + offset, floats, size);
}

static float load_float(const Row *state, int offset)
{
    return state[offset / LANES].lane[offset % LANES];
}

static void store_float(Row *state, int offset, float value)
{
    state[offset / LANES].lane[offset % LANES] = value;
}

void physics_apply(const Physics *physics, const float *results, const bool *groups, Row *pose)
{
    float *to = (float *)pose;
    const float *value = results;
    for (const Result *result = physics->results, *end = result + physics->result_count;
         result < end; result++, value += RESULT_FLOATS) {
        if (groups && !groups[(unsigned)result->joint / LANES])
            continue;
        float *lane = to + result->in_pose;
        lane[0] = value[0];
        lane[LANES] = value[1];
        lane[2 * LANES] = value[2];
        if (result->is_rotation)
            lane[3 * LANES] = value[3];
    }
}

Vec3 physics_tip(const Body *body, const Row *state, int particle)
{
    return load_vec3(state, body->particles[particle].position_at);
}

bool physics_is_asleep(const Body *body, const Row *state)
{
    return load_float(state, body->offset + BODY_STILL) >= SLEEP_SECONDS;
}

bool physics_has_failed(const Body *body, const Row *state)
{
    return load_float(state, body->offset + BODY_FAILED) != 0;
}

void physics_reset(const Body *body, Row *state)
{
    store_float(state, body->offset + BODY_STARTED, 0);
}

void physics_impulse(const Body *body, Row *state, const Impulse *impulse, float substep_seconds)
{
    Vec3 centre = glms_vec3_sub(impulse->centre, load_vec3(state, STATE_ORIGIN));
    for (int i = 0; i < body->particle_count; i++) {
        int offset = particle_offset(body, i);
        float distance = glms_vec3_distance(load_vec3(state, offset + PARTICLE_POSITION), centre);
        float share = impulse->radius > 0 ? 1 - distance / impulse->radius : 1;
        if (body->particles[i].pinned || share <= 0)
            continue;
        Vec3 previous = glms_vec3_sub(load_vec3(state, offset + PARTICLE_PREVIOUS),
                                      glms_vec3_scale(impulse->velocity, share * substep_seconds));
        store(state, offset + PARTICLE_PREVIOUS, &previous, sizeof previous);
        store_float(state, body->offset + BODY_STILL, 0);
    }
}

static void rotate_vectors(Row *state, int offset, int count, Quat turn)
{
    for (int at = offset; at < offset + 3 * count; at += 3) {
        Vec3 turned = quat_rotate(turn, load_vec3(state, at));
        store(state, at, &turned, sizeof turned);
    }
}

void physics_teleport(const Physics *physics, Row *state, Placement from, Placement to)
{
    Quat turn = quat_normalize(quat_mul(to.rotation, quat_inverse(from.rotation)));
    Vec3 behind = glms_vec3_sub(load_vec3(state, STATE_ORIGIN), from.position);
    Vec3 origin = placement_apply((Placement){to.position, turn}, behind);
    Quat facing = quat_mul(turn, load_quat(state, STATE_FACING));
    store(state, STATE_ORIGIN, &origin, sizeof origin);
    store(state, STATE_FACING, &facing, sizeof facing);
    /* What is fixed in the world did not come along, and must not seem to rush back. */
    store_float(state, STATE_SWEEPS, SWEEPS_ATTACHED);
    rotate_vectors(state, STATE_COLLIDERS, COLLIDER_VECTORS * physics->collider_names.count, turn);
    for (const Body *body = physics->bodies; body < physics->bodies + physics->body_names.count;
         body++) {
        rotate_vectors(state, body->offset + BODY_PIN, 1, turn);
        int first = particle_offset(body, 0);
        rotate_vectors(state, first, (body_end_offset(body) - first) / 3, turn);
    }
}

Placement physics_placement(const Row *state)
{
    return (Placement){load_vec3(state, STATE_ORIGIN), load_quat(state, STATE_FACING)};
}

bool physics_has_stepped(const Row *state)
{
    return load_float(state, STATE_SWEEPS) != SWEEPS_NONE;
}

static bool same_particles(const Physics *old, const Body *before, const Physics *next,
                           const Body *body)
{
    bool same = before->particle_count == body->particle_count;
    for (int i = 0; same && i < body->particle_count; i++) {
        const Particle *a = &before->particles[i], *b = &body->particles[i];
        same = a->kind == b->kind && a->parent == b->parent && a->above == b->above &&
               strcmp(physics_frame_name(old, a->frame), physics_frame_name(next, b->frame)) == 0;
    }
    return same;
}

void physics_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state)
{
    const float *from = (const float *)old_state;
    store(state, STATE_ORIGIN, from, sizeof(float) * STATE_SWEEPS);
    for (int index = 0; index < next->body_names.count; index++) {
        int found = names_find(&old->body_names, next->body_names.items[index]);
        const Body *body = &next->bodies[index];
        if (found < 0 || !same_particles(old, &old->bodies[found], next, body))
            continue;
        size_t floats = (size_t)(particle_offset(body, body->particle_count) - body->offset);
        store(state, body->offset, from + old->bodies[found].offset, sizeof(float) * floats);
        store_float(state, body->offset + BODY_STILL, 0);
    }
}
