/* Each bone keeps its deflection from its animated direction, and its velocity relative to its
 * root.
 */
#include "physics/jump.h"

#include <string.h>

#include "math/exact.h"
#include "math/rotations.h"

/* Metres. A body that the jump moves by less is left as it is, and may sleep on. */
static const float MIN_DISTANCE = 1e-5f;

typedef struct {
    const PoseJump *jump;
    Quat facing; /* of the actor, whose state is along the world's axes */
    /* The motion that was last asked for, since a cloth's particles share a frame. */
    int frame;
    Placement motion;
} JumpContext;

/* A particle's floats. */
typedef struct {
    Vec3 at, previous, animated, slip;
} ParticleMotion;

_Static_assert(sizeof(ParticleMotion) == sizeof(float) * PARTICLE_FLOATS, "as in physics/state.h");

static Vec3 *vectors_at(Row *state, int offset)
{
    return (Vec3 *)((float *)state + offset);
}

Placement pose_jump_motion(const PoseJump *jump, Quat facing, int frame)
{
    Placement still = {.rotation = QUAT_IDENTITY};
    if (frame < 0)
        return still;
    Placement actor = {.rotation = facing};
    Placement from = placement_compose(actor, placement_of(jump->from[frame]));
    Placement to = placement_compose(actor, placement_of(jump->to[frame]));
    Placement move = placement_compose(to, placement_within(from, still));
    return isfinite(glms_vec3_norm2(move.position)) ? move : still;
}

static Placement move_of(JumpContext *mover, int frame)
{
    if (frame != mover->frame)
        mover->motion = pose_jump_motion(mover->jump, mover->facing, frame);
    mover->frame = frame;
    return mover->motion;
}

/* A point, and then directions. */
static void move_vectors(Vec3 *vectors, int count, Placement move)
{
    vectors[0] = placement_apply(move, vectors[0]);
    for (int i = 1; i < count; i++)
        vectors[i] = quat_rotate(move.rotation, vectors[i]);
}

static void move_collider(JumpContext *mover, const Collider *collider, Vec3 *vectors)
{
    /* A swinging joint does not jump as its animation does. */
    if (collider->first_dependent) {
        memset(vectors, 0, sizeof(Vec3) * COLLIDER_VECTORS);
        return;
    }
    Vec3 end = glms_vec3_add(vectors[0], vectors[1]);
    move_vectors(vectors, COLLIDER_VECTORS, move_of(mover, collider->at.frame));
    if (collider->shape == SHAPE_CAPSULE)
        vectors[1] =
            glms_vec3_sub(placement_apply(move_of(mover, collider->to.frame), end), vectors[0]);
}

static float setting_at(const Body *body, BodySetting setting, float along, const double *cells)
{
    double root = value_get(&body->at_root[setting], cells);
    return (float)(root + (value_get(&body->at_tip[setting], cells) - root) * along);
}

/* About where a bone comes to rest, between its spring and the weight of a pendulum of `length`. */
static Vec3 resting_direction(const Body *body, const Particle *particle, Vec3 animated,
                              float length, const PoseJump *jump)
{
    float hertz = setting_at(body, SETTING_STIFFNESS, particle->along, jump->cells);
    float spring = (float)(2 * PI) * CLAMP(hertz, 0, 1e3f);
    float weight = setting_at(body, SETTING_GRAVITY, particle->along, jump->cells);
    return glms_vec3_add(glms_vec3_scale(vec3_unit(animated), spring * spring * length + 1e-6f),
                         glms_vec3_scale(jump->gravity, weight));
}

/* A bone on either side of the jump. */
typedef struct {
    Vec3 actual;
    Vec3 animated[2], resting[2];
} Bone;

/* A jump that tilts the body changes how gravity makes a bone sag. A free chain goes straight to
 * its new sag. Anything else might be put through a collider by that, so it only loses the sag that
 * it no longer has. */
static Quat rotation_of(const Body *body, const Bone *bone, Quat carried)
{
    Quat turn =
        quat_mul(quat_arc(quat_rotate(carried, bone->animated[0]), bone->animated[1]), carried);
    if (!body->collider_count && !body->is_cloth)
        return quat_mul(quat_arc(quat_rotate(turn, bone->resting[0]), bone->resting[1]), turn);
    Vec3 actual = quat_rotate(turn, bone->actual);
    double lost = vec3_angle_between(bone->animated[0], bone->resting[0]) -
                  vec3_angle_between(bone->animated[1], bone->resting[1]);
    double deflection = lost <= 0 ? 0 : vec3_angle_between(actual, bone->animated[1]);
    if (deflection == 0)
        return turn;
    return quat_mul(
        quat_power(quat_arc(actual, bone->animated[1]), (float)MIN(lost / deflection, 1)), turn);
}

/* A rod swings as a weight does at two thirds of its length. */
static float pendulum_length(const Body *body, const ParticleMotion *motions, Arena *scratch)
{
    float *reaches = ARENA_NEW(scratch, float, body->particle_count), longest = 0;
    for (int i = 0; i < body->particle_count; i++) {
        int parent = body->particles[i].parent;
        if (parent >= 0)
            reaches[i] =
                reaches[parent] + glms_vec3_distance(motions[i].animated, motions[parent].animated);
        longest = MAX(longest, reaches[i]);
    }
    return longest * 2 / 3;
}

static Vec3 step_of(const ParticleMotion *motion)
{
    return glms_vec3_sub(motion->at, motion->previous);
}

