#include "level/level.h"

#include <string.h>

#include "base/memory.h"
#include "level/search.h"

/* Metres within which shapes overlap. */
static const double TOUCHING = 1e-8;

PlacedLevel level_place(const LevelTree *tree, Placement placement, int level, uint32_t actor)
{
    PlacedLevel placed = {tree, placement, basis_of(placement), .level = level, .actor = actor};
    Quat turn = placement.rotation;
    placed.is_moved =
        !glms_vec3_eq(placement.position, 0) || turn.x != 0 || turn.y != 0 || turn.z != 0;
    placed.to_tree = basis_inverse(&placed.to_world);
    placed.bounds =
        placed.is_moved ? level_box_moved(&tree->bounds, &placed.to_world) : tree->bounds;
    return placed;
}

PlacedLevel level_place_on(const Levels *levels, int level, Placement carrier, uint32_t actor)
{
    const Level *own = &levels->items[level];
    return level_place(own->tree, placement_compose(carrier, own->placement), level, actor);
}

const PlacedLevel *level_set_find(LevelSet set, int level)
{
    for (int i = MIN(level, set.count - 1); i >= 0 && set.items[i].level >= level; i--) {
        if (set.items[i].level == level)
            return &set.items[i];
    }
    return NULL;
}

void level_keep_nearer(const PlacedLevel *level, const LevelTriangle *triangle,
                       const TriangleContact *contact, LevelHit *best)
{
    LevelHit place = {.level = level->level, .triangle = triangle->index};
    if (contact->distance < best->distance ||
        (contact->distance == best->distance && level_hit_is_earlier(&place, best)))
        *best = (LevelHit){contact->distance,
                           level_point_out(level, contact->position),
                           level_direction_out(level, contact->normal),
                           level_direction_out(level, triangle_facing(triangle, contact->normal)),
                           level->level,
                           triangle->index,
                           level->actor};
}

typedef struct {
    const PlacedLevel *level;
    LevelBox box;
    TriangleVisitor *visit;
    void *context;
} BoxSearch;

static double visit_in_box(void *context, const TreeTriangle *triangles, int count)
{
    const BoxSearch *search = context;
    const PlacedLevel *level = search->level;
    for (int i = 0; i < count; i++) {
        if (!tree_triangle_touches(&triangles[i], &search->box))
            continue;
        LevelTriangle triangle = level_triangle(&triangles[i], level->level);
        if (level->is_moved) {
            for (int corner = 0; corner < 3; corner++)
                triangle.corners[corner] = basis_point(&level->to_world, triangle.corners[corner]);
            triangle.normal = basis_direction(&level->to_world, triangle.normal);
        }
        search->visit(search->context, &triangle);
    }
    return 0;
}

void level_visit(LevelSet set, const LevelBox *box, TriangleVisitor *visit, void *context)
{
    for (const PlacedLevel *level = set.items; level < set.items + set.count; level++) {
        if (!level_boxes_touch(&level->bounds, box))
            continue;
        BoxSearch search = {level, level->is_moved ? level_box_moved(box, &level->to_tree) : *box,
                            visit, context};
        level_tree_search(level->tree, &search.box, visit_in_box, &search);
    }
}

typedef struct {
    LevelTriangles found;
    int capacity;
    Arena *scratch;
} Gathering;

static void gather_triangle(void *context, const LevelTriangle *triangle)
{
    Gathering *gathering = context;
    LevelTriangles *found = &gathering->found;
    if (found->count == gathering->capacity) {
        gathering->capacity = MAX(2 * found->count, 32);
        LevelTriangle *more = ARENA_TAKE(gathering->scratch, LevelTriangle, gathering->capacity);
        if (found->count)
            memcpy(more, found->items, sizeof *more * (size_t)found->count);
        found->items = more;
    }
    found->items[found->count++] = *triangle;
}

LevelTriangles level_gather(LevelSet set, LevelBox box, Arena *scratch)
{
    Gathering gathering = {.scratch = scratch};
    level_visit(set, &box, gather_triangle, &gathering);
    return gathering.found;
}

/* A search of one level, in its tree's space. */
typedef struct {
    const PlacedLevel *level;
    LevelCapsule capsule;
    DVec3 direction;
    const Convex *shape;
    LevelHit *best;
} ShapeSearch;

