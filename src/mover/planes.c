#include "mover/planes.h"

/* Planes whose normals span less than this are parallel. */
static const double MIN_SPAN = 1e-9;

static const double ROUNDING = 1e-9;

typedef struct {
    const Planes *planes;
    DVec3 push;
    double square;
} Solution;

static void offer(Solution *best, DVec3 push)
{
    double square = point_dot(push, push);
    if (!(square < best->square))
        return;
    for (int i = 0; i < best->planes->count; i++) {
        if (point_dot(push, best->planes->normals[i]) < best->planes->depths[i] - ROUNDING)
            return;
    }
    best->push = push;
    best->square = square;
}

/* The point that has these three heights along these three directions, by Cramer's rule. */
static void offer_corner(Solution *best, const DVec3 normals[3], const double depths[3])
{
    double span = point_dot(normals[0], point_cross(normals[1], normals[2]));
    if (fabs(span) < MIN_SPAN)
        return;
    DVec3 push = {0};
    for (int i = 0; i < 3; i++)
        push = point_add_scaled(push, point_cross(normals[(i + 1) % 3], normals[(i + 2) % 3]),
                                depths[i] / span);
    offer(best, push);
}

/* The last solution is behind the new plane, so the next lies on it: alone, in its crease with
 * another, or in its corner with two. */
bool planes_add(Planes *planes, DVec3 normal, double depth, DVec3 *point)
{
    if (planes->count == MAX_PLANES)
        return false;
    const DVec3 *normals = planes->normals;
    const double *depths = planes->depths;
    int last = planes->count++;
    depth += point_dot(point_sub(*point, planes->target), normal);
    planes->normals[last] = normal;
    planes->depths[last] = depth;
    Solution best = {planes, .square = INFINITY};
    offer(&best, point_scale(normal, depth));
    for (int i = 0; i < last; i++) {
        offer_corner(&best, (const DVec3[]){normal, normals[i], point_cross(normal, normals[i])},
                     (const double[]){depth, depths[i], 0});
        for (int j = 0; j < i; j++)
            offer_corner(&best, (const DVec3[]){normal, normals[i], normals[j]},
                         (const double[]){depth, depths[i], depths[j]});
    }
    *point = point_add_scaled(planes->target, best.push, 1);
    return best.square < INFINITY;
}
