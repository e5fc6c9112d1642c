/* The SIMD kernels of hits/culling.h: a sphere cast against the bounds of actors and hitboxes. */
#include "hits/culling.h"
#include "math/wide_geometry.h"

/* What rounding to floats could take off a distance: metres, and a part of the numbers' size. */
static const float SPARE_METRES = 1e-3f, SPARE_PART = 2e-6f;

WIDE_INLINE WideVec wvec_of_point(DVec3 point)
{
    return wvec((float)point.x, (float)point.y, (float)point.z);
}

WIDE_INLINE Wide sum_of_parts(WideVec v)
{
    return wide_abs(v.x) + wide_abs(v.y) + wide_abs(v.z);
}

static int near_actors(const ActorBounds *bounds, const SphereCast *cast, int *found)
{
    WideVec origin = wvec_of_point(cast->origin), direction = wvec_of_point(cast->direction);
    Wide radius = wide((float)cast->radius * (1 + SPARE_PART) + SPARE_METRES) +
                  sum_of_parts(origin) * SPARE_PART;
    float length = (float)cast->length;
    int count = 0;
    for (int block = 0; block < bounds->block_count; block++) {
        const Bounds *from = &bounds->from[block];
        FOR_EACH_WIDE (lane) {
            WideVec centre = wvec_load(from->position, lane);
            Wide reach = wide_load(&from->usual, lane) * wide_load(&from->factor, lane);
            if (bounds->to) {
                WideVec step = wvec_sub(wvec_load(bounds->to[block].position, lane), centre);
                centre = wvec_add_scaled(centre, step, wide(bounds->amount));
                reach = reach * wide_load(&bounds->to[block].factor, lane) +
                        sum_of_parts(step) * (bounds->spread + SPARE_PART);
            }
            WideVec offset = wvec_sub(centre, origin);
            Wide along = wide_clamp(wvec_dot(offset, direction), 0, length);
            offset = wvec_sub(offset, wvec_scale(direction, along));
            Wide limit = reach + radius + along * SPARE_PART, square = wvec_dot(offset, offset);
            if (!wide_any_less(square, limit * limit))
                continue;
            Row near;
            wide_store(&near, lane,
                       wide_if_less(square, limit * limit, wide_load(&from->usual, lane), wide(0)));
            for (int i = lane; i < lane + WIDE_LANES; i++) {
                if (near.lane[i] > 0)
                    found[count++] = block * LANES + i;
            }
        }
    }
    return count;
}

typedef struct {
    WideVec origin;
    Wide growth;
} WideJoint;

WIDE_INLINE WideJoint spot_of(const Hitboxes *hitboxes, const Row *model, int frame, int lane)
{
    if (frame < 0)
        return (WideJoint){wvec(0, 0, 0), wide(1)};
    const Row *matrix = model + frame * MATRIX_ROWS;
    return (WideJoint){wvec_load(matrix + MATRIX_ROWS - 3, lane),
                       wvec_length(wvec_load(matrix, lane)) / hitboxes->rest_scales[frame]};
}

/* From the origin to the nearest point between `a` and `b`. */
WIDE_INLINE Wide distance_to_segment(WideVec a, WideVec b)
{
    WideVec step = wvec_sub(b, a);
    Wide part = -wvec_dot(a, step) / wide_max(wvec_dot(step, step), wide(1e-20f));
    return wvec_length(wvec_add_scaled(a, step, wide_clamp(part, 0, 1)));
}

/* A hitbox is within its overhang of the bone between its joints, which is looked at along the
 * cast. */
static void near_hitboxes(const Hitboxes *hitboxes, const Row *model, const WideSphereCast *casts,
                          Row *near)
{
    FOR_EACH_WIDE (lane) {
        WideQuat to_model = wquat_normalize(wquat_load(casts->rotation, lane));
        to_model.w = -to_model.w;
        WideVec origin = wquat_rotate(to_model, wvec_load(casts->origin, lane));
        WideVec direction = wquat_rotate(to_model, wvec_of_point(casts->cast->direction));
        Wide radius = wide((float)casts->cast->radius + SPARE_METRES);
        for (int i = 0; i < hitboxes->names.count; i++) {
            const Hitbox *hitbox = &hitboxes->items[i];
            WideJoint at = spot_of(hitboxes, model, hitbox->shape.at.frame, lane);
            WideJoint to = spot_of(hitboxes, model, hitbox->shape.to.frame, lane);
            WideVec a = wvec_sub(at.origin, origin), b = wvec_sub(to.origin, origin);
            Wide limit = radius + wide_max(at.growth, to.growth) * hitbox->overhang +
                         (sum_of_parts(origin) + sum_of_parts(a) + sum_of_parts(b)) * SPARE_PART;
            Wide distance =
                distance_to_segment(wvec_without(a, direction), wvec_without(b, direction));
            wide_store(&near[i], lane,
                       wide_if_less(limit * (1 + SPARE_PART), distance, wide(0), wide(1)));
        }
    }
}

const CullingKernels WIDE_NAME(culling_kernels) = {near_actors, near_hitboxes};
