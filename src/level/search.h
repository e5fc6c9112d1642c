/* What the searches of level.h share. They work in the space of each level's tree. */
#pragma once
#include "level/level.h"

static inline DVec3 level_point_in(const PlacedLevel *level, DVec3 point)
{
    return level->is_moved ? basis_point(&level->to_tree, point) : point;
}

static inline DVec3 level_point_out(const PlacedLevel *level, DVec3 point)
{
    return level->is_moved ? basis_point(&level->to_world, point) : point;
}

static inline DVec3 level_direction_in(const PlacedLevel *level, DVec3 direction)
{
    return level->is_moved ? basis_direction(&level->to_tree, direction) : direction;
}

static inline DVec3 level_direction_out(const PlacedLevel *level, DVec3 direction)
{
    return level->is_moved ? basis_direction(&level->to_world, direction) : direction;
}

/* Whether the triangle's own box touches `box`. */
static inline bool tree_triangle_touches(const TreeTriangle *triangle, const LevelBox *box)
{
    const Vec3 *c = triangle->corners;
    return MIN(c[0].y, MIN(c[1].y, c[2].y)) <= box->high.y &&
           MAX(c[0].y, MAX(c[1].y, c[2].y)) >= box->low.y &&
           MIN(c[0].x, MIN(c[1].x, c[2].x)) <= box->high.x &&
           MAX(c[0].x, MAX(c[1].x, c[2].x)) >= box->low.x &&
           MIN(c[0].z, MIN(c[1].z, c[2].z)) <= box->high.z &&
           MAX(c[0].z, MAX(c[1].z, c[2].z)) >= box->low.z;
}

/* Still in the tree's space. */
static inline LevelTriangle level_triangle(const TreeTriangle *stored, int level)
{
    DVec3 a = point_of(stored->corners[0]), b = point_of(stored->corners[1]);
    DVec3 c = point_of(stored->corners[2]), area = point_cross(point_sub(b, a), point_sub(c, a));
    return (LevelTriangle){
        {a, b, c}, point_scale(area, 1 / point_length(area)), level, stored->index};
}

/* Before anything is found. */
static inline LevelHit level_no_hit(double most)
{
    return (LevelHit){.distance = most, .level = INT32_MAX, .triangle = INT32_MAX};
}

static inline bool level_is_hit(const LevelHit *hit)
{
    return hit->level != INT32_MAX;
}

/* Which of two equally near hits is kept. */
static inline bool level_hit_is_earlier(const LevelHit *a, const LevelHit *b)
{
    return a->level != b->level ? a->level < b->level : a->triangle < b->triangle;
}

/* Puts a contact with a triangle of `level` in place of `best`, if it comes before. */
void level_keep_nearer(const PlacedLevel *level, const LevelTriangle *triangle,
                       const TriangleContact *contact, LevelHit *best);

typedef void TriangleVisitor(void *context, const LevelTriangle *triangle);

/* Visits what level_gather would give. */
void level_visit(LevelSet set, const LevelBox *box, TriangleVisitor *visit, void *context);
