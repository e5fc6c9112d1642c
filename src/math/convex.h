/* Distances between spheres, capsules and boxes, and when moving ones first touch. In doubles, so
 * that a ray from far away keeps its precision. */
#pragma once
#include "math/geometry.h"

typedef struct {
    double x, y, z;
} DVec3;

static inline DVec3 point_of(Vec3 v)
{
    return (DVec3){v.x, v.y, v.z};
}

static inline DVec3 point_add_scaled(DVec3 a, DVec3 b, double scale)
{
    return (DVec3){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

static inline DVec3 point_sub(DVec3 a, DVec3 b)
{
    return (DVec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline DVec3 point_scale(DVec3 a, double scale)
{
    return (DVec3){a.x * scale, a.y * scale, a.z * scale};
}

static inline DVec3 point_lerp(DVec3 a, DVec3 b, double t)
{
    return point_add_scaled(a, point_sub(b, a), t);
}

static inline double point_dot(DVec3 a, DVec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double point_length(DVec3 a)
{
    return sqrt(point_dot(a, a));
}

/* A rotation and then a translation. */
typedef struct {
    DVec3 axes[3], origin;
} Basis;

Basis basis_of(Placement placement);
Basis basis_inverse(const Basis *rigid);
DVec3 basis_direction(const Basis *basis, DVec3 direction);
DVec3 basis_point(const Basis *basis, DVec3 point);

/* All that is within `radius` of a core, which reaches from `centre` both ways along each of its
 * axes. So a sphere has none, a capsule one and a box three. */
typedef struct {
    DVec3 centre, axes[3];
    int axis_count;
    double radius;
    bool is_half_space; /* instead, all that lies behind the unit normal axes[0] */
} Convex;

Convex convex_capsule(DVec3 from, DVec3 to, double radius);
Convex convex_moved(const Convex *shape, const Basis *by);

/* The radius about its centre that holds all of it. */
double convex_extent(const Convex *shape);

typedef struct {
    double distance; /* 0 or less if they overlap */
    DVec3 normal;    /* out of the second shape; zero if their cores meet */
    DVec3 position;  /* the second's nearest point to the first, or a point in both */
} Separation;

/* Only `b` may be a half-space. */
Separation convex_gap(const Convex *a, const Convex *b);

/* The same for the convex hull of some points in place of `b`. */
Separation convex_gap_to_hull(const Convex *a, const DVec3 *points, int count);

/* How far `a` is beyond `b` along a unit normal, which is at most their distance. Neither is a
 * half-space. */
double convex_gap_along(const Convex *a, const Convex *b, DVec3 normal);

/* Each shape changes evenly from its first form, at time 0, to its second, at 1. Returns when they
 * first come within `tolerance`, and sets `contact`; or -1 if they never do. */
double convex_meet(const Convex a[2], const Convex b[2], double tolerance, Separation *contact);

/* The same for `a` travelling at most `length` along a unit direction while `b` stands still.
 * Returns how far it gets, or -1. */
double convex_cast(const Convex *a, DVec3 direction, double length, const Convex *b,
                   double tolerance, Separation *contact);

/* convex_meet, for the convex hull of some points that stand still in place of `b`. */
double convex_meet_hull(const Convex a[2], const DVec3 *points, int count, double tolerance,
                        Separation *contact);
