/* Boxes along the axes. */
#pragma once
#include "base/memory.h"
#include "math/convex.h"

typedef struct {
    DVec3 low, high;
} LevelBox;

static inline DVec3 point_abs(DVec3 a)
{
    return (DVec3){fabs(a.x), fabs(a.y), fabs(a.z)};
}

static inline LevelBox level_box_about(DVec3 centre, DVec3 half_size)
{
    return (LevelBox){point_sub(centre, half_size), point_add_scaled(centre, half_size, 1)};
}

/* Around a shape that is no half-space, with `margin` to spare. */
static inline LevelBox level_box_of(const Convex *shape, double margin)
{
    DVec3 half_size = {shape->radius + margin, shape->radius + margin, shape->radius + margin};
    for (int i = 0; i < shape->axis_count; i++)
        half_size = point_add_scaled(half_size, point_abs(shape->axes[i]), 1);
    return level_box_about(shape->centre, half_size);
}

static inline LevelBox level_box_join(LevelBox a, LevelBox b)
{
    return (LevelBox){{MIN(a.low.x, b.low.x), MIN(a.low.y, b.low.y), MIN(a.low.z, b.low.z)},
                      {MAX(a.high.x, b.high.x), MAX(a.high.y, b.high.y), MAX(a.high.z, b.high.z)}};
}

static inline LevelBox level_box_moved(const LevelBox *box, const Basis *by)
{
    Basis reach = {
        .axes = {point_abs(by->axes[0]), point_abs(by->axes[1]), point_abs(by->axes[2])}};
    return level_box_about(
        basis_point(by, point_lerp(box->low, box->high, 0.5)),
        basis_direction(&reach, point_scale(point_sub(box->high, box->low), 0.5)));
}

static inline bool level_boxes_touch(const LevelBox *a, const LevelBox *b)
{
    return a->low.x <= b->high.x && b->low.x <= a->high.x && a->low.z <= b->high.z &&
           b->low.z <= a->high.z && a->low.y <= b->high.y && b->low.y <= a->high.y;
}
