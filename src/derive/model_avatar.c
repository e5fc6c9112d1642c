#include "derive/model_avatar.h"

#include "base/memory.h"
#include "derive/clip_edit.h"
#include "derive/model_bind_pose.h"
#include "model/model_tree.h"
#include "retarget/detection.h"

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

/* The file's own clips that rotate a joint. */
typedef struct {
    const ModelAnimation **items;
    int *joints; /* of each node, or -1 */
} SampledClips;

/* A moment with a key, since what lies between sparse keys is no pose that anyone chose. */
static float key_time(const ModelAnimation *clip, float phase)
{
    const Channel *densest = clip->channels;
    for (int i = 1; i < clip->channel_count; i++)
        densest = clip->channels[i].key_count > densest->key_count ? &clip->channels[i] : densest;
    return densest->times[MIN((int)(phase * (float)densest->key_count), densest->key_count - 1)];
}

static void sample_clip(const void *context, int index, float phase, Row *pose)
{
    const SampledClips *clips = context;
    const ModelAnimation *clip = clips->items[index];
    float time = key_time(clip, phase);
    for (const Channel *channel = clip->channels; channel < clip->channels + clip->channel_count;
         channel++) {
        bool places = channel->kind == CHANNEL_POSITION || channel->kind == CHANNEL_ROTATION;
        int joint = places ? clips->joints[channel->target] : -1;
        if (joint < 0)
            continue;
        Transform local = pose_joint(pose, joint);
        channel_evaluate(channel, time, transform_part(&local, channel->kind));
        pose_set_joint(pose, joint, local);
    }
}

static AvatarClips find_clips(Arena *arena, const Model *model, const Skeleton *skeleton)
{
    SampledClips *clips = ARENA_NEW(arena, SampledClips, 1);
    clips->items = ARENA_TAKE(arena, const ModelAnimation *, model->animation_count);
    clips->joints = ARENA_TAKE(arena, int, model->node_names.count);
    for (int node = 0; node < model->node_names.count; node++)
        clips->joints[node] = -1;
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        clips->joints[skeleton->nodes[joint]] = joint;
    int count = 0;
    for (int index = 0; index < model->animation_count; index++) {
        const ModelAnimation *clip = &model->animations[index];
        int i = 0;
        while (i < clip->channel_count && clip->channels[i].kind != CHANNEL_ROTATION)
            i++;
        if (i < clip->channel_count)
            clips->items[count++] = clip;
    }
    return (AvatarClips){count, sample_clip, clips};
}

static const Avatar *build(Arena *arena, const Model *model, AvatarSpec spec, Error *err)
{
    spec.skeleton = whole_skeleton(arena, model, err);
    if (!spec.skeleton)
        return NULL;
    spec.is_bone = find_bones(arena, model, spec.skeleton);
    spec.declared = declared_bones(arena, model, spec.skeleton);
    spec.clips = find_clips(arena, model, spec.skeleton);
    spec.binds[0] = model_bind_pose(arena, model, spec.skeleton, BIND_IN_SCENE);
    spec.binds[1] = model_bind_pose(arena, model, spec.skeleton, BIND_IN_ARMATURE);
    if (!spec.binds[0] || !spec.binds[1])
        spec.binds[0] = spec.binds[1] = NULL;
    return avatar_build(arena, &spec, err);
}

const Avatar *model_avatar(Arena *arena, const Model *model, AvatarEntries overrides, Error *err)
{
    return build(arena, model, (AvatarSpec){.overrides = overrides}, err);
}

const Avatar *model_source_avatar(Arena *arena, const Model *model, AvatarEntries overrides,
                                  bool z_up, Error *err)
{
    return build(arena, model,
                 (AvatarSpec){.overrides = overrides, .is_source = true, .z_up = z_up}, err);
}
