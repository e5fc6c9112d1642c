/* The distance is Gilbert, Johnson and Keerthi's; the time of contact is by conservative
 * advancement. */
#include "math/convex.h"

#include <assert.h>

#include "base/memory.h"

enum { MAX_CORNERS = 4, MAX_REFINEMENTS = 32, MAX_ADVANCES = 128 };

/* Cores nearer than this have no direction between them that rounding has not spoilt. */
static const double TOUCHING = 1e-10;

static const double MIN_STEP = 1.0 / 4096;

Basis basis_of(Placement placement)
{
    double x = placement.rotation.x, y = placement.rotation.y, z = placement.rotation.z;
    double w = placement.rotation.w, s = 2 / (x * x + y * y + z * z + w * w);
    return (Basis){{{1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
                    {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)},
                    {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)}},
                   point_of(placement.position)};
}

Basis basis_inverse(const Basis *rigid)
{
    const DVec3 *a = rigid->axes;
    Basis inverse = {
        .axes = {{a[0].x, a[1].x, a[2].x}, {a[0].y, a[1].y, a[2].y}, {a[0].z, a[1].z, a[2].z}}};
    inverse.origin = point_scale(basis_direction(&inverse, rigid->origin), -1);
    return inverse;
}

DVec3 basis_direction(const Basis *basis, DVec3 direction)
{
    DVec3 sum = point_scale(basis->axes[0], direction.x);
    sum = point_add_scaled(sum, basis->axes[1], direction.y);
    return point_add_scaled(sum, basis->axes[2], direction.z);
}

DVec3 basis_point(const Basis *basis, DVec3 point)
{
    return point_add_scaled(basis_direction(basis, point), basis->origin, 1);
}

Convex convex_capsule(DVec3 from, DVec3 to, double radius)
{
    return (Convex){
        point_lerp(from, to, 0.5), {point_scale(point_sub(to, from), 0.5)}, 1, radius, false};
}

Convex convex_moved(const Convex *shape, const Basis *by)
{
    Convex moved = *shape;
    moved.centre = basis_point(by, shape->centre);
    for (int i = 0; i < shape->axis_count + shape->is_half_space; i++)
        moved.axes[i] = basis_direction(by, shape->axes[i]);
    return moved;
}

double convex_extent(const Convex *shape)
{
    double extent = shape->is_half_space ? INFINITY : shape->radius;
    for (int i = 0; i < shape->axis_count; i++)
        extent += point_length(shape->axes[i]);
    return extent;
}

/* The corner of the core that is furthest along `direction`. */
static DVec3 support(const Convex *shape, DVec3 direction)
{
    DVec3 corner = shape->centre;
    for (int i = 0; i < shape->axis_count; i++)
        corner = point_add_scaled(corner, shape->axes[i],
                                  point_dot(shape->axes[i], direction) < 0 ? -1 : 1);
    return corner;
}

/* Corners of the set of differences between the two cores, and the point among them that is nearest
 * to zero. Each has the point of the second core that it comes from. */
typedef struct {
    DVec3 corners[MAX_CORNERS], on_second[MAX_CORNERS];
    int count;
    DVec3 nearest, nearest_on_second;
} Simplex;

/* Gaussian elimination on the edges' dot products. Fails if the edges are dependent. */
static bool solve_weights(const DVec3 *edges, int count, DVec3 start, double *weights)
{
    double rows[3][4];
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++)
            rows[i][j] = point_dot(edges[i], edges[j]);
        rows[i][count] = -point_dot(edges[i], start);
    }
    for (int i = 0; i < count; i++) {
        if (!(rows[i][i] > 1e-14 * point_dot(edges[i], edges[i])))
            return false;
        for (int other = 0; other < count; other++) {
            double factor = other == i ? 0 : rows[other][i] / rows[i][i];
            for (int j = i; j <= count; j++)
                rows[other][j] -= factor * rows[i][j];
        }
    }
    for (int i = 0; i < count; i++)
        weights[i] = rows[i][count] / rows[i][i];
    return true;
}