static LevelCapsule capsule_in(const PlacedLevel *level, const LevelCapsule *capsule)
{
    return (LevelCapsule){level_point_in(level, capsule->from), level_point_in(level, capsule->to),
                          capsule->radius};
}

static BoxCast box_of_capsule(const LevelCapsule *capsule, double margin)
{
    double radius = MAX(capsule->radius + margin, 0);
    return (BoxCast){.centre = point_lerp(capsule->from, capsule->to, 0.5),
                     .half_size =
                         point_add_scaled((DVec3){radius, radius, radius},
                                          point_abs(point_sub(capsule->to, capsule->from)), 0.5)};
}

/* Whether a capsule that touches after `travelled` would go on to more than graze the triangle. */
static bool goes_in(const LevelTriangle *triangle, const ShapeSearch *search, double travelled)
{
    const LevelCapsule *whole = &search->capsule;
    LevelCapsule core = {point_add_scaled(whole->from, search->direction, travelled),
                         point_add_scaled(whole->to, search->direction, travelled),
                         level_core_radius(whole->radius)};
    TriangleContact contact;
    return triangle_cast(triangle, &core, search->direction, INFINITY, &contact);
}

static double visit_sweep(void *context, const TreeTriangle *triangles, int count)
{
    const ShapeSearch *search = context;
    for (int i = 0; i < count; i++) {
        LevelTriangle triangle = level_triangle(&triangles[i], search->level->level);
        TriangleContact contact;
        if (triangle_cast(&triangle, &search->capsule, search->direction, search->best->distance,
                          &contact) &&
            goes_in(&triangle, search, contact.distance))
            level_keep_nearer(search->level, &triangle, &contact, search->best);
    }
    return search->best->distance;
}

bool level_sweep(LevelSet set, const LevelCapsule *capsule, DVec3 direction, double length,
                 LevelHit *hit)
{
    *hit = level_no_hit(length);
    for (const PlacedLevel *level = set.items; level < set.items + set.count; level++) {
        ShapeSearch search = {level, capsule_in(level, capsule),
                              level_direction_in(level, direction), NULL, hit};
        BoxCast cast = box_of_capsule(&search.capsule, 0);
        cast.direction = search.direction;
        cast.length = hit->distance;
        level_tree_cast(level->tree, &cast, visit_sweep, &search);
    }
    return level_is_hit(hit);
}

/* With a `shape`, only triangles that touch it count. */
static double visit_nearest(void *context, const TreeTriangle *triangles, int count)
{
    const ShapeSearch *search = context;
    for (int i = 0; i < count; i++) {
        LevelTriangle triangle = level_triangle(&triangles[i], search->level->level);
        TriangleContact gap = triangle_gap(&triangle, &search->capsule);
        if (gap.distance <= search->best->distance &&
            (!search->shape ||
             triangle_gap_to_convex(&triangle, search->shape).distance <= TOUCHING))
            level_keep_nearer(search->level, &triangle, &gap, search->best);
    }
    return MAX(search->best->distance, 0);
}

bool level_nearest(LevelSet set, const LevelCapsule *capsule, double within, LevelHit *hit)
{
    *hit = level_no_hit(within);
    for (const PlacedLevel *level = set.items; level < set.items + set.count; level++) {
        ShapeSearch search = {level, capsule_in(level, capsule), .best = hit};
        BoxCast reach = box_of_capsule(&search.capsule, hit->distance);
        LevelBox box = level_box_about(reach.centre, reach.half_size);
        level_tree_search(level->tree, &box, visit_nearest, &search);
    }
    return level_is_hit(hit);
}

bool level_overlap(LevelSet set, const Convex *shape, DVec3 point, LevelHit *hit)
{
    *hit = level_no_hit(INFINITY);
    for (const PlacedLevel *level = set.items; level < set.items + set.count; level++) {
        Convex moved = convex_moved(shape, &level->to_tree);
        DVec3 own = level_point_in(level, point);
        ShapeSearch search = {level, {own, own, 0}, .shape = &moved, .best = hit};
        LevelBox box = level_box_of(&moved, TOUCHING);
        level_tree_search_near(level->tree, &box, own, visit_nearest, &search);
    }
    return level_is_hit(hit);
}
