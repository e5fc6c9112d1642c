/* What a capsule can stand on. It stands on a slope that is not too steep. Its round end also
 * meets the edge of a step, and the contact there may be as steep as a wall. That holds it only
 * within a step of lower ground, so it takes stairs, but neither climbs cliffs nor hangs on them.
 */
#include "base/memory.h"
#include "mover/vicinity.h"

/* Metres by which a step may be higher than it should, as its floats may make it. */
static const double HEIGHT_TOLERANCE = 1e-3;

/* A contact that points up less than this is a wall's, which the capsule only touches. */
static const double MIN_CONTACT_UP = 0.02;

/* How far past the top of a steep face its tread is looked for. */
static const double TREAD_PROBE = 0.01;

static bool is_tread(const LevelTriangle *triangle, const CapsuleShape *shape)
{
    return fabs(triangle->normal.y) >= shape->min_up;
}

static bool rest_on_face(const LevelTriangle *triangle, DVec3 at, double radius, Rest *rest)
{
    double side = triangle->normal.y < 0 ? -1 : 1;
    DVec3 normal = point_scale(triangle->normal, side);
    if (normal.y < MIN_CONTACT_UP)
        return false;
    double x = at.x - radius * normal.x, z = at.z - radius * normal.z;
    const DVec3 *corners = triangle->corners;
    for (int i = 0, j = 2; i < 3; j = i++) {
        if (side * ((corners[i].z - corners[j].z) * (x - corners[j].x) -
                    (corners[i].x - corners[j].x) * (z - corners[j].z)) <
            0)
            return false;
    }
    double y = corners->y - ((x - corners->x) * normal.x + (z - corners->z) * normal.z) / normal.y;
    *rest = (Rest){y + radius * (normal.y - 1), {x, y, z}, normal, triangle};
    return true;
}

/* The edge's vertical plane cuts the sphere in a circle, which rests on the edge as on a ramp. */
static void rest_on_edge(DVec3 from, DVec3 to, DVec3 at, double radius, Rest *rest)
{
    DVec3 edge = point_sub(to, from);
    double x = at.x - from.x, z = at.z - from.z, run = edge.x * edge.x + edge.z * edge.z;
    double aside = x * edge.z - z * edge.x, circle = radius * radius * run - aside * aside;
    if (!(circle > 0))
        return;
    double t = (x * edge.x + z * edge.z + edge.y * sqrt(circle / (run + edge.y * edge.y))) / run;
    DVec3 point = point_add_scaled(from, edge, CLAMP(t, 0, 1));
    x = at.x - point.x;
    z = at.z - point.z;
    double up = sqrt(MAX(radius * radius - x * x - z * z, 0));
    if (up >= MIN_CONTACT_UP * radius && point.y + up - radius > rest->y)
        *rest = (Rest){point.y + up - radius, point, point_scale((DVec3){x, up, z}, 1 / radius),
                       rest->triangle};
}

static bool rest_on(const LevelTriangle *triangle, DVec3 at, double radius, Rest *rest)
{
    if (rest_on_face(triangle, at, radius, rest))
        return true;
    rest->y = -INFINITY;
    rest->triangle = triangle;
    for (int i = 0, j = 2; i < 3; j = i++)
        rest_on_edge(triangle->corners[j], triangle->corners[i], at, radius, rest);
    return rest->y > -INFINITY;
}

static double top_of(const LevelTriangle *triangle)
{
    return MAX(triangle->corners[0].y, MAX(triangle->corners[1].y, triangle->corners[2].y));
}

typedef struct {
    const Vicinity *near;
    const GroundRange *range;
    DVec3 position;
    int count; /* of near->rests */
} GroundSearch;

/* The highest tread that is within a step below an edge, and more nearly under the capsule. The
 * underside of a slab is not. The far side of a gap that is too narrow to fall into will do too. */
static const Rest *tread_below(const GroundSearch *search, const Rest *edge)
{
    const Rest *rests = search->near->rests, *found = NULL;
    for (const Rest *rest = rests; rest < rests + search->count; rest++) {
        double depth = edge->point.y - rest->point.y;
        bool is_under = depth > 0 && rest->normal.y > edge->normal.y + MIN_CONTACT_UP;
        bool is_opposite =
            rest->normal.x * edge->normal.x + rest->normal.z * edge->normal.z < -MIN_CONTACT_UP;
        if ((is_under || is_opposite) &&
            fabs(depth) <= search->near->shape->step + HEIGHT_TOLERANCE &&
            (!found || rest->point.y > found->point.y))
            found = rest;
    }
    return found;
}

/* Whether a steep face, such as a bevel, has ended in a tread by the height `limit`. */
static bool ends_by(const Vicinity *near, const Rest *rest, double limit)
{
    if (top_of(rest->triangle) - rest->point.y < CONTACT_TOLERANCE)
        return true;
    DVec3 normal = rest->normal;
    double across = sqrt(normal.x * normal.x + normal.z * normal.z);
    double run = (limit - rest->point.y) * normal.y / across + TREAD_PROBE;
    DVec3 origin = point_add_scaled(rest->point, normal, -run / across);
    origin.y = limit + near->shape->radius;
    LevelHit hit;
    return level_ray(near->levels, origin, (DVec3){0, -1, 0}, origin.y - rest->point.y, &hit) &&
           hit.position.y <= limit && hit.face_normal.y >= near->shape->min_up;
}

