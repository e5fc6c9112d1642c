/* Poses that outlive a tick (frozen sources, inertialization offsets), kept by index so that an
 * actor's state holds no pointers. Slot 0 means none. A slot is written once and then only read. */
#pragma once
#include "base/memory.h"
#include "pose/skeleton.h"

typedef struct OffsetOrigins OffsetOrigins;

typedef struct {
    LIST(Row *) poses;
    LIST(Row *) spare; /* left over when a copy made the pool smaller */
    LIST(int) unused, released;
    OffsetOrigins *origins; /* see pose/offset_origins.h; neither copied nor freed here */
} PosePool;

/* A slot holding a copy of `pose`. All the poses in a pool have one skeleton. */
int pool_store(PosePool *pool, const Skeleton *skeleton, const Row *pose);

/* Sets `*slot` to 0. The pose stays readable until pool_recycle, for the last tick's recipe. */
void pool_release(PosePool *pool, int *slot);
void pool_recycle(PosePool *pool);
void pool_free(PosePool *pool);

/* Makes `to` the same as `from`, down to the slots that it will give out next. */
void pool_copy(PosePool *to, const PosePool *from, const Skeleton *skeleton);

static inline const Row *pool_pose(const PosePool *pool, int slot)
{
    return pool->poses.items[slot - 1];
}
