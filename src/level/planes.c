#include "level/planes.h"

#include "base/memory.h"
#include "level/search.h"

/* Metres that a triangle may jut through a plane, and still count as behind it. */
static const double FLUSH = 5e-4;

/* Of a bone's length. Nearer to an end, that end's own planes serve. */
static const double END_PART = 0.02;

/* The cosine below which two faces are the sides of a wall, and not of an edge. */
static const double BACK_TO_BACK = -0.9;

/* The triangle of least `rank` so far. */
typedef struct {
    double rank;
    int32_t index;
    LevelPlane plane;
} BestPlane;

static const BestPlane NONE = {.rank = INFINITY};

static void offer(BestPlane *best, double rank, const LevelTriangle *triangle, LevelPlane plane)
{
    if (rank < best->rank || (rank == best->rank && triangle->index < best->index))
        *best = (BestPlane){rank, triangle->index, plane};
}

typedef struct {
    LevelCapsule line;
    double reach;
    LevelBox box;
    const LevelPlane *chosen;
    int chosen_count;
    BestPlane nearest, entry, exit;
} PlaneSearch;

static PlaneSearch search_along(DVec3 from, DVec3 to, double reach)
{
    LevelBox box = {
        {MIN(from.x, to.x) - reach, MIN(from.y, to.y) - reach, MIN(from.z, to.z) - reach},
        {MAX(from.x, to.x) + reach, MAX(from.y, to.y) + reach, MAX(from.z, to.z) + reach}};
    return (PlaneSearch){{from, to, 0}, reach, box, NULL, 0, NONE, NONE, NONE};
}

/* At a crossing, it faces the line's start. */
static LevelPlane plane_of(const LevelCapsule *line, const LevelTriangle *triangle,
                           const TriangleContact *gap)
{
    DVec3 way = point_sub(line->to, line->from);
    double square = point_dot(way, way);
    double part = square > 0 ? point_dot(point_sub(gap->position, line->from), way) / square : 1;
    return (LevelPlane){gap->position,
                        gap->distance > 0 ? gap->normal
                                          : triangle_facing(triangle, point_scale(way, -1)),
                        CLAMP(part, 0, 1)};
}

static double visit_any(void *context, const TreeTriangle *triangles, int count)
{
    PlaneSearch *search = context;
    for (int i = 0; i < count; i++)
        search->chosen_count += tree_triangle_touches(&triangles[i], &search->box);
    return search->chosen_count ? -1 : 0;
}

bool level_tree_touches(const LevelTree *tree, const LevelBox *box)
{
    PlaneSearch search = {.box = *box};
    level_tree_search(tree, box, visit_any, &search);
    return search.chosen_count > 0;
}

static bool is_behind_chosen(const PlaneSearch *search, const TreeTriangle *triangle)
{
    for (int i = 0; i < search->chosen_count; i++) {
        const LevelPlane *plane = &search->chosen[i];
        if (level_plane_height(plane, point_of(triangle->corners[0])) < FLUSH &&
            level_plane_height(plane, point_of(triangle->corners[1])) < FLUSH &&
            level_plane_height(plane, point_of(triangle->corners[2])) < FLUSH)
            return true;
    }
    return false;
}

static double visit_path(void *context, const TreeTriangle *triangles, int count)
{
    PlaneSearch *search = context;
    for (const TreeTriangle *each = triangles; each < triangles + count; each++) {
        if (!tree_triangle_touches(each, &search->box) || is_behind_chosen(search, each))
            continue;
        LevelTriangle triangle = level_triangle(each, 0);
        TriangleContact gap = triangle_gap(&triangle, &search->line);
        LevelPlane plane = plane_of(&search->line, &triangle, &gap);
        /* Those that are crossed come first, in the order that they are. */
        if (gap.distance <= search->reach)
            offer(&search->nearest, gap.distance > 0 ? gap.distance : plane.part - 1, &triangle,
                  plane);
    }
    return 0;
}

int level_path_planes(const LevelTree *tree, DVec3 from, DVec3 to, double reach,
                      LevelPlane planes[MAX_LEVEL_PLANES])
{
    PlaneSearch search = search_along(from, to, reach);
    for (search.chosen = planes; search.chosen_count < MAX_LEVEL_PLANES; search.nearest = NONE) {
        level_tree_search(tree, &search.box, visit_path, &search);
        if (search.nearest.rank == INFINITY)
            break;
        planes[search.chosen_count++] = search.nearest.plane;
    }
    return search.chosen_count;
}

/* Over a flat surface an end is always nearest, so its inner edges hold nothing. */
static bool hangs_over_edge(const LevelCapsule *line, const LevelTriangle *triangle,
                            const TriangleContact *gap)
{
    LevelPlane face = {gap->position, triangle_facing(triangle, gap->normal), 0};
    return MIN(level_plane_height(&face, line->from), level_plane_height(&face, line->to)) <
           gap->distance - FLUSH;
}

static double visit_bone(void *context, const TreeTriangle *triangles, int count)
{
    PlaneSearch *search = context;
    for (const TreeTriangle *each = triangles; each < triangles + count; each++) {
        if (!tree_triangle_touches(each, &search->box))
            continue;
        LevelTriangle triangle = level_triangle(each, 0);
        TriangleContact gap = triangle_gap(&triangle, &search->line);
        LevelPlane plane = plane_of(&search->line, &triangle, &gap);
        if (gap.distance <= 0) {
            offer(&search->entry, plane.part, &triangle, plane);
            offer(&search->exit, -plane.part, &triangle, plane);
        } else if (gap.distance <= search->reach && fabs(plane.part - 0.5) < 0.5 - END_PART &&
                   hangs_over_edge(&search->line, &triangle, &gap)) {
            offer(&search->nearest, gap.distance, &triangle, plane);
        }
    }
    return 0;
}

BoneContact level_bone_plane(const LevelTree *tree, DVec3 from, DVec3 to, double reach,
                             LevelPlane *plane)
{
    PlaneSearch search = search_along(from, to, reach);
    level_tree_search(tree, &search.box, visit_bone, &search);
    if (search.entry.rank == INFINITY) {
        *plane = search.nearest.plane;
        return search.nearest.rank == INFINITY ? BONE_IS_CLEAR : BONE_ON_EDGE;
    }
    const LevelPlane *in = &search.entry.plane, *out = &search.exit.plane;
    if (-point_dot(in->normal, out->normal) < BACK_TO_BACK) {
        *plane = (LevelPlane){in->position, in->normal, 1};
        return BONE_IS_THROUGH;
    }
    /* It cuts a corner, and leaves by the line where the two faces meet. */
    DVec3 normal = point_sub(in->normal, out->normal);
    DVec3 middle = point_lerp(in->position, out->position, 0.5);
    normal = point_scale(normal, 1 / point_length(normal));
    double depth = -level_plane_height(in, middle) / point_dot(normal, in->normal);
    *plane =
        (LevelPlane){point_add_scaled(middle, normal, depth), normal, (in->part + out->part) / 2};
    return BONE_ON_EDGE;
}
