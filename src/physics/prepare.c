/* Precomputes, at load, the solver's data from a character's physics definitions. */
#include "base/memory.h"
#include "math/exact.h"
#include "physics/body_order.h"
#include "physics/islands.h"
#include "physics/state.h"

/* The tree that the solver sees. A carried particle is outside it, pinned to its animation. */
static void hang_particles(Body *body)
{
    Particle *particles = (Particle *)body->particles;
    for (int i = 0; i < body->particle_count; i++) {
        Particle *particle = &particles[i];
        particle->pinned |= particle->carrier >= 0;
        int parent = particle->pinned ? -1 : particle->above;
        if (parent >= 0 && particles[parent].carrier >= 0)
            parent = particles[parent].carrier;
        particle->parent = parent;
        particle->child = -1;
        particle->root = parent < 0 ? i : particles[parent].root;
        if (parent >= 0) {
            particle->is_tip = true;
            particles[parent].is_tip = false;
            particle->depth = particles[parent].depth + 1;
            body->depth = MAX(body->depth, particle->depth);
        }
    }
}

static void prepare_particles(Body *body)
{
    Particle *particles = (Particle *)body->particles;
    for (Particle *particle = particles; particle < particles + body->particle_count; particle++) {
        particle->flutter[0] = (float)exact_cos(particle->phase);
        particle->flutter[1] = (float)exact_sin(particle->phase);
        if (particle->above >= 0)
            particles[particle->above].child_count++;
    }
    bool stretches = body_sets(body, SETTING_STRETCH, 0);
    for (Particle *particle = particles; particle < particles + body->particle_count; particle++) {
        bool hangs = particle->parent >= 0;
        /* One rotation cannot face several children, so those are moved into place. */
        particle->shifts = particle->kind == PARTICLE_POINT ||
                           (hangs && (stretches || particles[particle->above].child_count > 1));
    }
}

static void want_frame(const Skeleton *skeleton, bool *groups, bool *joints, int frame)
{
    if (frame >= 0 && !groups[frame / LANES])
        skeleton_want_joint(skeleton, groups, frame);
    for (; frame >= 0 && !joints[frame]; frame = skeleton->parents[frame])
        joints[frame] = true;
}

static bool tapers(const Body *body)
{
    for (int i = 0; i < SETTING_COUNT; i++) {
        const Value *root = &body->at_root[i], *tip = &body->at_tip[i];
        if (root->cell != tip->cell || (root->cell < 0 && root->constant != tip->constant))
            return true;
    }
    return false;
}

/* Particles are in order of depth, so neighbours mostly share their settings. */
static void choose_samples(Arena *arena, Body *body)
{
    Particle *particles = (Particle *)body->particles;
    float *samples = ARENA_NEW(arena, float, body->particle_count + 1);
    int last = 0;
    for (int i = 0, count = tapers(body) ? body->particle_count : 0; i < count; i++) {
        if (particles[i].along != samples[last])
            samples[++last] = particles[i].along;
        particles[i].sample = last;
    }
    body->samples = samples;
    body->sample_count = last + 1;
}

static const float *measure_joints(Arena *arena, const Physics *physics)
{
    const Skeleton *skeleton = physics->skeleton;
    float *sizes = ARENA_TAKE(arena, float, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        float own = fabsf(pose_joint(skeleton->rest, joint).scale.x);
        sizes[joint] = own * (parent < 0 ? physics->scale : sizes[parent]);
    }
    /* A joint that is shrunk away at rest has no size to compare with. */
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        sizes[joint] = sizes[joint] > 1e-12f ? sizes[joint] : physics->scale;
    return sizes;
}

static void note_rest(Arena *arena, Physics *physics, const bool *moving)
{
    const Skeleton *skeleton = physics->skeleton;
    bool *both = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    for (int group = 0; group < skeleton->group_count; group++)
        both[group] = physics->groups[group] && moving[group];
    RestingJoint *resting = ARENA_TAKE(arena, RestingJoint, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        bool is_first = parent < 0 || moving[parent / LANES];
        RestingJoint *own = &resting[joint];
        own->local = pose_joint(skeleton->rest, joint);
        own->base = is_first ? parent : resting[parent].base;
        affine_descend(is_first ? &AFFINE_IDENTITY : &resting[parent].frame, &own->local,
                       &own->frame);
    }
    physics->moving = both;
    physics->resting = resting;
}

static void measure_fixed_bones(const Physics *physics, const Body *body)
{
    Particle *particles = (Particle *)body->particles;
    for (Particle *particle = particles; particle < particles + body->particle_count; particle++) {
        bool is_bone = particle->kind == PARTICLE_BONE;
        particle->has_fixed_bone = is_bone && !physics->moving[particle->joint / LANES];
        if (particle->parent < 0 || particle->kind == PARTICLE_POINT)
            continue;
        Particle *above = &particles[particle->above];
        above->has_fixed_bone &= !is_bone || particle->has_fixed_bone;
        if (!above->has_fixed_bone)
            continue;
        const Transform *local = &physics->resting[above->joint].local;
        Vec3 way = is_bone ? physics->resting[particle->joint].local.position : particle->offset;
        above->bone = glms_vec3_add(above->bone,
                                    quat_rotate(local->rotation, glms_vec3_mul(local->scale, way)));
    }
}

void physics_prepare(Arena *arena, Physics *physics, const bool *moving, bool *groups)
{
    const Skeleton *skeleton = physics->skeleton;
    bool *joints = ARENA_NEW(arena, bool, skeleton->joint_count);
    for (int index = 0; index < physics->body_names.count; index++) {
        Body *body = (Body *)&physics->bodies[index];
        hang_particles(body);
        prepare_particles(body);
        body->has_limits = body->has_hinge || body_sets(body, SETTING_CONE, 180);
        body->is_blended = body_sets(body, SETTING_WEIGHT, 1);
        choose_samples(arena, body);
        want_frame(skeleton, groups, joints, body->pin.frame);
        want_frame(skeleton, groups, joints, body->centre);
        for (int i = 0; i < body->particle_count; i++)
            want_frame(skeleton, groups, joints, body->particles[i].frame);
    }
    for (int i = 0; i < physics->collider_names.count; i++) {
        want_frame(skeleton, groups, joints, physics->colliders[i].at.frame);
        want_frame(skeleton, groups, joints, physics->colliders[i].to.frame);
    }
    physics_lay_out(arena, physics);
    physics_order_bodies(arena, physics);
    physics->groups = groups;
    physics->joints = joints;
    note_rest(arena, physics, moving);
    for (int i = 0; i < physics->body_names.count; i++) {
        measure_fixed_bones(physics, &physics->bodies[i]);
        body_split(arena, skeleton, (Body *)&physics->bodies[i]);
    }
    physics->rest_sizes = measure_joints(arena, physics);
}
