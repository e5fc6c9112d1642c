/* Vectors, quaternions and affine matrices with one instance in each lane. */
#pragma once
#include "math/wide.h"

typedef struct {
    Wide x, y, z;
} WideVec;

typedef struct {
    Wide x, y, z, w;
} WideQuat;

typedef struct {
    WideVec position;
    WideQuat rotation;
    WideVec scale;
} WideTransform;

/* The images of the three axes, and of the origin. */
typedef struct {
    WideVec x, y, z, origin;
} WideMatrix;

WIDE_INLINE WideVec wvec(float x, float y, float z)
{
    return (WideVec){wide(x), wide(y), wide(z)};
}

/* As flush_tiny in math/geometry.h. */
WIDE_INLINE Wide wide_flush_tiny(Wide x)
{
    return wide_if_less(wide_abs(x), wide(0x1p-30f), wide(0), x);
}

WIDE_INLINE WideVec wvec_flush_tiny(WideVec v)
{
    return (WideVec){wide_flush_tiny(v.x), wide_flush_tiny(v.y), wide_flush_tiny(v.z)};
}

WIDE_INLINE WideVec wvec_add(WideVec a, WideVec b)
{
    return (WideVec){a.x + b.x, a.y + b.y, a.z + b.z};
}

WIDE_INLINE WideVec wvec_sub(WideVec a, WideVec b)
{
    return (WideVec){a.x - b.x, a.y - b.y, a.z - b.z};
}

WIDE_INLINE WideVec wvec_mul(WideVec a, WideVec b)
{
    return (WideVec){a.x * b.x, a.y * b.y, a.z * b.z};
}

WIDE_INLINE WideVec wvec_scale(WideVec v, Wide by)
{
    return (WideVec){v.x * by, v.y * by, v.z * by};
}

WIDE_INLINE WideVec wvec_add_scaled(WideVec a, WideVec b, Wide by)
{
    return wvec_add(a, wvec_scale(b, by));
}

WIDE_INLINE WideVec wvec_lerp(WideVec a, WideVec b, Wide t)
{
    return wvec_add_scaled(a, wvec_sub(b, a), t);
}

