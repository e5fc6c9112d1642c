/* Poses that outlive a tick. A slot's number is part of the hash, so pools come back as they were.
 */
#include "save/parts.h"

/* For a group of joints: each one's x, then each y, and so on. */
static const SavedMember GROUP[] = {
    {"position", sizeof(Row) * ROW_POSITION, AS_FLOAT, 3 * LANES, 0},
    {"rotation", sizeof(Row) * ROW_ROTATION, AS_FLOAT, 4 * LANES, 0},
    {"scale", sizeof(Row) * ROW_SCALE, AS_FLOAT, 3 * LANES, 0},
    {0},
};

static const SavedMember SCALARS = {"scalars", 0, AS_FLOAT, LANES, 0},
                         UNUSED = {"unused", 0, AS_I32, 1, 0},
                         RELEASED = {"released", 0, AS_I32, 1, 0};

_Static_assert(LANES == 8, "saves hold joints in groups of eight");

static StridedArray groups_of(const Skeleton *skeleton, const Row *pose)
{
    return (StridedArray){pose, sizeof(Row) * GROUP_ROWS, skeleton->group_count};
}

static StridedArray scalars_of(const Skeleton *skeleton, const Row *pose)
{
    return ARRAY(pose + GROUP_ROWS * skeleton->group_count, skeleton->scalar_rows);
}

void pose_put(Buffer *out, const Skeleton *skeleton, const Row *pose)
{
    put_members(out, GROUP, groups_of(skeleton, pose));
    put_member(out, &SCALARS, scalars_of(skeleton, pose));
}

void pose_get(Fields node, const Skeleton *skeleton, Row *pose)
{
    get_members(node, GROUP, groups_of(skeleton, pose));
    get_member(node, &SCALARS, scalars_of(skeleton, pose));
}

static uint32_t skeleton_layout_hash(const Skeleton *skeleton)
{
    uint32_t hash = layout_hash_names(0, &skeleton->joints);
    return layout_hash_names(layout_hash_names(hash, &skeleton->morphs), &skeleton->curves);
}

void pool_put(Buffer *out, const Skeleton *skeleton, const PosePool *pool)
{
    put_integer(out, "shape", skeleton_layout_hash(skeleton));
    put_integer(out, "unused_count", pool->unused.count);
    put_member(out, &UNUSED, ARRAY(pool->unused.items, pool->unused.count));
    put_integer(out, "released_count", pool->released.count);
    put_member(out, &RELEASED, ARRAY(pool->released.items, pool->released.count));
    bool *is_unused = memory_new(sizeof(bool) * (size_t)(pool->poses.count + 1));
    for (int i = 0; i < pool->unused.count; i++)
        is_unused[pool->unused.items[i]] = true;
    for (int slot = 1; slot <= pool->poses.count; slot++) {
        size_t opened = node_open(out, "pose");
        if (!is_unused[slot])
            pose_put(out, skeleton, pool_pose(pool, slot));
        node_close(out, opened);
    }
    free(is_unused);
}

static int *get_slots(Fields node, const SavedMember *member, int count, const PosePool *pool)
{
    int *slots = memory_new(sizeof(int) * (size_t)count);
    get_member(node, member, ARRAY(slots, count));
    for (int i = 0; i < count; i++)
        node_require(node, slots[i] >= 1 && slots[i] <= pool->poses.count, member->key);
    return slots;
}

bool pool_get(Fields node, const Skeleton *skeleton, PosePool *pool)
{
    for (Fields rest = node, saved; node_next(&rest, "pose", &saved, NULL);) {
        LIST_PUSH(pool->poses, (Row *)memory_new(pose_size(skeleton)));
        pose_get(saved, skeleton, pool->poses.items[pool->poses.count - 1]);
    }
    pool->unused.count = pool->unused.capacity = get_count(node, "unused_count");
    pool->unused.items = get_slots(node, &UNUSED, pool->unused.count, pool);
    pool->released.count = pool->released.capacity = get_count(node, "released_count");
    pool->released.items = get_slots(node, &RELEASED, pool->released.count, pool);
    return layout_hash_matches(node, skeleton_layout_hash(skeleton));
}