/* Sets the nearest point, unless it would lie outside the corners. */
static bool project(Simplex *face)
{
    DVec3 edges[3];
    double weights[3], total = 0;
    int count = face->count - 1;
    for (int i = 0; i < count; i++)
        edges[i] = point_sub(face->corners[i + 1], face->corners[0]);
    if (!solve_weights(edges, count, face->corners[0], weights))
        return false;
    face->nearest = face->corners[0];
    face->nearest_on_second = face->on_second[0];
    for (int i = 0; i < count; i++) {
        total += weights[i];
        if (weights[i] < 0 || total > 1)
            return false;
        face->nearest = point_add_scaled(face->nearest, edges[i], weights[i]);
        face->nearest_on_second =
            point_add_scaled(face->nearest_on_second,
                             point_sub(face->on_second[i + 1], face->on_second[0]), weights[i]);
    }
    /* Four corners hold zero, unless they lie in one plane and only rounding said otherwise. */
    return face->count < MAX_CORNERS || point_length(face->nearest) < 1e-7;
}

/* Moves on to the best face that has the new corner. Returns false if none is nearer. */
static bool refine(Simplex *simplex, DVec3 corner, DVec3 on_second)
{
    const Simplex old = *simplex;
    bool improved = false;
    for (unsigned kept = 0; kept < 1U << old.count; kept++) {
        Simplex face = {{corner}, {on_second}, .count = 1};
        for (int i = 0; i < old.count; i++) {
            if (kept >> i & 1) {
                face.corners[face.count] = old.corners[i];
                face.on_second[face.count++] = old.on_second[i];
            }
        }
        if (project(&face) &&
            point_dot(face.nearest, face.nearest) < point_dot(simplex->nearest, simplex->nearest)) {
            *simplex = face;
            improved = true;
        }
    }
    return improved;
}

static Separation gap_from(DVec3 between, DVec3 on_core, const Convex *a, const Convex *b)
{
    double apart = point_length(between);
    DVec3 normal = point_scale(between, apart > TOUCHING ? 1 / apart : 0);
    return (Separation){(apart > TOUCHING ? apart : 0) - a->radius - b->radius, normal,
                        point_add_scaled(on_core, normal, MIN(b->radius, apart))};
}

static DVec3 support_of_hull(const DVec3 *points, int count, DVec3 direction)
{
    const DVec3 *best = points;
    for (int i = 1; i < count; i++)
        best = point_dot(point_sub(points[i], *best), direction) > 0 ? &points[i] : best;
    return *best;
}

/* With `points`, their hull is the core of `b`. */
static Separation gap_by_search(const Convex *a, const Convex *b, const DVec3 *points, int count)
{
    DVec3 between = point_sub(a->centre, b->centre);
    Simplex simplex = {{between}, {b->centre}, 1, between, b->centre};
    for (int i = 0; i < MAX_REFINEMENTS && simplex.count < MAX_CORNERS; i++) {
        DVec3 nearest = simplex.nearest;
        DVec3 on_second = points ? support_of_hull(points, count, nearest) : support(b, nearest);
        DVec3 corner = point_sub(support(a, point_scale(nearest, -1)), on_second);
        double square = point_dot(nearest, nearest);
        if (square - point_dot(nearest, corner) <= 1e-14 * square ||
            !refine(&simplex, corner, on_second))
            break;
    }
    return gap_from(simplex.count == MAX_CORNERS ? (DVec3){0} : simplex.nearest,
                    simplex.nearest_on_second, a, b);
}

Separation convex_gap_to_hull(const Convex *a, const DVec3 *points, int count)
{
    return gap_by_search(a, &(Convex){.centre = points[0]}, points, count);
}

/* This and the next are the usual cases of a query, which need no search. */
static Separation gap_to_segment(const Convex *point, const Convex *b)
{
    double square = b->axis_count ? point_dot(b->axes[0], b->axes[0]) : 0;
    DVec3 on_core = b->centre;
    if (square > 0) {
        double along = point_dot(point_sub(point->centre, b->centre), b->axes[0]) / square;
        on_core = point_add_scaled(on_core, b->axes[0], CLAMP(along, -1, 1));
    }
    return gap_from(point_sub(point->centre, on_core), on_core, point, b);
}

static bool are_square(DVec3 a, DVec3 b)
{
    double dot = point_dot(a, b);
    return dot * dot < 1e-12 * point_dot(a, a) * point_dot(b, b);
}

static bool is_square_box(const Convex *shape)
{
    const DVec3 *axes = shape->axes;
    return shape->axis_count == 3 && are_square(axes[0], axes[1]) && are_square(axes[1], axes[2]) &&
           are_square(axes[2], axes[0]);
}

