#include "derive/clip_fit.h"

#include <string.h>

#include "base/memory.h"
#include "base/path.h"
#include "derive/clip_edit.h"
#include "derive/clip_gaze.h"
#include "derive/clip_transfer.h"
#include "derive/model_avatar.h"
#include "derive/model_hulls.h"
#include "model/model_tree.h"
#include "retarget/mirror.h"
#include "retarget/resample.h"
#include "retarget/retarget_check.h"

typedef struct {
    Arena *arena, scratch;
    const Model *model;
    const Avatar *avatar;
    const FitSettings *settings;
    Error *err;
} Fitting;

static const Clip *bake(Fitting *work, const Model *model, const Avatar *avatar,
                        const ModelAnimation *clip)
{
    Channel *channels = ARENA_TAKE(&work->scratch, Channel, clip->channel_count);
    int count = 0;
    for (int i = 0; i < clip->channel_count; i++) {
        if (clip->channels[i].kind == CHANNEL_SCALARS)
            continue;
        channels[count] = clip->channels[i];
        const char *name = model->node_names.items[channels[count].target];
        channels[count].target = names_find(&avatar->skeleton->joints, name);
        count += channels[count].target >= 0;
    }
    return keyframes_bake(&work->scratch, avatar->skeleton, channels, count, clip->duration,
                          work->err);
}

static bool is_kept(const Channel *channel, const bool *kept)
{
    return channel->kind == CHANNEL_SCALARS ||
           (kept && channel->kind == CHANNEL_ROTATION && kept[channel->target]);
}

/* Replaces the joints' channels in `clip`, except where `kept`, a flag for each node, is set. */
static bool resample_into(Fitting *work, const Clip *baked, const Resampling *how, const bool *kept,
                          ModelAnimation *clip)
{
    int count;
    const Channel *made = clip_resample(work->arena, baked, how, &count, work->err);
    if (!made)
        return false;
    Channel *channels = ARENA_TAKE(work->arena, Channel, count + clip->channel_count);
    int used = 0;
    for (int i = 0; i < count; i++) {
        channels[used] = made[i];
        channels[used].target = how->to->nodes[made[i].target];
        used += !is_kept(&channels[used], kept);
    }
    for (const Channel *old = clip->channels; old < clip->channels + clip->channel_count; old++) {
        if (is_kept(old, kept))
            channels[used++] = *old;
    }
    clip->channels = channels;
    clip->channel_count = used;
    return true;
}

static void map_retarget(void *plan, float time, const Row *pose, Row *result)
{
    retarget_pose(plan, time, pose, result);
}

/* Nodes that `by_name` rotates, such as a cape's, which neither follow the source's avatar nor
 * carry any that do. */
static const bool *find_extras(Fitting *work, const Retarget *plan, const ModelAnimation *by_name)
{
    const Skeleton *skeleton = work->avatar->skeleton;
    int count = work->model->node_names.count;
    bool *chosen = ARENA_NEW(&work->scratch, bool, count);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        chosen[skeleton->nodes[joint]] = plan->mappings[joint].from >= 0 ||
                                         joint == plan->pelvis_retarget.target.hips || joint == 0;
    model_choose_ancestors(work->model, count, chosen);
    bool *extras = ARENA_NEW(&work->scratch, bool, count);
    for (int i = 0; i < by_name->channel_count; i++) {
        const Channel *channel = &by_name->channels[i];
        if (channel->kind == CHANNEL_ROTATION)
            extras[channel->target] = !chosen[channel->target];
    }
    return extras;
}

/* `result` has what was matched by name. The extra joints keep that if `alike`. */
static bool retarget(Fitting *work, const Model *source, const Avatar *from,
                     const ModelAnimation *clip, bool alike, ModelAnimation *result)
{
    const Clip *baked = bake(work, source, from, clip);
    if (!baked)
        return false;
    const Skeleton *skeleton = work->avatar->skeleton;
    int node = work->settings->root_node;
    int root = node < 0 ? -1 : names_find(&skeleton->joints, work->model->node_names.items[node]);
    const Hull **hulls = work->settings->hulls;
    if (!*hulls && !work->settings->floats)
        *hulls = model_hulls(work->arena, work->model);
    RetargetSpec spec = {from, work->avatar, *hulls, root, !work->settings->floats};
    Retarget plan = retarget_plan(&work->scratch, spec, baked);
    const char *names[] = {path_name(source->files[0]), path_name(work->model->files[0])};
    if (!retarget_check(&work->scratch, &plan, baked, names, work->err))
        return FAIL_IN(work->err, "it cannot be retargeted: ");
    Resampling how = {from->skeleton, skeleton, map_retarget, .context = &plan};
    return resample_into(work, baked, &how, alike ? find_extras(work, &plan, result) : NULL,
                         result);
}

/* Files often share a "root" or an "Armature" and nothing else. */
static bool share_most_joints(const Model *model, const Model *source, const ModelAnimation *clip)
{
    int moved = 0, shared = 0, own = 0;
    for (const Channel *channel = clip->channels; channel < clip->channels + clip->channel_count;
         channel++) {
        if (channel->kind != CHANNEL_ROTATION)
            continue;
        moved++;
        shared += names_find(&model->node_names, source->node_names.items[channel->target]) >= 0;
    }
    for (int node = 0; node < model->node_names.count; node++)
        own += model->nodes[node].is_skin_joint;
    return 2 * shared >= (own > 0 ? MIN(moved, own) : moved);
}

