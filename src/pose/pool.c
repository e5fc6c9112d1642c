#include "pose/pool.h"

#include <string.h>

int pool_store(PosePool *pool, const Skeleton *skeleton, const Row *pose)
{
    if (!pool->unused.count) {
        LIST_PUSH(pool->poses, memory_new(pose_size(skeleton)));
        LIST_PUSH(pool->unused, pool->poses.count);
    }
    int slot = pool->unused.items[--pool->unused.count];
    memcpy(pool->poses.items[slot - 1], pose, pose_size(skeleton));
    return slot;
}

void pool_release(PosePool *pool, int *slot)
{
    if (*slot)
        LIST_PUSH(pool->released, *slot);
    *slot = 0;
}

void pool_recycle(PosePool *pool)
{
    for (int i = 0; i < pool->released.count; i++)
        LIST_PUSH(pool->unused, pool->released.items[i]);
    pool->released.count = 0;
}

void pool_free(PosePool *pool)
{
    for (int i = 0; i < pool->poses.count; i++)
        free(pool->poses.items[i]);
    free(pool->poses.items);
    free(pool->unused.items);
    free(pool->released.items);
    *pool = (PosePool){0};
}
