/* Helpers for the layout of hair's rows, and functions that are private to hair/. */
#pragma once
#include "hair/hair_kernels.h"

static inline Triple triple_of(Vec3 v)
{
    return (Triple){v.x, v.y, v.z};
}

static inline Vec3 vec3_of(Triple v)
{
    return VEC3(v.x, v.y, v.z);
}

static inline Vec3 lane_vec3(const Row *rows, int strand)
{
    return VEC3(rows[0].lane[strand % LANES], rows[1].lane[strand % LANES],
                rows[2].lane[strand % LANES]);
}

static inline void set_lane_vec3(Row *rows, int strand, Vec3 v)
{
    for (int axis = 0; axis < 3; axis++)
        rows[axis].lane[strand % LANES] = v.raw[axis];
}

/* Where the rows of one point of a strand start. */
static inline int style_row(const Hair *hair, int strand, int point)
{
    return strand / LANES * STYLE_BLOCK_ROWS(hair->points, hair->collider_count) +
           point * STYLE_ROWS;
}

static inline int motion_row(const Hair *hair, int strand, int point)
{
    return strand / LANES * MOTION_BLOCK_ROWS(hair->points) + (point - 1) * MOTION_ROWS;
}

static inline Vec3 placement_undo(Placement placement, Vec3 point)
{
    return quat_rotate(quat_inverse(placement.rotation), glms_vec3_sub(point, placement.position));
}

/* The hair's collider number `index`, as it is now. */
StrandObstacle hair_obstacle(const Hair *hair, int index, const HairInputs *inputs);

/* How far an obstacle has moved where the hair can meet it, in its own radii. A box's is half its
 * least size. 0 for one that cannot be passed through. `radius` is that of the hair's points. */
float hair_obstacle_travel(const Hair *hair, const StrandObstacle *before,
                           const StrandObstacle *now, float radius);

/* Puts `keys` in the order of a k-d tree, level by level. Each keeps its `index`. */
void hair_order_keys(StrandKey *keys, int count);

/* The square of how far apart two strands are. */
float hair_key_distance(const StrandKey *a, const StrandKey *b);

/* A step of no substeps, among the obstacles that the last one left. */
HairStep hair_at_rest(const Hair *hair, Row *state);

/* Sets the blocks from `first` up to `end` at rest: as their guides lie, or in the style. */
void hair_follow_guides(const HairStep *rest, Simd simd, int first, int end, Arena *scratch);
void hair_lay_in_style(const Hair *hair, Row *motion, int first, int end);
