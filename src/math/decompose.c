#include "math/decompose.h"

static bool is_zero(Vec3 v)
{
    return v.x == 0 && v.y == 0 && v.z == 0;
}

/* Returns the length, and makes `v` unit length unless it is zero. */
static float take_length(Vec3 *v)
{
    double length = sqrt((double)v->x * v->x + (double)v->y * v->y + (double)v->z * v->z);
    for (int i = 0; i < 3 && length > 0; i++)
        v->raw[i] = (float)(v->raw[i] / length);
    return (float)length;
}

/* A unit vector at right angles to `unit`, as near as can be to the coordinate axis `wanted`. */
static Vec3 perpendicular(Vec3 unit, int wanted)
{
    int axis = fabsf(unit.raw[wanted]) < 0.9f ? wanted : (wanted + 1) % 3;
    Vec3 v = glms_vec3_scale(unit, -unit.raw[axis]);
    v.raw[axis] += 1;
    take_length(&v);
    return v;
}

/* An axis of zero scale has lost its direction, so it gets one that fits the others. */
static void restore_lost_axes(Vec3 axes[3])
{
    for (int i = 0; i < 3; i++) {
        if (!is_zero(axes[i]))
            continue;
        Vec3 next = axes[(i + 1) % 3], last = axes[(i + 2) % 3];
        axes[i] = glms_vec3_cross(next, last);
        if (take_length(&axes[i]) == 0)
            axes[i] = perpendicular(is_zero(next) ? last : next, i);
    }
}

static void take_out_mirror(Vec3 axes[3], Vec3 *scale)
{
    if (glms_vec3_dot(glms_vec3_cross(axes[0], axes[1]), axes[2]) >= 0)
        return;
    int most_reversed = 0;
    for (int i = 1; i < 3; i++) {
        if (axes[i].raw[i] < axes[most_reversed].raw[most_reversed])
            most_reversed = i;
    }
    axes[most_reversed] = glms_vec3_negate(axes[most_reversed]);
    scale->raw[most_reversed] = -scale->raw[most_reversed];
}

/* Each candidate is the rotation times one of its own components; the largest is most accurate. */
static Quat rotation_of_axes(Vec3 x, Vec3 y, Vec3 z)
{
    const Quat candidates[] = {
        {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y}},
        {{x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z}},
        {{x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x}},
        {{y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}},
    };
    int best = 3;
    for (int i = 0; i < 3; i++) {
        if (candidates[i].raw[i] > candidates[best].raw[best])
            best = i;
    }
    return quat_normalize(candidates[best]);
}

Transform transform_from_matrix(const float matrix[16])
{
    Vec3 axes[3], scale;
    for (int i = 0; i < 3; i++) {
        axes[i] = VEC3(matrix[4 * i], matrix[4 * i + 1], matrix[4 * i + 2]);
        scale.raw[i] = take_length(&axes[i]);
    }
    restore_lost_axes(axes);
    take_out_mirror(axes, &scale);
    return (Transform){VEC3(matrix[12], matrix[13], matrix[14]),
                       rotation_of_axes(axes[0], axes[1], axes[2]), scale};
}
