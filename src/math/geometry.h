/* Vectors, quaternions and transforms outside the wide kernels.
 *
 * Vectors are cglm's, whose three-component functions are plain C on every platform. Its four-
 * component and matrix functions round differently per instruction set, so the simulation uses the
 * quaternions here. */
#pragma once
#define CGLM_ALL_UNALIGNED
#include <cglm/struct/vec3.h>

typedef vec3s Vec3;

typedef union {
    float raw[4];
    struct {
        float x, y, z, w;
    };
} Quat;

typedef struct {
    Vec3 position;
    Quat rotation;
    Vec3 scale;
} Transform;

/* A rigid transform. */
typedef struct {
    Vec3 position;
    Quat rotation;
} Placement;

#define VEC3(x, y, z) ((Vec3){{(x), (y), (z)}})
#define QUAT_IDENTITY ((Quat){{0, 0, 0, 1}})
#define TRANSFORM_IDENTITY ((Transform){VEC3(0, 0, 0), QUAT_IDENTITY, VEC3(1, 1, 1)})

/* Inline, since passing its halves through memory would cost more than the product. */
static inline Quat quat_mul(Quat a, Quat b)
{
    return (Quat){{a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                   a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                   a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
                   a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z}};
}

static inline float quat_dot(Quat a, Quat b)
{
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w);
}

static inline Quat quat_add_scaled(Quat a, Quat b, float scale)
{
    return (Quat){{a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale, a.w + b.w * scale}};
}

/* Zero often stands for no rotation having been given. */
static inline bool quat_is_zero(Quat q)
{
    return quat_dot(q, q) == 0;
}

Quat quat_inverse(Quat unit);
Vec3 quat_rotate(Quat unit, Vec3 v);

/* Zero becomes the identity. */
Quat quat_normalize(Quat q);

/* `q` or its negation, whichever is nearer to `side`. */
Quat quat_align(Quat q, Quat side);

/* Both take the shorter way round. */
Quat quat_nlerp(Quat a, Quat b, float t);
Quat quat_slerp(Quat a, Quat b, double t);

/* A rotation about +Y. */
Quat quat_from_yaw(double radians);

/* The angle between two rotations, 0 to pi. */
double quat_angle_between(Quat a, Quat b);

/* Rotations and scales are multiplied apart, so shear is dropped. */
Transform transform_mul(Transform parent, Transform child);
Vec3 placement_apply(Placement placement, Vec3 point);

/* From within `parent` to the space that it is in, and back. */
Placement placement_compose(Placement parent, Placement child);
Placement placement_within(Placement parent, Placement placement);
