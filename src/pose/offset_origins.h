/* Remembers what recent inertial offsets were measured from, so that a stream can send two short
 * recipes in place of two poses. It is a cache and not state: an entry may be missing or stale. */
#pragma once
#include "pose/recipe.h"

/* A recipe, and the same a tick earlier (pose/look_back.h). Each op that would name a slot has the
 * pose_key of that pose as its index. */
typedef struct {
    const Op *now, *earlier;
    int count;
} MovingRecipe;

enum { ORIGIN_OLD, ORIGIN_NEW, ORIGIN_SIDES };

typedef struct {
    int32_t key;      /* of the pose that it is for */
    bool is_velocity; /* that pose is, and not the offset itself */
    MovingRecipe sides[ORIGIN_SIDES];
    Op *ops; /* of both */
} OffsetOrigin;

struct OffsetOrigins {
    OffsetOrigin *entries; /* by key, modulo their count, which is a power of two */
    int count;
};

/* A hash, which unlike a slot's number is the same after a rollback. Never 0. */
int32_t pose_key(const Skeleton *skeleton, const Row *pose);

/* Makes `pool->origins`, or room in it for the fades that the pool now has. */
void pool_keep_origins(PosePool *pool);
void offset_origins_free(OffsetOrigins *origins);

/* Copies the sides, which may be those of another entry. */
void offset_origins_add(OffsetOrigins *origins, OffsetOrigin origin);

/* NULL if it has none. Valid until the next is added. */
const OffsetOrigin *offset_origins_find(const OffsetOrigins *origins, int32_t key);