static bool name_bones_alike(const Avatar *a, const Avatar *b)
{
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (a->bones[bone] >= 0 && b->bones[bone] >= 0 &&
            strcmp(a->skeleton->joints.items[a->bones[bone]],
                   b->skeleton->joints.items[b->bones[bone]]) != 0)
            return false;
    }
    return true;
}

static SkeletonLikeness match_names(Fitting *work, const Model *source, ModelAnimation *clip,
                                    Error *err)
{
    ModelAnimation original = *clip;
    if (work->settings->unit != 1 || work->settings->z_up) {
        source =
            clip_convert(work->arena, source, clip, work->settings->unit, work->settings->z_up);
        original = source->animations[0];
    }
    return clip_transfer(work->arena, work->model, source, &original, clip, err);
}

/* Axes that were lined up by the rests mean nothing if either rest is a pose. */
static bool is_same_skeleton(SkeletonLikeness likeness, const Avatar *a, const Avatar *b)
{
    return likeness == SKELETONS_SAME ||
           (likeness == SKELETONS_SAME_AT_REST && a->standing_pose == a->skeleton->rest &&
            b->standing_pose == b->skeleton->rest);
}

static bool bring_over(Fitting *work, const Model *source, ModelAnimation *clip)
{
    ModelAnimation original = *clip;
    Error by_name;
    SkeletonLikeness likeness = match_names(work, source, clip, &by_name);
    if (work->settings->retarget == RETARGET_NEVER)
        return likeness != SKELETONS_DIFFER || FAIL(work->err, "%s", by_name.message);
    const Avatar *from = model_source_avatar(&work->scratch, source, work->settings->source_map,
                                             work->settings->z_up, work->err);
    if (!from)
        return false;
    const char *names[] = {path_name(source->files[0]), path_name(work->model->files[0])};
    bool mapped = joint_map_check(from, work->avatar, names, work->err);
    bool related = likeness != SKELETONS_DIFFER &&
                   (mapped ? name_bones_alike(from, work->avatar)
                           : share_most_joints(work->model, source, &original));
    bool optional = work->settings->retarget == RETARGET_IF_DIFFERENT;
    if (optional && related && (!mapped || is_same_skeleton(likeness, from, work->avatar)))
        return true;
    if (mapped)
        return retarget(work, source, from, &original, related, clip);
    if (optional && likeness == SKELETONS_DIFFER)
        return FAIL_IN(work->err, "%.300s, and it cannot be retargeted: ", by_name.message);
    return FAIL_IN(work->err, "it cannot be retargeted: ");
}

static void map_mirror(void *plan, float time, const Row *pose, Row *result)
{
    (void)time;
    mirror_pose(plan, pose, result);
}

/* The clip is brought over from a model whose morphs have changed sides. */
static void mirror_morphs(Fitting *work, ModelAnimation *clip)
{
    Model image = *work->model;
    image.morph_names = mirror_names(&work->scratch, &work->model->morph_names);
    ModelAnimation original = *clip;
    clip_transfer(work->arena, work->model, &image, &original, clip, work->err);
}

static bool mirror(Fitting *work, ModelAnimation *clip)
{
    const Clip *baked = bake(work, work->model, work->avatar, clip);
    if (!baked)
        return false;
    Mirror plan = mirror_plan(&work->scratch, work->avatar);
    Resampling how = {work->avatar->skeleton, work->avatar->skeleton, map_mirror, .context = &plan};
    mirror_morphs(work, clip);
    return resample_into(work, baked, &how, NULL, clip);
}

static void map_correct(void *context, float time, const Row *pose, Row *result)
{
    const JointOffsets *plan = context;
    memcpy(result, pose, pose_size(plan->avatar->skeleton));
    corrections_apply(plan, time, result);
}

static bool correct(Fitting *work, ModelAnimation *clip)
{
    JointOffsets plan;
    if (!corrections_plan(&work->scratch, work->avatar, work->settings->corrections,
                          work->settings->correction_count, &plan, work->err))
        return false;
    const Clip *baked = bake(work, work->model, work->avatar, clip);
    if (!baked)
        return false;
    const Skeleton *skeleton = work->avatar->skeleton;
    Resampling how = {skeleton, skeleton, map_correct, &plan, plan.times, plan.time_count};
    return resample_into(work, baked, &how, NULL, clip);
}

bool clip_fit(Arena *arena, const Model *model, const Model *source, const FitSettings *settings,
              ModelAnimation *clip, Error *err)
{
    Fitting work = {.arena = arena, .model = model, .settings = settings, .err = err};
    work.avatar = model_avatar(&work.scratch, model, settings->model_map, err);
    bool is_own = source == model && settings->unit == 1 && !settings->z_up;
    ModelAnimation original = *clip;
    bool done = work.avatar && (is_own || bring_over(&work, source, clip));
    if (done && settings->retarget != RETARGET_NEVER)
        clip_add_gaze(arena, model, work.avatar, source, &original, clip);
    done = done && (!settings->mirror || mirror(&work, clip)) &&
           (settings->correction_count == 0 || correct(&work, clip));
    arena_free(&work.scratch);
    return done;
}