WIDE_INLINE Wide wvec_dot(WideVec a, WideVec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

WIDE_INLINE WideVec wvec_cross(WideVec a, WideVec b)
{
    return (WideVec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

WIDE_INLINE Wide wvec_length(WideVec v)
{
    return wide_sqrt(wvec_dot(v, v));
}

/* Zero stays zero. */
WIDE_INLINE WideVec wvec_normalize(WideVec v)
{
    return wvec_scale(v, 1.0f / wide_max(wvec_length(v), wide(1e-18f)));
}

/* The part of `v` that lies across a unit axis. */
WIDE_INLINE WideVec wvec_without(WideVec v, WideVec axis)
{
    return wvec_add_scaled(v, axis, -wvec_dot(v, axis));
}

WIDE_INLINE WideVec wvec_if_less(Wide a, Wide b, WideVec x, WideVec y)
{
    return (WideVec){wide_if_less(a, b, x.x, y.x), wide_if_less(a, b, x.y, y.y),
                     wide_if_less(a, b, x.z, y.z)};
}

WIDE_INLINE WideQuat wquat_if_less(Wide a, Wide b, WideQuat x, WideQuat y)
{
    return (WideQuat){wide_if_less(a, b, x.x, y.x), wide_if_less(a, b, x.y, y.y),
                      wide_if_less(a, b, x.z, y.z), wide_if_less(a, b, x.w, y.w)};
}

WIDE_INLINE Wide wquat_dot(WideQuat a, WideQuat b)
{
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w);
}

WIDE_INLINE WideQuat wquat_scale(WideQuat q, Wide by)
{
    return (WideQuat){q.x * by, q.y * by, q.z * by, q.w * by};
}

WIDE_INLINE WideQuat wquat_add_scaled(WideQuat a, WideQuat b, Wide by)
{
    return (WideQuat){a.x + b.x * by, a.y + b.y * by, a.z + b.z * by, a.w + b.w * by};
}

/* Adds `q` to a weighted sum, on the sum's side of the sphere. */
WIDE_INLINE WideQuat wquat_accumulate(WideQuat sum, WideQuat q, Wide weight)
{
    return wquat_add_scaled(sum, q, wide_flip(weight, wquat_dot(sum, q)));
}

WIDE_INLINE WideQuat wquat_normalize(WideQuat q)
{
    return wquat_scale(q, 1.0f / wide_sqrt(wquat_dot(q, q)));
}

WIDE_INLINE WideQuat wquat_mul(WideQuat a, WideQuat b)
{
    return (WideQuat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                      a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                      a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
                      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

WIDE_INLINE WideVec wquat_rotate(WideQuat q, WideVec v)
{
    WideVec axis = {q.x, q.y, q.z};
    WideVec twice = wvec_scale(wvec_cross(axis, v), wide(2));
    return wvec_add(wvec_add_scaled(v, twice, q.w), wvec_cross(axis, twice));
}

WIDE_INLINE WideVec wmatrix_direction(WideMatrix m, WideVec v)
{
    return wvec_add_scaled(wvec_add_scaled(wvec_scale(m.x, v.x), m.y, v.y), m.z, v.z);
}

WIDE_INLINE WideVec wmatrix_point(WideMatrix m, WideVec v)
{
    return wvec_add(wmatrix_direction(m, v), m.origin);
}

/* The matrix of a translation, rotation and scale. */
WIDE_INLINE WideMatrix wmatrix_of(WideVec position, WideQuat q, WideVec scale)
{
    Wide x2 = q.x + q.x, y2 = q.y + q.y, z2 = q.z + q.z;
    Wide xx = q.x * x2, yy = q.y * y2, zz = q.z * z2;
    Wide xy = q.x * y2, xz = q.x * z2, yz = q.y * z2;
    Wide wx = q.w * x2, wy = q.w * y2, wz = q.w * z2;
    return (WideMatrix){wvec_scale((WideVec){1.0f - (yy + zz), xy + wz, xz - wy}, scale.x),
                        wvec_scale((WideVec){xy - wz, 1.0f - (xx + zz), yz + wx}, scale.y),
                        wvec_scale((WideVec){xz + wy, yz - wx, 1.0f - (xx + yy)}, scale.z),
                        position};
}

/* `parent` times the matrix of a transform. */
WIDE_INLINE WideMatrix wmatrix_child(WideMatrix parent, WideTransform child)
{
    WideMatrix own = wmatrix_of(child.position, child.rotation, child.scale);
    return (WideMatrix){wmatrix_direction(parent, own.x), wmatrix_direction(parent, own.y),
                        wmatrix_direction(parent, own.z), wmatrix_point(parent, child.position)};
}

/* In rows, each component is one row. AVX-512 is wider than they are. */
#ifndef WIDE_AVX512
WIDE_INLINE WideVec wvec_load(const Row *rows, int lane)
{
    return (WideVec){wide_load(rows, lane), wide_load(rows + 1, lane), wide_load(rows + 2, lane)};
}

WIDE_INLINE void wvec_store(Row *rows, int lane, WideVec v)
{
    wide_store(rows, lane, v.x);
    wide_store(rows + 1, lane, v.y);
    wide_store(rows + 2, lane, v.z);
}

WIDE_INLINE WideQuat wquat_load(const Row *rows, int lane)
{
    WideVec v = wvec_load(rows, lane);
    return (WideQuat){v.x, v.y, v.z, wide_load(rows + 3, lane)};
}

WIDE_INLINE void wquat_store(Row *rows, int lane, WideQuat q)
{
    wvec_store(rows, lane, (WideVec){q.x, q.y, q.z});
    wide_store(rows + 3, lane, q.w);
}
#endif
