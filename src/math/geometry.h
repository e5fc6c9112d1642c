/* Vectors, quaternions and transforms outside the wide kernels.
 *
 * Vectors are cglm's, whose three-component functions are plain C on every platform. Its four-
 * component and matrix functions round differently per instruction set, so the simulation uses the
 * quaternions here. */
#pragma once
#define CGLM_ALL_UNALIGNED
#include <cglm/struct/vec3.h>

#include "math/float4.h"

typedef vec3s Vec3;

typedef union {
    float raw[4];
    struct {
        float x, y, z, w;
    };
    PackedFloat4 all;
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

/* Some processors take a hundred times as long over denormal numbers, and WebAssembly has no mode
 * that flushes them. So what is loaded or decays becomes 0 below 1e-9, whose fourth power is still
 * a normal float. */
static inline float flush_tiny(float x)
{
    return fabsf(x) < 0x1p-30f ? 0 : x;
}

static inline Vec3 vec3_flush_tiny(Vec3 v)
{
    return VEC3(flush_tiny(v.x), flush_tiny(v.y), flush_tiny(v.z));
}

/* These are inline, since passing a quaternion in halves would cost more than they do. */
static inline Quat quat_mul(Quat a, Quat b)
{
    const Float4 p = a.all, q = b.all, signs = {1, 1, 1, -1};
    return (Quat){.all = FLOAT4_PICK(p, 3, 3, 3, 3) * q +
                         FLOAT4_PICK(p, 0, 1, 2, 0) * FLOAT4_PICK(q, 3, 3, 3, 0) * signs +
                         FLOAT4_PICK(p, 1, 2, 0, 1) * FLOAT4_PICK(q, 2, 0, 1, 1) * signs -
                         FLOAT4_PICK(p, 2, 0, 1, 2) * FLOAT4_PICK(q, 1, 2, 0, 2)};
}

static inline float quat_dot(Quat a, Quat b)
{
    Float4 products = a.all * b.all, pairs = products + FLOAT4_PICK(products, 1, 0, 3, 2);
    return pairs[0] + pairs[2];
}

static inline Quat quat_add_scaled(Quat a, Quat b, float scale)
{
    return (Quat){.all = a.all + b.all * scale};
}

/* Zero often stands for no rotation having been given. */
static inline bool quat_is_zero(Quat q)
{
    return quat_dot(q, q) == 0;
}

static inline Quat quat_inverse(Quat unit)
{
    return (Quat){.all = float4_flip(unit.all, (Float4){-0.0f, -0.0f, -0.0f, 0})};
}

/* `q` or its negation, whichever is nearer to `side`. */
static inline Quat quat_align(Quat q, Quat side)
{
    return (Quat){.all = quat_dot(q, side) < 0 ? -q.all : q.all};
}

/* Of the direction of (x, y) and (z, w). Zero becomes the identity. */
static inline Quat quat_from_halves(Double2 low, Double2 high)
{
    Double2 low_squares = low * low, high_squares = high * high;
    double square = low_squares[0] + low_squares[1] + high_squares[0] + high_squares[1];
    if (square == 0)
        return QUAT_IDENTITY;
    double length = sqrt(square);
    return (Quat){.all = float4_join(low / length, high / length)};
}

/* Zero becomes the identity. */
static inline Quat quat_normalize(Quat q)
{
    return quat_from_halves(float4_low(q.all), float4_high(q.all));
}

static inline Quat quat_normalized_sum(Quat a, double a_weight, Quat b, double b_weight)
{
    return quat_from_halves(float4_low(a.all) * a_weight + float4_low(b.all) * b_weight,
                            float4_high(a.all) * a_weight + float4_high(b.all) * b_weight);
}

/* This and the next take the shorter way round. */
static inline Quat quat_nlerp(Quat a, Quat b, float t)
{
    return quat_normalized_sum(a, 1.0 - t, quat_align(b, a), t);
}

Quat quat_slerp(Quat a, Quat b, double t);

Vec3 quat_rotate(Quat unit, Vec3 v);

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
