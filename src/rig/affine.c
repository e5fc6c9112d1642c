#include "rig/affine.h"

#include "math/float4.h"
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

/* An Affine on its way down a skeleton, with each vector in one register. */
typedef struct {
    Float4 x, y, z, origin;
} Descent;

static inline Float4 float4_of(Vec3 v)
{
    return (Float4){v.x, v.y, v.z, 0};
}

static inline Vec3 vec3_of(Float4 four)
{
    return VEC3(four[0], four[1], four[2]);
}

static inline Descent descent_of(const Affine *frame)
{
    return (Descent){float4_of(frame->x), float4_of(frame->y), float4_of(frame->z),
                     float4_of(frame->origin)};
}

static inline Affine affine_of(Descent at)
{
    return (Affine){vec3_of(at.x), vec3_of(at.y), vec3_of(at.z), vec3_of(at.origin)};
}

/* `local` is the ten floats of a transform, `stride` apart. */
__attribute__((always_inline)) static inline Descent descend(Descent above, const float *local,
                                                             int stride)
{
    const float *turn = local + ROW_ROTATION * stride, *scale = local + ROW_SCALE * stride;
    Float4 q = {turn[0], turn[stride], turn[2 * stride], turn[3 * stride]};
    Float4 next = FLOAT4_PICK(q, 1, 2, 0, 3), last = FLOAT4_PICK(q, 2, 0, 1, 3), squares = q * q;
    /* Half the rotation's matrix: its diagonal, and what lies to either side of that. */
    Float4 diagonal = 0.5f - FLOAT4_PICK(squares, 1, 0, 0, 3) - FLOAT4_PICK(squares, 2, 2, 1, 3);
    Float4 twice = 2.0f * (Float4){scale[0], scale[stride], scale[2 * stride], 0};
    Float4 own = diagonal * twice, after = (q * next + last * q[3]) * twice,
           before = (q * last - next * q[3]) * twice;
    return (Descent){above.x * own[0] + above.y * after[0] + above.z * before[0],
                     above.x * before[1] + above.y * own[1] + above.z * after[1],
                     above.x * after[2] + above.y * before[2] + above.z * own[2],
                     above.origin + (above.x * local[0] + above.y * local[stride] +
                                     above.z * local[2 * stride])};
}

void affine_descend(const Affine *parent, const Transform *local, Affine *child)
{
    _Static_assert(sizeof *local == sizeof(float[GROUP_ROWS]), "laid out as a pose's rows are");
    *child = affine_of(descend(descent_of(parent), (const float *)local, 1));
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

Quat affine_local_rotation(const Affine *frame, Quat turn)
{
    Vec3 axis = VEC3(turn.x, turn.y, turn.z);
    axis = glms_vec3_scale(affine_local_axis(frame, axis), glms_vec3_norm(axis));
    return (Quat){{axis.x, axis.y, axis.z, turn.w}};
}

void joint_affine_descend(const PoseContext *context, int from, int joint, Affine *frame)
{
    enum { MAX_STEPS = 32 };
    int path[MAX_STEPS], count = 0;
    for (; joint != from && count < MAX_STEPS; joint = context->skeleton->parents[joint])
        path[count++] = joint;
    if (joint != from)
        joint_affine_descend(context, from, joint, frame);
    Descent at = descent_of(frame);
    while (count)
        at = descend(at, pose_lane(context->pose, path[--count], 0), LANES);
    *frame = affine_of(at);
}

Affine joint_affine(const PoseContext *context, int joint)
{
    float scale = context->scale;
    Affine frame = {VEC3(scale, 0, 0), VEC3(0, scale, 0), VEC3(0, 0, scale), VEC3(0, 0, 0)};
    joint_affine_descend(context, -1, joint, &frame);
    return frame;
}

Quat model_space_rotation(const PoseContext *context, int joint)
{
    Quat rotation = QUAT_IDENTITY;
    for (; joint >= 0; joint = context->skeleton->parents[joint])
        rotation = quat_mul(pose_rotation(context->pose, joint), rotation);
    return rotation;
}

void model_space_translate(const PoseContext *context, int joint, Vec3 shift)
{
    Affine parent = joint_affine(context, context->skeleton->parents[joint]);
    Transform local = pose_joint(context->pose, joint);
    local.position = glms_vec3_add(local.position, affine_local_vector(&parent, shift));
    pose_set_joint(context->pose, joint, local);
}

PoseContext pose_context_at_rest(const Skeleton *skeleton, float scale, Arena *arena)
{
    return (PoseContext){skeleton, scale, (Row *)skeleton->rest, .scratch = arena};
}
