#include "math/geometry.h"

#include "math/exact.h"

Vec3 quat_rotate(Quat unit, Vec3 v)
{
    Vec3 axis = VEC3(unit.x, unit.y, unit.z);
    Vec3 twice = glms_vec3_scale(glms_vec3_cross(axis, v), 2);
    return glms_vec3_add(glms_vec3_add(v, glms_vec3_scale(twice, unit.w)),
                         glms_vec3_cross(axis, twice));
}

/* From the chords to `b` and to its negation, which stays accurate where acos does not. */
double quat_angle_between(Quat a, Quat b)
{
    b = quat_align(b, a);
    double near = 0, far = 0;
    for (int i = 0; i < 4; i++) {
        double difference = (double)a.raw[i] - b.raw[i], sum = (double)a.raw[i] + b.raw[i];
        near += difference * difference;
        far += sum * sum;
    }
    return 4 * exact_atan2(sqrt(near), sqrt(far));
}

Quat quat_slerp(Quat a, Quat b, double t)
{
    double arc = quat_angle_between(a, b) / 2;
    if (arc < 1e-4)
        return quat_normalized_sum(a, 1 - t, quat_align(b, a), t);
    return quat_normalized_sum(a, exact_sin((1 - t) * arc), quat_align(b, a), exact_sin(t * arc));
}

Quat quat_from_yaw(double radians)
{
    return (Quat){{0, (float)exact_sin(radians / 2), 0, (float)exact_cos(radians / 2)}};
}

Transform transform_mul(Transform parent, Transform child)
{
    Placement rigid = {parent.position, parent.rotation};
    return (Transform){placement_apply(rigid, glms_vec3_mul(parent.scale, child.position)),
                       quat_mul(parent.rotation, child.rotation),
                       glms_vec3_mul(parent.scale, child.scale)};
}

Vec3 placement_apply(Placement placement, Vec3 point)
{
    return glms_vec3_add(placement.position, quat_rotate(placement.rotation, point));
}

Placement placement_compose(Placement parent, Placement child)
{
    return (Placement){placement_apply(parent, child.position),
                       quat_normalize(quat_mul(parent.rotation, child.rotation))};
}

Placement placement_within(Placement parent, Placement placement)
{
    Quat undo = quat_inverse(parent.rotation);
    return (Placement){quat_rotate(undo, glms_vec3_sub(placement.position, parent.position)),
                       quat_normalize(quat_mul(undo, placement.rotation))};
}
