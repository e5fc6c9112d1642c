#include "pose/offset_origins.h"

#include "base/hash.h"

/* An entry is needed only until the next frame, so few are overwritten in time. */
enum { FEWEST_ENTRIES = 256, ENTRIES_PER_SLOT = 16 };

int32_t pose_key(const Skeleton *skeleton, const Row *pose)
{
    int32_t key = (int32_t)(hash_bytes(0, pose, pose_size(skeleton)) >> 33);
    return key ? key : 1;
}

static OffsetOrigin *entry_for(const OffsetOrigins *origins, int32_t key)
{
    return &origins->entries[key & (origins->count - 1)];
}

void pool_keep_origins(PosePool *pool)
{
    if (!pool->origins)
        pool->origins = memory_new(sizeof *pool->origins);
    OffsetOrigins *origins = pool->origins, old = *origins;
    if (old.count && old.count / ENTRIES_PER_SLOT >= pool->poses.count)
        return;
    origins->count = FEWEST_ENTRIES;
    while (origins->count / ENTRIES_PER_SLOT < pool->poses.count)
        origins->count *= 2;
    origins->entries = memory_new(sizeof(OffsetOrigin) * (size_t)origins->count);
    for (int i = 0; i < old.count; i++) {
        if (old.entries[i].key)
            *entry_for(origins, old.entries[i].key) = old.entries[i];
    }
    free(old.entries);
}

void offset_origins_free(OffsetOrigins *origins)
{
    if (!origins)
        return;
    for (int i = 0; i < origins->count; i++)
        free(origins->entries[i].ops);
    free(origins->entries);
    free(origins);
}

static const Op *keep_ops(Op **next, const Op *ops, int count)
{
    Op *kept = *next;
    for (int i = 0; i < count; i++)
        *(*next)++ = ops[i];
    return kept;
}

void offset_origins_add(OffsetOrigins *origins, OffsetOrigin origin)
{
    int count = origin.sides[ORIGIN_OLD].count + origin.sides[ORIGIN_NEW].count;
    Op *next = origin.ops = memory_new(2 * sizeof(Op) * (size_t)count);
    for (MovingRecipe *side = origin.sides; side < origin.sides + ORIGIN_SIDES; side++) {
        side->now = keep_ops(&next, side->now, side->count);
        side->earlier = keep_ops(&next, side->earlier, side->count);
    }
    OffsetOrigin *entry = entry_for(origins, origin.key);
    free(entry->ops);
    *entry = origin;
}

const OffsetOrigin *offset_origins_find(const OffsetOrigins *origins, int32_t key)
{
    const OffsetOrigin *entry = origins ? entry_for(origins, key) : NULL;
    return entry && entry->key == key ? entry : NULL;
}