/* `moved` has the new animated positions, and gets the rest. */
static void move_particles(JumpContext *mover, const Body *body, const ParticleMotion *was,
                           ParticleMotion *moved, Arena *scratch)
{
    float length = pendulum_length(body, was, scratch);
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        int parent = particle->parent;
        Quat turn = QUAT_IDENTITY;
        moved[i].at = glms_vec3_add(moved[i].animated, glms_vec3_sub(was[i].at, was[i].animated));
        if (parent >= 0) {
            Bone bone = {glms_vec3_sub(was[i].at, was[parent].at),
                         .animated = {glms_vec3_sub(was[i].animated, was[parent].animated),
                                      glms_vec3_sub(moved[i].animated, moved[parent].animated)}};
            for (int side = 0; side < 2; side++)
                bone.resting[side] =
                    resting_direction(body, particle, bone.animated[side], length, mover->jump);
            turn = rotation_of(body, &bone, move_of(mover, body->particles[parent].frame).rotation);
            float growth = (glms_vec3_norm(bone.animated[1]) + 1e-9f) /
                           (glms_vec3_norm(bone.animated[0]) + 1e-9f);
            moved[i].at =
                glms_vec3_muladds(quat_rotate(turn, bone.actual), growth, moved[parent].at);
        }
        Vec3 shared = step_of(&was[particle->root]);
        Vec3 own = quat_rotate(turn, glms_vec3_sub(step_of(&was[i]), shared));
        moved[i].previous = glms_vec3_sub(moved[i].at, glms_vec3_add(shared, own));
    }
}

static void put_particle(ParticleMotion *motion, Vec3 at)
{
    motion->previous = glms_vec3_sub(at, step_of(motion));
    motion->at = at;
}

static void pull_particle(ParticleMotion *motion, Vec3 toward, float length)
{
    put_particle(motion,
                 glms_vec3_muladds(vec3_unit(glms_vec3_sub(motion->at, toward)), length, toward));
}

/* FABRIK, so that the pin does not snatch the tip back. */
static void return_to_pin(const Body *body, int tip, Vec3 pin, ParticleMotion *motions,
                          Arena *scratch)
{
    enum { PASSES = 32 };
    int depth = body->particles[tip].depth;
    ParticleMotion **line = ARENA_TAKE(scratch, ParticleMotion *, depth + 1);
    float *lengths = ARENA_TAKE(scratch, float, depth + 1);
    for (int at = depth, particle = tip; at >= 0; at--, particle = body->particles[particle].parent)
        line[at] = &motions[particle];
    for (int at = 1; at <= depth; at++)
        lengths[at] = glms_vec3_distance(line[at]->at, line[at - 1]->at);
    for (int pass = 0; pass < PASSES && glms_vec3_distance(line[depth]->at, pin) > MIN_DISTANCE;
         pass++) {
        put_particle(line[depth], pin);
        for (int at = depth - 1; at > 0; at--)
            pull_particle(line[at], line[at + 1]->at, lengths[at + 1]);
        for (int at = 1; at <= depth; at++)
            pull_particle(line[at], line[at - 1]->at, lengths[at]);
    }
}

static void move_pin(JumpContext *mover, const Body *body, Vec3 *pin, const ParticleMotion *was,
                     ParticleMotion *moved, Arena *scratch)
{
    Vec3 pin_was = *pin;
    *pin = placement_apply(move_of(mover, body->pin.frame), pin_was);
    bool holds = value_get(&body->at_root[SETTING_PIN_WEIGHT], mover->jump->cells) > 0;
    for (int i = 0; holds && i < body->particle_count; i++) {
        if (!body->particles[i].is_tip)
            continue;
        Vec3 shift = body->pins_in_place ? glms_vec3_sub(moved[i].animated, was[i].animated)
                                         : glms_vec3_sub(*pin, pin_was);
        return_to_pin(body, i, glms_vec3_add(was[i].at, shift), moved, scratch);
    }
}

static void move_body(JumpContext *mover, const Body *body, Row *state, Arena *scratch)
{
    ParticleMotion *motions = (ParticleMotion *)vectors_at(state, particle_offset(body, 0));
    ParticleMotion *was =
        arena_copy(scratch, motions, sizeof(ParticleMotion) * (size_t)body->particle_count);
    Vec3 *pin = vectors_at(state, body->offset + BODY_PIN);
    float furthest =
        glms_vec3_distance(*pin, placement_apply(move_of(mover, body->pin.frame), *pin));
    for (int i = 0; i < body->particle_count; i++) {
        motions[i].animated =
            placement_apply(move_of(mover, body->particles[i].frame), was[i].animated);
        furthest = MAX(furthest, glms_vec3_distance(motions[i].animated, was[i].animated));
    }
    if (body->centre >= 0)
        move_vectors(vectors_at(state, body_centre_offset(body)), CENTRE_VECTORS,
                     move_of(mover, body->centre));
    if (furthest < MIN_DISTANCE)
        return;
    move_particles(mover, body, was, motions, scratch);
    if (body->has_pin)
        move_pin(mover, body, pin, was, motions, scratch);
    ((float *)state)[body->offset + BODY_STILL] = 0;
}

void physics_skip_jump(const Physics *physics, Row *state, const PoseJump *jump, Arena *scratch)
{
    JumpContext mover = {jump, physics_placement(state).rotation, -1, {.rotation = QUAT_IDENTITY}};
    for (int i = 0; i < physics->collider_names.count; i++)
        move_collider(&mover, &physics->colliders[i],
                      vectors_at(state, STATE_COLLIDERS + COLLIDER_FLOATS * i));
    for (int i = 0; i < physics->body_names.count; i++)
        move_body(&mover, &physics->bodies[i], state, scratch);
}