/* Whether the triangle's own slope can have led up to the rest, or it is the top of a high step. */
static bool is_uphill(const GroundSearch *search, const Rest *rest, double limit)
{
    const CapsuleShape *shape = search->near->shape;
    double up = fabs(rest->triangle->normal.y);
    return up >= shape->min_up && rest->y - search->position.y <= search->range->slope &&
           (rest->point.y - limit - HEIGHT_TOLERANCE) * up <=
               2 * shape->radius * sqrt(MAX(1 - up * up, 0));
}

static bool holds(const GroundSearch *search, const Rest *rest)
{
    const GroundRange *range = search->range;
    const CapsuleShape *shape = search->near->shape;
    double rise = rest->y - search->position.y, limit = range->tread + range->step;
    bool is_within_step = range->step > 0 && rest->point.y <= limit + HEIGHT_TOLERANCE;
    if (rest->normal.y >= shape->min_up)
        return rise <= 2 * CONTACT_TOLERANCE || is_within_step || is_uphill(search, rest, limit);
    if (rise <= CONTACT_TOLERANCE) {
        const Rest *below = tread_below(search, rest);
        if (!below)
            return false;
        limit = below->point.y + shape->step;
    } else if (!is_within_step) {
        return false;
    }
    return is_tread(rest->triangle, shape) || ends_by(search->near, rest, limit + HEIGHT_TOLERANCE);
}

/* Lists a tread that it is squarely on, and gives the height up to which others then do not matter.
 * On level ground that spares it all their edges. */
static double find_floor(GroundSearch *search)
{
    const Vicinity *near = search->near;
    for (int i = 0; i < near->triangles.count; i++) {
        const LevelTriangle *triangle = &near->triangles.items[i];
        if (is_tread(triangle, near->shape) &&
            fabs(top_of(triangle) - search->position.y) <= CONTACT_TOLERANCE &&
            rest_on_face(triangle, search->position, near->shape->radius, near->rests)) {
            search->count = 1;
            return near->rests->y;
        }
    }
    return -INFINITY;
}

/* Lists the rests on treads. Of steep triangles only the highest counts, since the others' edges
 * lie under it, and would seem to be ridges. */
static Rest find_rests(GroundSearch *search)
{
    const Vicinity *near = search->near;
    const CapsuleShape *shape = near->shape;
    double highest = search->position.y + search->range->step + search->range->slope;
    Rest steep = {.y = -INFINITY};
    double covered = find_floor(search);
    for (int i = 0; i < near->triangles.count; i++) {
        const LevelTriangle *triangle = &near->triangles.items[i];
        Rest *rest = &near->rests[search->count];
        if (top_of(triangle) <= covered ||
            !rest_on(triangle, search->position, shape->radius, rest) ||
            rest->y > highest + shape->radius)
            continue;
        if (is_tread(rest->triangle, shape))
            search->count++;
        else if (rest->y > steep.y)
            steep = *rest;
    }
    return steep;
}

bool vicinity_find_ground(const Vicinity *near, DVec3 position, const GroundRange *range,
                          Rest *ground)
{
    GroundSearch search = {near, range, position, 0};
    Rest steep = find_rests(&search);
    const Rest *best = NULL;
    double slides_at = -INFINITY; /* the highest rest under it that does not hold it */
    for (int i = 0; i <= search.count; i++) {
        const Rest *rest = i < search.count ? &near->rests[i] : &steep;
        /* A riser shares its edge with the tread, which is the one to stand on. */
        double to_beat = best ? best->y + (rest == &steep) * CONTACT_TOLERANCE / 2 : -INFINITY;
        if (!rest->triangle || rest->y <= to_beat)
            continue;
        if (holds(&search, rest))
            best = rest;
        else if (rest->y <= position.y + CONTACT_TOLERANCE)
            slides_at = MAX(slides_at, rest->y);
    }
    if (!best || best->y < position.y - range->drop ||
        (best->y < position.y - range->slope && slides_at > best->y + CONTACT_TOLERANCE))
        return false;
    *ground = *best;
    return true;
}

Footing rest_footing(const Rest *rest, const CapsuleShape *shape, double tread)
{
    DVec3 up = {0, 1, 0};
    if (is_tread(rest->triangle, shape))
        return (Footing){triangle_facing(rest->triangle, up), rest->point.y - rest->y,
                         FOOTING_GROUND, rest->triangle->level};
    /* Steps are measured from the last tread, or a steep hill would be a stair of its edges. */
    tread = rest->normal.y >= shape->min_up ? rest->point.y : MIN(tread, rest->point.y);
    return (Footing){up, tread - rest->y, FOOTING_GROUND, rest->triangle->level};
}
