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

/* Still in the tree's space. */
static inline LevelTriangle level_triangle(const PlacedLevel *level, const TreeTriangle *stored)
{
    DVec3 a = point_of(stored->corners[0]), b = point_of(stored->corners[1]);
    DVec3 c = point_of(stored->corners[2]), area = point_cross(point_sub(b, a), point_sub(c, a));
    return (LevelTriangle){
        {a, b, c}, point_scale(area, 1 / point_length(area)), level->level, stored->index};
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

/* Puts a contact with a triangle of `level` in place of `best`, if it comes before. */
void level_keep_nearer(const PlacedLevel *level, const LevelTriangle *triangle,
                       const TriangleContact *contact, LevelHit *best);

typedef void TriangleVisitor(void *context, const LevelTriangle *triangle);

/* Visits what level_gather would give. */
void level_visit(LevelSet set, const LevelBox *box, TriangleVisitor *visit, void *context);
