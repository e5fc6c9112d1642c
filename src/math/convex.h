/* Distances between spheres, capsules and boxes, and when moving ones first touch. In doubles, so
 * that a ray from far away keeps its precision. */
#pragma once
#include "math/geometry.h"

typedef struct {
    double x, y, z;
} Point;

static inline Point point_of(Vec3 v)
{
    return (Point){v.x, v.y, v.z};
}

static inline Point point_add_scaled(Point a, Point b, double scale)
{
    return (Point){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

static inline Point point_sub(Point a, Point b)
{
    return (Point){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Point point_scale(Point a, double scale)
{
    return (Point){a.x * scale, a.y * scale, a.z * scale};
}

static inline Point point_lerp(Point a, Point b, double t)
{
    return point_add_scaled(a, point_sub(b, a), t);
}

static inline double point_dot(Point a, Point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double point_length(Point a)
{
    return sqrt(point_dot(a, a));
}

/* A turn and then a move. */
typedef struct {
    Point axes[3], origin;
} Basis;

Basis basis_of(Placement placement);
Basis basis_inverse(const Basis *rigid);
Point basis_direction(const Basis *basis, Point direction);
Point basis_point(const Basis *basis, Point point);

/* All that is within `radius` of a core, which reaches from `centre` both ways along each of its
 * axes. So a sphere has none, a capsule one and a box three. */
typedef struct {
    Point centre, axes[3];
    int axis_count;
    double radius;
    bool is_half_space; /* instead, all that lies behind the unit normal axes[0] */
} Convex;

Convex convex_capsule(Point from, Point to, double radius);
Convex convex_moved(const Convex *shape, const Basis *by);

/* The radius about its centre that holds all of it. */
double convex_extent(const Convex *shape);

typedef struct {
    double distance; /* 0 or less if they overlap */
    Point normal;    /* out of the second shape; zero if their cores meet */
    Point position;  /* the second's nearest point to the first, or a point in both */
} Gap;

/* Only `b` may be a half-space. */
Gap convex_gap(const Convex *a, const Convex *b);

/* Each shape changes evenly from its first form, at time 0, to its second, at 1. Returns when they
 * first come within `tolerance`, and sets `contact`; or -1 if they never do. */
double convex_meet(const Convex a[2], const Convex b[2], double tolerance, Gap *contact);

/* The same for `a` travelling at most `length` along a unit direction while `b` stands still.
 * Returns how far it gets, or -1. */
double convex_cast(const Convex *a, Point direction, double length, const Convex *b,
                   double tolerance, Gap *contact);
