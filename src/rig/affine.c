#include "rig/affine.h"

#include "rig/angles.h"

static inline Vec3 mix_axes(const Affine *frame, float x, float y, float z)
{
    return VEC3(frame->x.x * x + frame->y.x * y + frame->z.x * z,
                frame->x.y * x + frame->y.y * y + frame->z.y * z,
                frame->x.z * x + frame->y.z * y + frame->z.z * z);
}

Vec3 affine_vector(const Affine *frame, Vec3 local)
{
    return mix_axes(frame, local.x, local.y, local.z);
}

Vec3 affine_point(const Affine *frame, Vec3 local)
{
    return glms_vec3_add(frame->origin, mix_axes(frame, local.x, local.y, local.z));
}

/* `local` is the ten floats of a transform, `stride` apart. */
static inline void descend(const Affine *parent, const float *local, int stride, Affine *child)
{
    const float *q = local + ROW_ROTATION * stride, *scale = local + ROW_SCALE * stride;
    float x = q[0], y = q[stride], z = q[2 * stride], w = q[3 * stride];
    float sx = 2 * scale[0], sy = 2 * scale[stride], sz = 2 * scale[2 * stride];
    Affine above = *parent;
    child->x =
        mix_axes(&above, sx * (0.5f - y * y - z * z), sx * (x * y + z * w), sx * (x * z - y * w));
    child->y =
        mix_axes(&above, sy * (x * y - z * w), sy * (0.5f - x * x - z * z), sy * (y * z + x * w));
    child->z =
        mix_axes(&above, sz * (x * z + y * w), sz * (y * z - x * w), sz * (0.5f - x * x - y * y));
    child->origin =
        glms_vec3_add(above.origin, mix_axes(&above, local[0], local[stride], local[2 * stride]));
}

void affine_descend(const Affine *parent, const Transform *local, Affine *child)
{
    _Static_assert(sizeof *local == sizeof(float[GROUP_ROWS]), "laid out as a pose's rows are");
    descend(parent, (const float *)local, 1, child);
}

static float volume_of(const Affine *frame)
{
    return glms_vec3_dot(frame->x, glms_vec3_cross(frame->y, frame->z));
}

/* The vector in the frame, times the frame's volume. */
static inline Vec3 scaled_local(const Affine *frame, Vec3 vector)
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

static const float *lanes_of(const Posing *posing, int joint)
{
    return (const float *)(posing->pose + joint / LANES * GROUP_ROWS) + joint % LANES;
}

void posing_descend(const Posing *posing, int from, int joint, Affine *frame)
{
    if (joint == from)
        return;
    posing_descend(posing, from, posing->skeleton->parents[joint], frame);
    descend(frame, lanes_of(posing, joint), LANES, frame);
}

Affine posing_frame(const Posing *posing, int joint)
{
    float scale = posing->scale;
    Affine frame = {VEC3(scale, 0, 0), VEC3(0, scale, 0), VEC3(0, 0, scale), VEC3(0, 0, 0)};
    posing_descend(posing, -1, joint, &frame);
    return frame;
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
