#include "stream/joint_subset.h"

#include "stream/clip_curves.h"

static bool *joints_with_ancestors(Arena *arena, const Skeleton *skeleton, const Names *names)
{
    bool *wanted = ARENA_NEW(arena, bool, skeleton->joint_count);
    for (int joint = skeleton->joint_count - 1; joint >= 0; joint--) {
        wanted[joint] |= !names || names_find(names, skeleton->joints.items[joint]) >= 0;
        if (wanted[joint] && skeleton->parents[joint] >= 0)
            wanted[skeleton->parents[joint]] = true;
    }
    return wanted;
}

static void keep_scalars(Arena *arena, const Skeleton *whole, SkeletonSpec *spec)
{
    float *weights = ARENA_NEW(arena, float, whole->morphs.count);
    for (int i = 0; i < whole->morphs.count; i++)
        weights[i] = pose_scalar(whole, whole->rest, i);
    spec->morph_names = whole->morphs.items;
    spec->morph_weights = weights;
    spec->morph_count = whole->morphs.count;
    spec->curve_names = whole->curves.items;
    spec->curve_count = whole->curves.count;
}

JointSubset joint_subset_build(Arena *arena, const Character *character, const Names *joints,
                               bool scalars)
{
    const Skeleton *whole = character->skeleton;
    if (!joints && (scalars || !whole->scalar_rows))
        return (JointSubset){.skeleton = whole};
    const bool *wanted = joints_with_ancestors(arena, whole, joints);
    JointSpec *kept = ARENA_NEW(arena, JointSpec, whole->joint_count);
    int *sources = ARENA_NEW(arena, int, whole->joint_count);
    int *indexes = ARENA_NEW(arena, int, whole->joint_count);
    bool *groups = ARENA_NEW(arena, bool, whole->group_count + 1);
    SkeletonSpec spec = {.joints = kept};
    for (int joint = 0; joint < whole->joint_count; joint++) {
        if (!wanted[joint])
            continue;
        int parent = whole->parents[joint], index = indexes[joint] = spec.joint_count++;
        kept[index] = (JointSpec){whole->joints.items[joint], parent < 0 ? -1 : indexes[parent],
                                  whole->nodes[joint], pose_joint(whole->rest, joint)};
        sources[index] = joint;
        if (!groups[joint / LANES])
            skeleton_want_joint(whole, groups, joint);
    }
    groups[whole->group_count] = scalars;
    if (scalars)
        keep_scalars(arena, whole, &spec);
    return (JointSubset){skeleton_build(arena, &spec), sources, groups, false};
}

const Row *joint_subset_pose(const JointSubset *subset, const Actor *actor, Arena *scratch)
{
    if (subset->clips)
        return clip_curves_pose(subset->skeleton, actor, scratch);
    const Row *whole = actor_local_pose(actor, subset->groups, scratch);
    if (!subset->sources)
        return whole;
    const Skeleton *skeleton = subset->skeleton;
    Row *pose = pose_copy(scratch, skeleton, skeleton->rest);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        pose_set_joint(pose, joint, pose_joint(whole, subset->sources[joint]));
    for (int i = 0; i < skeleton->morphs.count + skeleton->curves.count; i++)
        pose_set_scalar(skeleton, pose, i, pose_scalar(actor->character->skeleton, whole, i));
    return pose;
}
