/* Rays against levels. A triangle is not grown to close the gaps beside it, since that would move
 * every outline, and put false faces in front of every inner edge. A ray that passes just outside
 * one hits its plane only if others lie just as near on the ray's other side. */
#include "base/memory.h"
#include "level/search.h"

/* Metres by which a triangle is grown after all, so that rounding opens no seam. */
static const double SEAM = 1e-9;

/* A hit so soon after a gap, on a face that is within 45 degrees of the gap's, is the truer one. */
static const double SAME_SURFACE = 4 * LEVEL_GAP, SAME_FACING = 0.7;

/* Across the corners of four tiles. */
static const double WIDEST_SPAN = 1.5 * LEVEL_GAP;

/* Allowances for rounding: in metres, and in the sum of two cosines. */
static const double MEETS = 1e-5, HALF_TURN = 1e-5;

typedef struct {
    LevelSet set;
    const PlacedLevel *level;
    DVec3 origin, direction; /* in the level's space */
    LevelHit *best;
    LevelHit exact;   /* of the first pass */
    double near_miss; /* the first that the first pass saw */
    bool closes_gaps; /* in the second pass */
} RaySearch;

/* About a point where a ray crosses the plane of a triangle, just beyond that triangle's edge. */
typedef struct {
    DVec3 crossing, edge, normal, direction;
    /* Within the plane, how far round from that edge other triangles are, to each side. They
     * surround the point if those angles make a half turn, and so their cosines add up to 0. */
    double cosines[2];
    bool is_closed;
} GapSearch;

static void add_neighbour(void *context, const LevelTriangle *triangle)
{
    GapSearch *gap = context;
    DVec3 a = point_sub(gap->edge, gap->crossing);
    DVec3 b = point_sub(triangle_nearest(triangle, gap->crossing), gap->crossing);
    if (point_length(point_sub(a, b)) > WIDEST_SPAN)
        return;
    LevelCapsule across = {gap->crossing,
                           point_add_scaled(gap->edge, a, -WIDEST_SPAN / point_length(a)), 0};
    gap->is_closed |= point_dot(a, b) < 0 && triangle_gap(triangle, &across).distance <= MEETS;
    DVec3 flat = point_add_scaled(b, gap->normal, -point_dot(b, gap->normal));
    if (point_length(flat) > 0.01 * point_length(b)) {
        double *cosine = &gap->cosines[point_dot(point_cross(a, flat), gap->normal) > 0];
        *cosine = MIN(*cosine, point_dot(a, flat) / (point_length(a) * point_length(flat)));
        return;
    }
    /* Tiles at two heights, where the ray slants in between. */
    DVec3 from_edge = point_sub(triangle_nearest(triangle, gap->edge), gap->edge);
    gap->is_closed |= point_dot(a, gap->direction) * point_dot(b, gap->direction) > 0 &&
                      point_length(from_edge) > MEETS;
}

static bool is_in_gap(const RaySearch *search, const LevelTriangle *triangle,
                      const TriangleContact *crossing, DVec3 edge)
{
    const PlacedLevel *level = search->level;
    const LevelHit *exact = &search->exact;
    if (level_is_hit(exact) && exact->distance < crossing->distance + SAME_SURFACE &&
        fabs(point_dot(exact->normal, level_direction_out(level, triangle->normal))) > SAME_FACING)
        return false;
    GapSearch gap = {level_point_out(level, crossing->position),
                     level_point_out(level, edge),
                     level_direction_out(level, triangle->normal),
                     level_direction_out(level, search->direction),
                     {1, 1},
                     false};
    LevelBox box = level_box_about(gap.edge, (DVec3){WIDEST_SPAN, WIDEST_SPAN, WIDEST_SPAN});
    level_visit(search->set, &box, add_neighbour, &gap);
    return gap.is_closed || gap.cosines[0] + gap.cosines[1] <= HALF_TURN;
}

/* Whether a point of the plane is further than a gap beyond some edge. `area` is along the normal.
 */
static bool is_far_outside(const DVec3 corners[3], DVec3 area, DVec3 point)
{
    double most = LEVEL_GAP * LEVEL_GAP * point_dot(area, area);
    for (int i = 0, last = 2; i < 3; last = i++) {
        DVec3 edge = point_sub(corners[i], corners[last]);
        double inside = point_dot(point_cross(edge, point_sub(point, corners[last])), area);
        if (inside < 0 && inside * inside > most * point_dot(edge, edge))
            return true;
    }
    return false;
}

static void test_triangle(RaySearch *search, const TreeTriangle *stored)
{
    const DVec3 corners[] = {point_of(stored->corners[0]), point_of(stored->corners[1]),
                             point_of(stored->corners[2])};
    DVec3 area = point_cross(point_sub(corners[1], corners[0]), point_sub(corners[2], corners[0]));
    double distance =
        point_dot(point_sub(corners[0], search->origin), area) / point_dot(search->direction, area);
    if (!(distance >= -SEAM && distance <= search->best->distance))
        return;
    DVec3 point = point_add_scaled(search->origin, search->direction, distance);
    if (is_far_outside(corners, area, point))
        return;
    LevelTriangle triangle = level_triangle(stored, search->level->level);
    DVec3 nearest = triangle_nearest(&triangle, point);
    double miss = point_length(point_sub(nearest, point));
    TriangleContact crossing = {distance > 0 ? distance : 0, point,
                                triangle_facing(&triangle, point_scale(search->direction, -1))};
    if (miss > LEVEL_GAP)
        return;
    if (miss <= SEAM + 1e-15 * distance ||
        (search->closes_gaps && is_in_gap(search, &triangle, &crossing, nearest)))
        level_keep_nearer(search->level, &triangle, &crossing, search->best);
    else
        search->near_miss = MIN(search->near_miss, distance);
}

static double visit_ray(void *context, const TreeTriangle *triangles, int count)
{
    RaySearch *search = context;
    for (int i = 0; i < count; i++)
        test_triangle(search, &triangles[i]);
    return search->best->distance;
}

bool level_ray_at(LevelSet set, const PlacedLevel *level, DVec3 origin, DVec3 direction,
                  double length, LevelHit *hit)
{
    *hit = level_no_hit(length);
    RaySearch search = {set,
                        level,
                        level_point_in(level, origin),
                        level_direction_in(level, direction),
                        hit,
                        .near_miss = INFINITY};
    BoxCast cast = {search.origin, {LEVEL_GAP, LEVEL_GAP, LEVEL_GAP}, search.direction, length};
    level_tree_cast(level->tree, &cast, visit_ray, &search);
    if (search.near_miss < hit->distance - SEAM) {
        search.exact = *hit;
        search.closes_gaps = true;
        cast.length = hit->distance;
        level_tree_cast(level->tree, &cast, visit_ray, &search);
    }
    return level_is_hit(hit);
}

bool level_ray(LevelSet set, DVec3 origin, DVec3 direction, double length, LevelHit *hit)
{
    *hit = level_no_hit(length);
    for (int i = 0; i < set.count; i++) {
        LevelHit own;
        if (level_ray_at(set, &set.items[i], origin, direction, length, &own) &&
            (own.distance < hit->distance || !level_is_hit(hit)))
            *hit = own;
    }
    return level_is_hit(hit);
}
