#include "rig/angles.h"

#include "math/exact.h"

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
    return sine == 0 && cosine == 0 ? 0 : exact_atan2(sine, cosine);
}

double twist_of(Quat turn, Vec3 axis)
{
    turn = quat_align(turn, QUAT_IDENTITY);
    return 2 * exact_atan2(glms_vec3_dot(VEC3(turn.x, turn.y, turn.z), axis), fabsf(turn.w));
}
