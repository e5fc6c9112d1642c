#include "level/triangle.h"

#include "base/memory.h"

enum { MAX_ADVANCES = 64 };

/* Metres within which a cast has arrived, and points have no direction between them. */
static const double TOUCHING = 1e-9;

/* A cast that closes by less for each metre is sliding along. */
static const double MIN_CLOSING = 1e-9;

static DVec3 edge_of(const LevelTriangle *triangle, int i)
{
    return point_sub(triangle->corners[i == 2 ? 0 : i + 1], triangle->corners[i]);
}

/* Whether a point lies outside an edge, seen along the normal. */
static bool is_beyond(const LevelTriangle *triangle, int edge, DVec3 point)
{
    DVec3 offset = point_sub(point, triangle->corners[edge]);
    return point_dot(point_cross(edge_of(triangle, edge), offset), triangle->normal) < 0;
}

static bool is_over_face(const LevelTriangle *triangle, DVec3 point)
{
    return !is_beyond(triangle, 0, point) && !is_beyond(triangle, 1, point) &&
           !is_beyond(triangle, 2, point);
}

static double height_of(const LevelTriangle *triangle, DVec3 point)
{
    return point_dot(point_sub(point, triangle->corners[0]), triangle->normal);
}

static double unit_clamp(double x)
{
    return x > 0 ? MIN(x, 1) : 0;
}

/* The nearest pair so far. */
typedef struct {
    DVec3 on_triangle, between;
    double square;
} NearestPair;

static void offer(NearestPair *pair, DVec3 on_triangle, DVec3 other)
{
    DVec3 between = point_sub(other, on_triangle);
    double square = point_dot(between, between);
    if (square < pair->square)
        *pair = (NearestPair){on_triangle, between, square};
}

DVec3 triangle_nearest(const LevelTriangle *triangle, DVec3 point)
{
    NearestPair pair = {.square = INFINITY};
    for (int i = 0; i < 3; i++) {
        if (!is_beyond(triangle, i, point))
            continue;
        DVec3 start = triangle->corners[i], edge = edge_of(triangle, i);
        double along = point_dot(point_sub(point, start), edge) / point_dot(edge, edge);
        offer(&pair, point_add_scaled(start, edge, unit_clamp(along)), point);
    }
    return pair.square < INFINITY
               ? pair.on_triangle
               : point_add_scaled(point, triangle->normal, -height_of(triangle, point));
}

/* Ericson, Real-Time Collision Detection, 5.1.9. Neither segment is a point. */
static void offer_segments(NearestPair *pair, DVec3 start, DVec3 edge, DVec3 from, DVec3 axis)
{
    DVec3 offset = point_sub(start, from);
    double a = point_dot(edge, edge), b = point_dot(edge, axis), c = point_dot(edge, offset);
    double e = point_dot(axis, axis), f = point_dot(axis, offset), area = a * e - b * b;
    double s = area > 0 ? unit_clamp((b * f - c * e) / area) : 0;
    double t = unit_clamp((b * s + f) / e);
    s = unit_clamp((b * t - c) / a);
    offer(pair, point_add_scaled(start, edge, s), point_add_scaled(from, axis, t));
}

static NearestPair nearest_to_segment(const LevelTriangle *triangle, DVec3 from, DVec3 to)
{
    NearestPair pair = {.square = INFINITY};
    DVec3 axis = point_sub(to, from);
    if (point_dot(axis, axis) == 0) {
        offer(&pair, triangle_nearest(triangle, from), from);
        return pair;
    }
    /* The segment's point that is nearest to the plane settles it, if it is over the face. */
    double first = height_of(triangle, from), last = height_of(triangle, to);
    double t = first == last ? 0 : unit_clamp(first / (first - last));
    DVec3 lowest = point_add_scaled(from, axis, t);
    if (is_over_face(triangle, lowest)) {
        offer(&pair, point_add_scaled(lowest, triangle->normal, -height_of(triangle, lowest)),
              lowest);
        return pair;
    }
    for (int i = 0; i < 3; i++)
        offer_segments(&pair, triangle->corners[i], edge_of(triangle, i), from, axis);
    return pair;
}

TriangleContact triangle_gap(const LevelTriangle *triangle, const LevelCapsule *capsule)
{
    NearestPair pair = nearest_to_segment(triangle, capsule->from, capsule->to);
    double apart = sqrt(pair.square);
    if (apart > TOUCHING)
        return (TriangleContact){apart - capsule->radius, pair.on_triangle,
                                 point_scale(pair.between, 1 / apart)};
    DVec3 middle = point_lerp(capsule->from, capsule->to, 0.5);
    return (TriangleContact){-capsule->radius, pair.on_triangle,
                             triangle_facing(triangle, point_sub(middle, pair.on_triangle))};
}

TriangleContact triangle_gap_to_convex(const LevelTriangle *triangle, const Convex *shape)
{
    Separation gap = convex_gap_to_hull(shape, triangle->corners, 3);
    return (TriangleContact){gap.distance, gap.position, gap.normal};
}

/* The gap is a convex function of the way travelled, so Newton's steps never pass its zero. */
bool triangle_cast(const LevelTriangle *triangle, const LevelCapsule *capsule, DVec3 direction,
                   double length, TriangleContact *contact)
{
    TriangleContact gap = triangle_gap(triangle, capsule);
    double travelled = 0;
    for (int i = 0; i < MAX_ADVANCES; i++) {
        double closing = -point_dot(gap.normal, direction);
        if (!(closing > MIN_CLOSING))
            return false;
        if (gap.distance <= TOUCHING)
            break;
        travelled += gap.distance / closing;
        if (travelled > length)
            return false;
        LevelCapsule moved = {point_add_scaled(capsule->from, direction, travelled),
                              point_add_scaled(capsule->to, direction, travelled), capsule->radius};
        DVec3 approach = gap.normal;
        gap = triangle_gap(triangle, &moved);
        if (gap.distance <= -capsule->radius)
            gap.normal = approach;
    }
    *contact = (TriangleContact){travelled, gap.position, gap.normal};
    return true;
}
