#include "rig/joint_limit.h"

#include "math/exact.h"
#include "rig/angles.h"

/* Into the range, by the shorter way round the circle. */
static double clamp_angle(double angle, double min, double max)
{
    double middle = (min + max) / 2;
    if (fabs(angle - middle) > PI)
        angle += angle < middle ? 2 * PI : -2 * PI;
    return angle < min ? min : angle > max ? max : angle;
}

bool joint_limit_apply(const JointLimit *limit, Quat *rotation)
{
    if (limit->kind == LIMIT_NONE)
        return false;
    Quat change = quat_mul(quat_inverse(limit->rest), *rotation), swing = QUAT_IDENTITY;
    double twist = twist_of(change, limit->axis);
    double allowed = clamp_angle(twist, limit->min, limit->max);
    bool outside = allowed <= limit->min || allowed >= limit->max;
    if (limit->kind == LIMIT_CONE) {
        Vec3 bone = quat_rotate(change, limit->axis);
        if (quick_angle(limit->axis, bone) > limit->max_swing) {
            swing = quick_rotation(vec3_unit(glms_vec3_cross(limit->axis, bone)), limit->max_swing);
            outside = true;
        } else if (outside) {
            swing = quat_arc(limit->axis, bone);
        } else {
            return false;
        }
    }
    *rotation = quat_normalize(
        quat_mul(quat_mul(limit->rest, swing), quick_rotation(limit->axis, allowed)));
    return outside;
}
