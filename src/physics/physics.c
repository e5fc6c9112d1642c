#include "physics/physics.h"

#include <string.h>

#include "base/memory.h"

static const float *measure_along(Arena *arena, const Skeleton *skeleton, const Chain *chain)
{
    float *along = ARENA_NEW(arena, float, chain->count), deepest = 0;
    for (int i = 1; i < chain->count; i++) {
        int parent = skeleton->parents[chain->root + i] - chain->root;
        along[i] = parent == 0 ? 0 : along[parent] + 1;
        deepest = MAX(deepest, along[i]);
    }
    for (int i = 1; i < chain->count && deepest > 0; i++)
        along[i] /= deepest;
    return along;
}

void physics_prepare(Arena *arena, Physics *physics, Chain *chains)
{
    if (!physics->chain_names.count)
        return;
    const Skeleton *skeleton = physics->skeleton;
    bool *groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    for (Chain *chain = chains; chain < chains + physics->chain_names.count; chain++) {
        chain->count = skeleton_subtree_end(skeleton, chain->root) - chain->root;
        chain->first_particle = physics->particle_count;
        chain->along = measure_along(arena, skeleton, chain);
        physics->particle_count += chain->count;
        for (int i = 0; i < chain->count; i++)
            groups[(chain->root + i) / LANES] = true;
        skeleton_want_joint(skeleton, groups, chain->root);
    }
    for (int i = 0; i < physics->collider_names.count; i++) {
        if (physics->colliders[i].joint >= 0)
            skeleton_want_joint(skeleton, groups, physics->colliders[i].joint);
    }
    physics->groups = groups;
    physics->state_rows = (particle_offset(physics, physics->particle_count) + LANES - 1) / LANES;
}

Substeps physics_substeps(int64_t tick, double tick_rate, double physics_rate, Vec3 gravity)
{
    /* Counted from tick 0, so that no remainder builds up. */
    double start = (double)(tick - 1) * physics_rate / tick_rate;
    double end = (double)tick * physics_rate / tick_rate;
    double done = floor(start + 1e-6), last = floor(end + 1e-6);
    return (Substeps){.count = (int)(last - done),
                      .seconds = (float)(1 / physics_rate),
                      .first = (float)((done + 1 - start) * tick_rate / physics_rate),
                      .spacing = (float)(tick_rate / physics_rate),
                      .left_over = (float)MAX(end - last, 0),
                      .gravity = gravity};
}

void physics_apply(const Physics *physics, const Row *state, const bool *groups, Row *pose)
{
    const float *floats = (const float *)state;
    for (int index = 0; index < physics->chain_names.count; index++) {
        const Chain *chain = &physics->chains[index];
        for (int i = 0; i < chain->count; i++) {
            if (groups && !groups[(chain->root + i) / LANES])
                continue;
            Quat rotation;
            int offset = particle_offset(physics, chain->first_particle + i) + PARTICLE_ROTATION;
            memcpy(&rotation, floats + offset, sizeof rotation);
            pose_set_rotation(pose, chain->root + i, rotation);
        }
    }
}

static void turn_points(float *points, int count, Quat turn)
{
    for (float *point = points; point < points + 3 * count; point += 3) {
        Vec3 turned = quat_rotate(turn, VEC3(point[0], point[1], point[2]));
        memcpy(point, &turned, sizeof turned);
    }
}

void physics_teleport(const Physics *physics, Row *state, Placement from, Placement to)
{
    if (!physics->state_rows)
        return;
    float *floats = (float *)state;
    Quat turn = quat_mul(to.rotation, quat_inverse(from.rotation));
    Vec3 origin = VEC3(floats[0], floats[1], floats[2]);
    origin = placement_apply((Placement){to.position, turn}, glms_vec3_sub(origin, from.position));
    memcpy(floats + STATE_ORIGIN, &origin, sizeof origin);
    turn_points(floats + STATE_COLLIDERS, physics->collider_names.count, turn);
    for (int particle = 0; particle < physics->particle_count; particle++)
        turn_points(floats + particle_offset(physics, particle), 3, turn);
}

static bool same_joints(const Physics *old, const Chain *before, const Physics *next,
                        const Chain *chain)
{
    bool same = before->count == chain->count;
    for (int i = 0; same && i < chain->count; i++)
        same = strcmp(old->skeleton->joints.items[before->root + i],
                      next->skeleton->joints.items[chain->root + i]) == 0;
    return same;
}

void physics_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state)
{
    if (!old->state_rows || !next->state_rows)
        return;
    const float *from = (const float *)old_state;
    float *to = (float *)state;
    for (int index = 0; index < next->chain_names.count; index++) {
        int found = names_find(&old->chain_names, next->chain_names.items[index]);
        const Chain *chain = &next->chains[index];
        if (found >= 0 && same_joints(old, &old->chains[found], next, chain))
            memcpy(to + particle_offset(next, chain->first_particle),
                   from + particle_offset(old, old->chains[found].first_particle),
                   sizeof(float) * PARTICLE_FLOATS * (size_t)chain->count);
    }
}
