#include "rig/angles.h"

#include "base/memory.h"
#include "math/exact.h"

/* Halving the angle twice brings it under 0.2, where five terms of the series are within 2e-9. */
double quick_atan2(double y, double x)
{
    double high = MAX(fabs(x), fabs(y));
    if (high == 0)
        return 0;
    double t = MIN(fabs(x), fabs(y)) / high;
    t /= 1 + sqrt(1 + t * t);
    t /= 1 + sqrt(1 + t * t);
    double s = t * t, angle = 4 * t * (1 - s * (1.0 / 3 - s * (1.0 / 5 - s * (1.0 / 7 - s / 9))));
    angle = fabs(y) > fabs(x) ? PI / 2 - angle : angle;
    return copysign(x < 0 ? PI - angle : angle, y);
}

/* The series for a quarter of the angle, which is then doubled. */
Quat quick_rotation(Vec3 unit_axis, double radians)
{
    if (fabs(radians) > PI)
        radians = remainder(radians, 2 * PI);
    double t = radians / 4, s = t * t;
    double sine = t * (1 - s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s / 362880))));
    Vec3 v = glms_vec3_scale(unit_axis, (float)(2 * sine * sqrt(1 - sine * sine)));
    return (Quat){{v.x, v.y, v.z, (float)(1 - 2 * sine * sine)}};
}

double quick_angle(Vec3 a, Vec3 b)
{
    return quick_atan2(glms_vec3_norm(glms_vec3_cross(a, b)), glms_vec3_dot(a, b));
}

double quick_angle_apart(Quat a, Quat b)
{
    Quat turn = quat_mul(a, quat_inverse(b));
    return 2 * quick_atan2(glms_vec3_norm(VEC3(turn.x, turn.y, turn.z)), fabsf(turn.w));
}

Quat turn_between(Vec3 from, Vec3 to, Vec3 spare_axis)
{
    Quat arc = quat_arc(from, to);
    if (arc.w > 1e-3f)
        return arc;
    Vec3 axis = vec3_across(vec3_unit(spare_axis), vec3_unit(from));
    if (glms_vec3_norm2(axis) < 1e-6f)
        return arc;
    axis = vec3_unit(axis);
    return quat_mul(quat_arc(glms_vec3_negate(from), to), (Quat){{axis.x, axis.y, axis.z, 0}});
}

double angle_about(Vec3 from, Vec3 to, Vec3 axis)
{
    float sine = glms_vec3_dot(glms_vec3_cross(from, to), axis);
    float cosine = glms_vec3_dot(vec3_across(from, axis), vec3_across(to, axis));
    return quick_atan2(sine, cosine);
}

double twist_of(Quat turn, Vec3 axis)
{
    turn = quat_align(turn, QUAT_IDENTITY);
    return 2 * quick_atan2(glms_vec3_dot(VEC3(turn.x, turn.y, turn.z), axis), fabsf(turn.w));
}
