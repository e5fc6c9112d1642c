#include "pose/pool.h"

#include <assert.h>
#include <string.h>

static void add_slot(PosePool *pool, const Skeleton *skeleton)
{
    Row *pose = pool->spare.count ? pool->spare.items[--pool->spare.count]
                                  : memory_new(pose_size(skeleton));
    LIST_PUSH(pool->poses, pose);
}

int pool_store(PosePool *pool, const Skeleton *skeleton, const Row *pose)
{
    if (!pool->unused.count) {
        add_slot(pool, skeleton);
        LIST_PUSH(pool->unused, pool->poses.count);
    }
    int slot = pool->unused.items[--pool->unused.count];
    memcpy(pool->poses.items[slot - 1], pose, pose_size(skeleton));
    return slot;
}

void pool_release(PosePool *pool, int *slot)
{
    assert(*slot >= 0 && *slot <= pool->poses.count);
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
    for (int i = 0; i < pool->spare.count; i++)
        free(pool->spare.items[i]);
    free(pool->spare.items);
    free(pool->poses.items);
    free(pool->unused.items);
    free(pool->released.items);
    *pool = (PosePool){0};
}

void pool_copy(PosePool *to, const PosePool *from, const Skeleton *skeleton)
{
    while (to->poses.count > from->poses.count)
        LIST_PUSH(to->spare, to->poses.items[--to->poses.count]);
    while (to->poses.count < from->poses.count)
        add_slot(to, skeleton);
    for (int i = 0; i < from->poses.count; i++)
        memcpy(to->poses.items[i], from->poses.items[i], pose_size(skeleton));
    LIST_COPY(to->unused, from->unused);
    LIST_COPY(to->released, from->released);
}
