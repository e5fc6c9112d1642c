#include "character/posed_hitboxes.h"

#include "base/memory.h"

/* Columns 0 to 2 are the axes, and 3 the origin. */
static DVec3 matrix_column(const PosedHitboxes *posed, int frame, int column)
{
    if (frame < 0)
        return (DVec3){column == 0, column == 1, column == 2};
    const Row *rows = posed->model + frame * MATRIX_ROWS + column * 3;
    return (DVec3){rows[0].lane[posed->lane], rows[1].lane[posed->lane], rows[2].lane[posed->lane]};
}

static double number_of(const Value *value, const double *cells)
{
    return cells || value->cell < 0 ? value_get(value, cells) : 0;
}

static DVec3 vector_of(const Value values[3], const double *cells)
{
    return (DVec3){number_of(&values[0], cells), number_of(&values[1], cells),
                   number_of(&values[2], cells)};
}

static DVec3 unit(DVec3 direction)
{
    double length = point_length(direction);
    return point_scale(direction, length > 0 ? 1 / length : 0);
}

double posed_hitboxes_scale(const PosedHitboxes *posed, int frame)
{
    return point_length(matrix_column(posed, frame, 0));
}

DVec3 posed_hitboxes_origin(const PosedHitboxes *posed, int frame)
{
    return matrix_column(posed, frame, 3);
}

/* How much larger than at rest the joint is. */
static double growth_of(const PosedHitboxes *posed, int frame)
{
    if (frame < 0)
        return 1;
    return posed_hitboxes_scale(posed, frame) / posed->hitboxes->rest_scales[frame];
}

static Basis frame_basis(const PosedHitboxes *posed, int frame)
{
    Basis basis = {.origin = matrix_column(posed, frame, 3)};
    double growth = growth_of(posed, frame);
    for (int axis = 0; axis < 3; axis++)
        basis.axes[axis] = point_scale(unit(matrix_column(posed, frame, axis)), growth);
    return basis;
}

static DVec3 anchor_point(const PosedHitboxes *posed, const Anchor *anchor)
{
    DVec3 offset = vector_of(anchor->offset, posed->cells);
    if (point_dot(offset, offset) == 0)
        return matrix_column(posed, anchor->frame, 3);
    Basis basis = frame_basis(posed, anchor->frame);
    return basis_point(&basis, offset);
}

Convex posed_hitboxes_shape(const PosedHitboxes *posed, const Collider *shape)
{
    DVec3 centre = anchor_point(posed, &shape->at);
    double radius =
        MAX(number_of(&shape->radius, posed->cells), 0) * growth_of(posed, shape->at.frame);
    if (shape->shape == SHAPE_SPHERE)
        return (Convex){centre, .radius = radius};
    if (shape->shape == SHAPE_CAPSULE)
        return convex_capsule(centre, anchor_point(posed, &shape->to), radius);
    Basis basis = frame_basis(posed, shape->at.frame);
    Convex placed = {.centre = centre};
    if (shape->shape == SHAPE_PLANE) {
        placed.is_half_space = true;
        placed.axes[0] = unit(basis_direction(&basis, point_of(shape->axes[0])));
    }
    for (; shape->shape == SHAPE_BOX && placed.axis_count < 3; placed.axis_count++) {
        int axis = placed.axis_count;
        placed.axes[axis] = point_scale(basis_direction(&basis, point_of(shape->axes[axis])),
                                        MAX(number_of(&shape->size[axis], posed->cells), 0) / 2);
    }
    return placed;
}

/* Under uneven scale a joint's axes are not square, so parts along them are simply added. */
static double sum_of_parts(DVec3 v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

double shape_overhang(const Collider *shape, const double *cells)
{
    if (shape->shape == SHAPE_PLANE)
        return INFINITY;
    double offset = sum_of_parts(vector_of(shape->at.offset, cells));
    if (shape->shape == SHAPE_CAPSULE)
        offset = fmax(offset, sum_of_parts(vector_of(shape->to.offset, cells)));
    for (int axis = 0; shape->shape == SHAPE_BOX && axis < 3; axis++)
        offset += sum_of_parts(point_of(shape->axes[axis])) *
                  fabs(number_of(&shape->size[axis], cells)) / 2;
    return offset + fabs(number_of(&shape->radius, cells));
}

Convex posed_hitboxes_bound(const PosedHitboxes *posed, const Collider *shape, double overhang)
{
    DVec3 from = matrix_column(posed, shape->at.frame, 3);
    DVec3 to = matrix_column(posed, shape->to.frame, 3);
    overhang *= fmax(growth_of(posed, shape->at.frame), growth_of(posed, shape->to.frame));
    return (Convex){point_lerp(from, to, 0.5),
                    .radius = point_length(point_sub(to, from)) / 2 + overhang};
}
