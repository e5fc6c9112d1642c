#include "pose/pose_error.h"

#include "base/memory.h"

typedef struct {
    Vec3 x, y, z;
} Axes;

static Vec3 along(Axes axes, float x, float y, float z)
{
    return VEC3(axes.x.x * x + axes.y.x * y + axes.z.x * z,
                axes.x.y * x + axes.y.y * y + axes.z.y * z,
                axes.x.z * x + axes.y.z * y + axes.z.z * z);
}

static Axes child_axes(Axes parent, Quat q, Vec3 scale)
{
    float xx = 2 * q.x * q.x, yy = 2 * q.y * q.y, zz = 2 * q.z * q.z;
    float xy = 2 * q.x * q.y, xz = 2 * q.x * q.z, yz = 2 * q.y * q.z;
    float wx = 2 * q.w * q.x, wy = 2 * q.w * q.y, wz = 2 * q.w * q.z;
    return (Axes){glms_vec3_scale(along(parent, 1 - yy - zz, xy + wz, xz - wy), scale.x),
                  glms_vec3_scale(along(parent, xy - wz, 1 - xx - zz, yz + wx), scale.y),
                  glms_vec3_scale(along(parent, xz + wy, yz - wx, 1 - xx - yy), scale.z)};
}

void pose_place_joints(const Skeleton *skeleton, const Row *pose, Transform *model, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Axes *axes = ARENA_TAKE(scratch, Axes, skeleton->joint_count + 1) + 1;
    axes[-1] = (Axes){VEC3(1, 0, 0), VEC3(0, 1, 0), VEC3(0, 0, 1)};
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        Transform above = parent < 0 ? TRANSFORM_IDENTITY : model[parent];
        Transform local = pose_joint(pose, joint);
        local.rotation = quat_normalize(local.rotation);
        Vec3 offset = along(axes[parent], local.position.x, local.position.y, local.position.z);
        axes[joint] = child_axes(axes[parent], local.rotation, local.scale);
        model[joint] = (Transform){glms_vec3_add(above.position, offset),
                                   quat_mul(above.rotation, local.rotation),
                                   glms_vec3_mul(above.scale, local.scale)};
    }
    arena_rewind(scratch, mark);
}

PoseError joint_error(Transform wanted, Transform got, Transform rest, float shell)
{
    Quat between = quat_mul(quat_inverse(wanted.rotation), got.rotation);
    float turn = 2 * glms_vec3_norm(VEC3(between.x, between.y, between.z));
    float usual = MAX(largest_scale(rest), largest_scale(wanted));
    float stretch = glms_vec3_max(glms_vec3_abs(glms_vec3_sub(wanted.scale, got.scale)));
    float spread = turn + (usual > 0 ? stretch / usual : 0);
    return (PoseError){glms_vec3_distance(wanted.position, got.position) + shell * spread, turn, 0};
}

ErrorMeter error_meter_start(Arena *scratch, const Skeleton *skeleton, float shell)
{
    ErrorMeter meter = {skeleton,
                        shell,
                        .rest = ARENA_TAKE(scratch, Transform, skeleton->joint_count),
                        .wanted = ARENA_TAKE(scratch, Transform, skeleton->joint_count),
                        .got = ARENA_TAKE(scratch, Transform, skeleton->joint_count),
                        .scratch = scratch};
    pose_place_joints(skeleton, skeleton->rest, meter.rest, scratch);
    return meter;
}

/* What overflows counts as infinitely far off. */
static void keep_worst(float *worst, float value)
{
    *worst = isnan(value) ? INFINITY : MAX(*worst, value);
}

void error_meter_compare(ErrorMeter *meter, const Row *wanted, const Row *got)
{
    const Skeleton *skeleton = meter->skeleton;
    pose_place_joints(skeleton, wanted, meter->wanted, meter->scratch);
    pose_place_joints(skeleton, got, meter->got, meter->scratch);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        PoseError off =
            joint_error(meter->wanted[joint], meter->got[joint], meter->rest[joint], meter->shell);
        keep_worst(&meter->worst.distance, off.distance);
        keep_worst(&meter->worst.turn, off.turn);
    }
    for (int i = 0; i < skeleton->morphs.count + skeleton->curves.count; i++)
        keep_worst(&meter->worst.scalar,
                   fabsf(pose_scalar(skeleton, wanted, i) - pose_scalar(skeleton, got, i)));
}

float error_meter_size(const ErrorMeter *meter)
{
    Vec3 low = VEC3(INFINITY, INFINITY, INFINITY), high = glms_vec3_negate(low);
    for (int joint = 0; joint < meter->skeleton->joint_count; joint++) {
        low = glms_vec3_minv(low, meter->rest[joint].position);
        high = glms_vec3_maxv(high, meter->rest[joint].position);
    }
    float size = glms_vec3_distance(low, high);
    return isfinite(size) && size > 1e-6f ? size : 1;
}
