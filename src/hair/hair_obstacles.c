/* Transforms colliders into the space of a hair's joint. */
#include "base/memory.h"
#include "hair/hair_parts.h"

/* Metres. Keeps the squares of what a script gives within a float. */
static const double LARGEST = 1e7;
static const float MAX_GROWTH = 1e3f;

_Static_assert((int)OBSTACLE_CAPSULE == SHAPE_CAPSULE && (int)OBSTACLE_BOX == SHAPE_BOX &&
                   (int)OBSTACLE_PLANE == SHAPE_PLANE &&
                   (int)HAIR_MAX_COLLIDERS == MAX_BODY_COLLIDERS,
               "strands meet the colliders of chains");

static bool is_valid(Transform transform)
{
    return glms_vec3_norm2(transform.position) < LARGEST * LARGEST &&
           quat_dot(transform.rotation, transform.rotation) < 2;
}

Transform hair_frame(const Physics *physics, int frame, const Transform *joints)
{
    if (frame < 0 || !is_valid(joints[frame]))
        return TRANSFORM_IDENTITY;
    Transform own = joints[frame];
    float growth = fabsf(own.scale.x) / physics->rest_sizes[frame];
    growth = CLAMP(growth, 1 / MAX_GROWTH, MAX_GROWTH);
    for (int axis = 0; axis < 3; axis++)
        own.scale.raw[axis] = own.scale.raw[axis] < 0 ? -growth : growth;
    return own;
}

static Transform frame_on_joint(const Hair *hair, int frame, const HairInputs *inputs)
{
    Transform own = hair_frame(inputs->physics, frame, inputs->joints), seen = TRANSFORM_IDENTITY;
    Transform in_model = hair_frame(inputs->physics, hair->frame, inputs->joints);
    float growth = fabsf(in_model.scale.x);
    seen.scale = glms_vec3_divs(own.scale, growth);
    if (frame == hair->frame)
        return seen;
    Placement joint = placement_of(in_model);
    if (frame == FRAME_WORLD)
        joint = placement_compose(inputs->actor.placement, joint);
    seen.position = glms_vec3_divs(placement_undo(joint, own.position), growth);
    seen.rotation = quat_mul(quat_inverse(joint.rotation), own.rotation);
    return seen;
}

static Vec3 direction_in(Transform frame, Vec3 v)
{
    return quat_rotate(frame.rotation, glms_vec3_mul(v, frame.scale));
}

static float number_of(const Value *value, double least, const HairInputs *inputs)
{
    double number = value_get(value, inputs->actor.cells);
    return (float)CLAMP(number, least, LARGEST);
}

static Vec3 anchor_on_joint(const Hair *hair, const Anchor *anchor, const HairInputs *inputs)
{
    Transform frame = frame_on_joint(hair, anchor->frame, inputs);
    Vec3 offset;
    for (int axis = 0; axis < 3; axis++)
        offset.raw[axis] = number_of(&anchor->offset[axis], -LARGEST, inputs);
    return glms_vec3_add(frame.position, direction_in(frame, offset));
}

StrandObstacle hair_obstacle(const Hair *hair, int index, const HairInputs *inputs)
{
    const Collider *collider = &inputs->physics->colliders[hair->colliders[index]];
    Vec3 centre = anchor_on_joint(hair, &collider->at, inputs);
    Transform frame = frame_on_joint(hair, collider->at.frame, inputs);
    float growth = fabsf(frame.scale.x);
    StrandObstacle obstacle = {.shape = (int)collider->shape,
                               .side = collider->inside ? -1 : 1,
                               .centre = triple_of(centre),
                               .half_size = {number_of(&collider->size[0], 0, inputs) * growth / 2,
                                             number_of(&collider->size[1], 0, inputs) * growth / 2,
                                             number_of(&collider->size[2], 0, inputs) * growth / 2},
                               .radius = number_of(&collider->radius, 0, inputs) * growth,
                               .friction = number_of(&collider->friction, 0, inputs)};
    if (collider->shape == SHAPE_CAPSULE) {
        obstacle.axes[0] =
            triple_of(glms_vec3_sub(anchor_on_joint(hair, &collider->to, inputs), centre));
    } else if (collider->shape != SHAPE_SPHERE) {
        for (int i = 0; i < 3; i++)
            obstacle.axes[i] =
                triple_of(glms_vec3_divs(direction_in(frame, collider->axes[i]), growth));
    }
    return obstacle;
}

float hair_obstacle_travel(const Hair *hair, const StrandObstacle *before,
                           const StrandObstacle *now, float radius)
{
    if (now->shape == OBSTACLE_PLANE || now->side < 0)
        return 0;
    bool is_box = now->shape == OBSTACLE_BOX;
    Vec3 half = vec3_of(now->half_size), centre = vec3_of(now->centre), nearest = centre;
    Vec3 move = glms_vec3_sub(centre, vec3_of(before->centre));
    float reach = hair->reach + radius + (is_box ? 0 : now->radius), swing = 0;
    /* The move of its point that is nearest to the joint, and what rotation adds within reach. */
    for (int i = 0; i < (is_box ? 3 : now->shape == OBSTACLE_CAPSULE); i++) {
        Vec3 axis = vec3_of(now->axes[i]), turn = glms_vec3_sub(axis, vec3_of(before->axes[i]));
        float square = MAX(glms_vec3_norm2(axis), 1e-12f);
        float least = is_box ? -half.raw[i] : 0, most = is_box ? half.raw[i] : 1;
        float along = CLAMP(-glms_vec3_dot(centre, axis) / square, least, most);
        nearest = glms_vec3_muladds(axis, along, nearest);
        move = glms_vec3_muladds(turn, along, move);
        swing +=
            glms_vec3_norm(turn) * MIN(MAX(most - along, along - least), reach / sqrtf(square));
    }
    float travel = glms_vec3_norm(move) + swing;
    float thickness = radius + (is_box ? glms_vec3_min(half) : now->radius);
    return thickness > 0 && glms_vec3_norm(nearest) < reach + travel ? travel / thickness : 0;
}
