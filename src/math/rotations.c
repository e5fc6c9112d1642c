#include "math/rotations.h"

#include "math/exact.h"

Quat quat_about(Vec3 unit_axis, double radians)
{
    Vec3 v = glms_vec3_scale(unit_axis, (float)exact_sin(radians / 2));
    return (Quat){{v.x, v.y, v.z, (float)exact_cos(radians / 2)}};
}

Vec3 quat_to_rotation_vector(Quat unit)
{
    Vec3 v = VEC3(unit.x, unit.y, unit.z);
    return glms_vec3_scale(vec3_unit(v), (float)(2 * exact_atan2(glms_vec3_norm(v), unit.w)));
}

Quat quat_from_rotation_vector(Vec3 v)
{
    return quat_about(vec3_unit(v), glms_vec3_norm(v));
}

Quat quat_power(Quat unit, float amount)
{
    return quat_from_rotation_vector(glms_vec3_scale(quat_to_rotation_vector(unit), amount));
}

Quat quat_arc(Vec3 from, Vec3 to)
{
    from = vec3_unit(from);
    to = vec3_unit(to);
    Vec3 halfway = glms_vec3_add(from, to);
    if (glms_vec3_norm2(halfway) < 1e-10f)
        halfway = glms_vec3_cross(from, fabsf(from.z) < 0.9f ? VEC3(0, 0, 1) : VEC3(0, 1, 0));
    Vec3 axis = glms_vec3_cross(from, halfway);
    return quat_normalize((Quat){{axis.x, axis.y, axis.z, glms_vec3_dot(from, halfway)}});
}

Quat quat_twist(Quat unit, Vec3 unit_axis)
{
    Vec3 v = glms_vec3_scale(unit_axis, glms_vec3_dot(VEC3(unit.x, unit.y, unit.z), unit_axis));
    return quat_normalize((Quat){{v.x, v.y, v.z, unit.w}});
}

Quat quat_from_axes(Vec3 x, Vec3 y)
{
    Quat tilt = quat_arc(VEC3(0, 1, 0), y);
    Vec3 own = quat_rotate(quat_inverse(tilt), x);
    return quat_mul(tilt, quat_from_yaw(exact_atan2(-own.z, own.x)));
}

Quat quat_in_frame(Quat frame, Quat turn)
{
    return quat_mul(quat_inverse(frame), quat_mul(turn, frame));
}

double vec3_angle_between(Vec3 a, Vec3 b)
{
    a = vec3_unit(a);
    b = vec3_unit(b);
    float sine = glms_vec3_norm(glms_vec3_cross(a, b)), cosine = glms_vec3_dot(a, b);
    return sine == 0 && cosine == 0 ? 0 : exact_atan2(sine, cosine);
}

Vec3 vec3_unit(Vec3 v)
{
    double length = sqrt((double)v.x * v.x + (double)v.y * v.y + (double)v.z * v.z);
    if (!(length > 0))
        return VEC3(0, 0, 0);
    return VEC3((float)(v.x / length), (float)(v.y / length), (float)(v.z / length));
}

Vec3 vec3_nearest_axis(Vec3 v)
{
    int best = 1;
    for (int axis = 0; axis < 3; axis++)
        best = fabsf(v.raw[axis]) > fabsf(v.raw[best]) ? axis : best;
    Vec3 unit = VEC3(0, 0, 0);
    unit.raw[best] = v.raw[best] < 0 ? -1 : 1;
    return unit;
}

Vec3 vec3_across(Vec3 v, Vec3 unit_axis)
{
    return glms_vec3_sub(v, glms_vec3_scale(unit_axis, glms_vec3_dot(v, unit_axis)));
}
