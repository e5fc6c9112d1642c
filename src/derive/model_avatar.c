#include "derive/model_avatar.h"

#include "asset/model_tree.h"

static const Skeleton *whole_skeleton(Arena *arena, const Model *model, Error *err)
{
    int count = model->node_names.count;
    SkeletonExtras all = {.nodes = model->depth_first,
                          .node_count = count > MAX_JOINTS ? 0 : count};
    return model_build_skeleton(arena, model, all, err);
}

/* Skin joints if there are any. Otherwise any node may be a bone, as in a doll of rigid parts. */
static const bool *find_bones(Arena *arena, const Model *model, const Skeleton *skeleton)
{
    int count = model->node_names.count;
    bool *chosen = ARENA_NEW(arena, bool, count), has_skin = false;
    for (int node = 0; node < count; node++) {
        has_skin |= model->nodes[node].is_skin_joint;
        chosen[node] = model->nodes[node].is_skin_joint || model->nodes[node].is_animated;
    }
    model_choose_ancestors(model, count, chosen);
    bool *is_bone = ARENA_NEW(arena, bool, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        is_bone[joint] = !has_skin || chosen[skeleton->nodes[joint]];
    return is_bone;
}

static const int *declared_bones(Arena *arena, const Model *model, const Skeleton *skeleton)
{
    if (vrm_find_bone(model->vrm, human_bone_vrm_name(BONE_HIPS)) < 0)
        return NULL;
    int *joints = ARENA_NEW(arena, int, HUMAN_BONE_COUNT);
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        int node = vrm_find_bone(model->vrm, human_bone_vrm_name(bone));
        joints[bone] = node < 0 ? -1 : names_find(&skeleton->joints, model->node_names.items[node]);
    }
    return joints;
}

const Avatar *model_avatar(Arena *arena, const Model *model, AvatarEntries overrides, Error *err)
{
    const Skeleton *skeleton = whole_skeleton(arena, model, err);
    if (!skeleton)
        return NULL;
    AvatarSpec spec = {skeleton, find_bones(arena, model, skeleton),
                       declared_bones(arena, model, skeleton), overrides};
    return avatar_build(arena, &spec, err);
}