static Separation gap_to_box(const Convex *point, const Convex *box)
{
    DVec3 offset = point_sub(point->centre, box->centre), between = {0};
    for (const DVec3 *axis = box->axes; axis < box->axes + 3; axis++) {
        double along = point_dot(offset, *axis) / point_dot(*axis, *axis);
        between = point_add_scaled(between, *axis, along - CLAMP(along, -1, 1));
    }
    return gap_from(between, point_sub(point->centre, between), point, box);
}

static Separation gap_to_half_space(const Convex *a, const Convex *b)
{
    DVec3 normal = b->axes[0], lowest = support(a, point_scale(normal, -1));
    double height = point_dot(point_sub(lowest, b->centre), normal);
    return (Separation){height - a->radius, normal,
                        point_add_scaled(lowest, normal, -MAX(height, 0))};
}

Separation convex_gap(const Convex *a, const Convex *b)
{
    assert(!a->is_half_space);
    if (b->is_half_space)
        return gap_to_half_space(a, b);
    if (a->axis_count == 0 && b->axis_count <= 1)
        return gap_to_segment(a, b);
    return a->axis_count == 0 && is_square_box(b) ? gap_to_box(a, b) : gap_by_search(a, b, NULL, 0);
}

static Convex shape_at(const Convex ends[2], double t)
{
    Convex shape = ends[0];
    shape.centre = point_lerp(ends[0].centre, ends[1].centre, t);
    shape.radius += (ends[1].radius - ends[0].radius) * t;
    for (int i = 0; i < shape.axis_count; i++)
        shape.axes[i] = point_lerp(ends[0].axes[i], ends[1].axes[i], t);
    return shape;
}

double convex_gap_along(const Convex *a, const Convex *b, DVec3 normal)
{
    DVec3 between = point_sub(support(a, point_scale(normal, -1)), support(b, normal));
    return point_dot(between, normal) - a->radius - b->radius;
}

/* A contact between cores takes its normal from the step before. */
static bool has_touched(Separation *gap, double tolerance, DVec3 *approach)
{
    if (point_dot(gap->normal, gap->normal) == 0)
        gap->normal = *approach;
    *approach = gap->normal;
    return gap->distance <= tolerance;
}

/* The gap along a fixed direction is concave in time, so it stays above the straight line to its
 * final value, and the shapes cannot meet before that line reaches zero. Rotating faces that are
 * nearly touching would creep for ever by that rule, so in the end a step has a least length. */
static double advance(double t, double gap, double gap_at_end, int steps)
{
    double safe = (1 - t) * gap / (gap - gap_at_end);
    return fmin(t + fmax(safe, steps < MAX_ADVANCES ? 0 : MIN_STEP), 1);
}

double convex_meet(const Convex a[2], const Convex b[2], double tolerance, Separation *contact)
{
    double t = 0;
    DVec3 approach = {0};
    for (int i = 0;; i++) {
        Convex first = shape_at(a, t), second = shape_at(b, t);
        *contact = convex_gap(&first, &second);
        if (has_touched(contact, tolerance, &approach))
            return t;
        double at_end = convex_gap_along(&a[1], &b[1], approach);
        if (t == 1 || !(at_end <= tolerance / 2))
            return -1;
        t = advance(t, contact->distance, at_end, i);
    }
}

double convex_cast(const Convex *a, DVec3 direction, double length, const Convex *b,
                   double tolerance, Separation *contact)
{
    Convex moved = *a;
    DVec3 approach = {0};
    double travelled = 0;
    for (int i = 0; i < MAX_ADVANCES; i++) {
        *contact = convex_gap(&moved, b);
        if (has_touched(contact, tolerance, &approach))
            return travelled;
        double closing = -point_dot(approach, direction);
        if (!(closing > 0) || contact->distance - closing * (length - travelled) > tolerance / 2)
            return -1;
        double step = MIN(contact->distance / closing, length - travelled);
        travelled += step;
        moved.centre = point_add_scaled(moved.centre, direction, step);
    }
    return -1;
}

double convex_meet_hull(const Convex a[2], const DVec3 *points, int count, double tolerance,
                        Separation *contact)
{
    double t = 0;
    DVec3 approach = {0};
    for (int i = 0;; i++) {
        Convex shape = shape_at(a, t);
        *contact = convex_gap_to_hull(&shape, points, count);
        if (has_touched(contact, tolerance, &approach))
            return t;
        double at_end = convex_gap_along(&a[1], &(Convex){.centre = contact->position}, approach);
        if (t == 1 || !(at_end <= tolerance / 2))
            return -1;
        t = advance(t, contact->distance, at_end, i);
    }
}
