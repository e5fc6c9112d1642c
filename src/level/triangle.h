/* One triangle against points, segments and moving capsules. It has two sides, and no thickness. */
#pragma once
#include <stdint.h>

#include "math/convex.h"

typedef struct {
    DVec3 corners[3];
    DVec3 normal;  /* of unit length, by the winding, which says nothing of where outside is */
    int32_t level; /* its level's place among the world's */
    int32_t index; /* its place in that level's model */
} LevelTriangle;

/* All that is within `radius` of a segment. With both ends in one place it is a sphere. */
typedef struct {
    DVec3 from, to;
    double radius;
} LevelCapsule;

typedef struct {
    double distance; /* a gap, which is negative for an overlap; or how far a cast got */
    DVec3 position;  /* on the triangle */
    DVec3 normal;    /* of unit length, from there to the shape; at an edge it is not the face's */
} TriangleContact;

static inline DVec3 point_cross(DVec3 a, DVec3 b)
{
    return (DVec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* The face's normal on the side that `direction` points to. */
static inline DVec3 triangle_facing(const LevelTriangle *triangle, DVec3 direction)
{
    return point_scale(triangle->normal, point_dot(triangle->normal, direction) < 0 ? -1 : 1);
}

DVec3 triangle_nearest(const LevelTriangle *triangle, DVec3 point);

/* Where the segment touches or crosses it, the gap is -radius, and the normal is the face's on the
 * side of the segment's middle. */
TriangleContact triangle_gap(const LevelTriangle *triangle, const LevelCapsule *capsule);

/* The same for any shape but a half-space. Where the cores meet the normal is zero. */
TriangleContact triangle_gap_to_convex(const LevelTriangle *triangle, const Convex *shape);

/* Moves the capsule at most `length` along a unit direction, until it is within a nanometre. One
 * that starts so near hits at 0, but only if it is moving further in. */
bool triangle_cast(const LevelTriangle *triangle, const LevelCapsule *capsule, DVec3 direction,
                   double length, TriangleContact *contact);
