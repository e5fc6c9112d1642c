#include "rig/affine.h"

#include "rig/angles.h"

Vec3 affine_vector(const Affine *frame, Vec3 local)
{
    return glms_vec3_add(
        glms_vec3_add(glms_vec3_scale(frame->x, local.x), glms_vec3_scale(frame->y, local.y)),
        glms_vec3_scale(frame->z, local.z));
}

Vec3 affine_point(const Affine *frame, Vec3 local)
{
    return glms_vec3_add(frame->origin, affine_vector(frame, local));
}

Affine affine_of_child(const Affine *parent, Transform local)
{
    float x = local.rotation.x, y = local.rotation.y, z = local.rotation.z, w = local.rotation.w;
    Vec3 right = VEC3(1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w));
    Vec3 up = VEC3(2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w));
    Vec3 ahead = VEC3(2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y));
    return (Affine){affine_vector(parent, glms_vec3_scale(right, local.scale.x)),
                    affine_vector(parent, glms_vec3_scale(up, local.scale.y)),
                    affine_vector(parent, glms_vec3_scale(ahead, local.scale.z)),
                    affine_point(parent, local.position)};
}

static float volume_of(const Affine *frame)
{
    return glms_vec3_dot(frame->x, glms_vec3_cross(frame->y, frame->z));
}

/* The vector in the frame, times the frame's volume. */
static Vec3 scaled_local(const Affine *frame, Vec3 vector)
{
    return VEC3(glms_vec3_dot(vector, glms_vec3_cross(frame->y, frame->z)),
                glms_vec3_dot(vector, glms_vec3_cross(frame->z, frame->x)),
                glms_vec3_dot(vector, glms_vec3_cross(frame->x, frame->y)));
}

Vec3 affine_local_vector(const Affine *frame, Vec3 vector)
{
    float volume = volume_of(frame);
    return fabsf(volume) > 1e-30f ? glms_vec3_divs(scaled_local(frame, vector), volume)
                                  : VEC3(0, 0, 0);
}

Vec3 affine_local_point(const Affine *frame, Vec3 point)
{
    return affine_local_vector(frame, glms_vec3_sub(point, frame->origin));
}

Vec3 affine_axis(const Affine *frame, Vec3 local)
{
    Vec3 axis = vec3_unit(affine_vector(frame, local));
    return volume_of(frame) < 0 ? glms_vec3_negate(axis) : axis;
}

Vec3 affine_local_axis(const Affine *frame, Vec3 axis)
{
    return vec3_unit(scaled_local(frame, axis));
}

Quat affine_local_turn(const Affine *frame, Quat turn)
{
    Vec3 axis = VEC3(turn.x, turn.y, turn.z);
    axis = glms_vec3_scale(affine_local_axis(frame, axis), glms_vec3_norm(axis));
    return (Quat){{axis.x, axis.y, axis.z, turn.w}};
}

Affine posing_frame(const Posing *posing, int joint)
{
    float scale = posing->scale;
    if (joint < 0)
        return (Affine){VEC3(scale, 0, 0), VEC3(0, scale, 0), VEC3(0, 0, scale), VEC3(0, 0, 0)};
    Affine parent = posing_frame(posing, posing->skeleton->parents[joint]);
    return affine_of_child(&parent, pose_joint(posing->pose, joint));
}

Quat posing_rotation(const Posing *posing, int joint)
{
    Quat rotation = QUAT_IDENTITY;
    for (; joint >= 0; joint = posing->skeleton->parents[joint])
        rotation = quat_mul(pose_rotation(posing->pose, joint), rotation);
    return rotation;
}

void posing_shift(const Posing *posing, int joint, Vec3 shift)
{
    Affine parent = posing_frame(posing, posing->skeleton->parents[joint]);
    Transform local = pose_joint(posing->pose, joint);
    local.position = glms_vec3_add(local.position, affine_local_vector(&parent, shift));
    pose_set_joint(posing->pose, joint, local);
}

Posing posing_at_rest(const Skeleton *skeleton, float scale, Arena *arena)
{
    return (Posing){skeleton, scale, (Row *)skeleton->rest, arena};
}
