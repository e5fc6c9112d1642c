/* Shares a clip's error among its tracks. Each starts with all that it could have if it were alone.
 * Then, wherever a joint is too far off in model space, the tracks that put it there are refitted
 * more closely, until none is. */
#include <string.h>

#include "base/memory.h"
#include "pack/pack_clip.h"
#include "pose/pose_error.h"

enum { USUAL_ROUNDS = 10, MAX_ROUNDS = 200 };

/* Tracks that cause this fraction of the worst one's error are tightened with it, by at least one
 * step. */
static const float MIN_ERROR_SHARE = 0.6f, ONE_STEP = 0.84f, MAX_STEPS = 0.25f;

/* The three parameters grow without limit as a rotation nears 360 degrees, so past this `w` they
 * start again from the other side. */
static const float FURTHEST_W = -0.5f;

typedef struct {
    PackedTrack *track; /* NULL if the clip has no such track */
    double *values;     /* each curve's, end to end */
    double tolerance;
    float tightening; /* what this round multiplies the tolerance by */
} TrackAllowance;

typedef struct {
    float excess; /* the deviation as a multiple of its bound */
    int sample;
    bool by_angle;
} WorstError;

/* An even sample is at a key, and an odd one half way between two. */
typedef struct {
    Arena *arena;
    const Model *model;
    const Skeleton *skeleton;
    PackBounds bounds;
    int frame_count, sample_count;
    Fitter *fitter;
    Row *source, *packed, *probe; /* poses */
    Transform *wanted;            /* the source's joints in model space, at each sample */
    ErrorMeter gauge;
    TrackAllowance (*allowances)[GROUP_TRACKS]; /* for each joint */
} ErrorBudget;

static Row *frame_of(const ErrorBudget *budget, Row *poses, int frame)
{
    return poses + (size_t)frame * budget->skeleton->row_count;
}

static Transform local_at(const ErrorBudget *budget, Row *poses, int sample, int joint)
{
    Transform a = pose_joint(frame_of(budget, poses, sample / 2), joint);
    if (sample % 2 == 0)
        return a;
    Transform b = pose_joint(frame_of(budget, poses, sample / 2 + 1), joint);
    return (Transform){glms_vec3_lerp(a.position, b.position, 0.5f),
                       quat_nlerp(a.rotation, b.rotation, 0.5f),
                       glms_vec3_lerp(a.scale, b.scale, 0.5f)};
}

static void place_at(const ErrorBudget *budget, Row *poses, int sample, Transform *model)
{
    for (int joint = 0; joint < budget->skeleton->joint_count; joint++)
        pose_set_joint(budget->probe, joint, local_at(budget, poses, sample, joint));
    pose_place_joints(budget->skeleton, budget->probe, model, budget->arena);
}

static Transform *wanted_at(const ErrorBudget *budget, int sample)
{
    return budget->wanted + (size_t)sample * budget->skeleton->joint_count;
}

static double *list_values(const ErrorBudget *budget, int joint, ChannelKind kind)
{
    size_t count = (size_t)budget->frame_count;
    double *values = ARENA_TAKE(budget->arena, double, 3 * count);
    Transform rest = pose_joint(budget->skeleton->rest, joint);
    Quat rotation = QUAT_IDENTITY;
    for (size_t frame = 0; frame < count; frame++) {
        Transform key = local_at(budget, budget->source, 2 * (int)frame, joint);
        rotation = quat_align(quat_mul(quat_inverse(rest.rotation), key.rotation), rotation);
        if (rotation.w < FURTHEST_W)
            rotation = quat_align(rotation, QUAT_IDENTITY);
        for (size_t i = 0; i < 3; i++)
            values[i * count + frame] =
                kind == CHANNEL_POSITION ? (double)key.position.raw[i] - rest.position.raw[i]
                : kind == CHANNEL_SCALE  ? (double)key.scale.raw[i] - rest.scale.raw[i]
                                         : rotation.raw[i] / (1.0 + rotation.w);
    }
    return values;
}

static void refit(const ErrorBudget *budget, int joint, const TrackAllowance *allowance)
{
    PackedTrack *track = allowance->track;
    for (int i = 0; i < 3; i++)
        fitter_fit(budget->fitter, allowance->values + (size_t)i * budget->frame_count,
                   allowance->tolerance, &track->curves[i]);
    for (int frame = 0; frame < budget->frame_count; frame++) {
        Row *pose = frame_of(budget, budget->packed, frame);
        Transform key = pose_joint(pose, joint);
        float *parts[] = {key.position.raw, key.rotation.raw, key.scale.raw};
        packed_track_value(budget->model, track, frame, budget->frame_count, parts[track->kind]);
        pose_set_joint(pose, joint, key);
    }
}

static void fit_morphs(const ErrorBudget *budget, PackedTrack *track)
{
    double *values = ARENA_TAKE(budget->arena, double, budget->frame_count);
    for (int i = 0; i < track->curve_count; i++) {
        int morph = budget->model->nodes[track->node].first_morph + i;
        for (int frame = 0; frame < budget->frame_count; frame++)
            values[frame] = (double)pose_scalar(budget->skeleton,
                                                frame_of(budget, budget->source, frame), morph) -
                            budget->model->morph_weights[morph];
        fitter_fit(budget->fitter, values, budget->bounds.morph, &track->curves[i]);
    }
}

static double loosest_tolerance(const ErrorBudget *budget, int joint, ChannelKind kind)
{
    const Skeleton *skeleton = budget->skeleton;
    const Transform *first = wanted_at(budget, 0);
    int parent = skeleton->parents[joint];
    if (kind == CHANNEL_POSITION)
        return budget->bounds.distance /
               (parent < 0 ? 1 : MAX(largest_scale(first[parent]), 1e-6f));
    float reach = 0;
    for (int below = joint + 1; below < skeleton->joint_count && skeleton->parents[below] >= joint;
         below++)
        reach = fmaxf(reach, glms_vec3_distance(first[below].position, first[joint].position));
    double part = budget->bounds.distance / (reach + budget->bounds.shell);
    if (kind == CHANNEL_SCALE)
        return part * MAX(largest_scale(pose_joint(skeleton->rest, joint)), 1e-6f);
    return MIN(part, budget->bounds.turn) / 4;
}

static void start_track(const ErrorBudget *budget, PackedTrack *track)
{
    track->curve_count = packed_curve_count(&budget->model->nodes[track->node], track->kind);
    track->curves = ARENA_NEW(budget->arena, Curve, track->curve_count);
    for (int i = 0; i < track->curve_count; i++)
        track->curves[i].points = ARENA_NEW(budget->arena, int32_t, budget->frame_count);
    if (track->kind == CHANNEL_SCALARS) {
        fit_morphs(budget, track);
        return;
    }
    int joint = names_find(&budget->skeleton->joints, budget->model->node_names.items[track->node]);
    TrackAllowance *allowance = &budget->allowances[joint][track->kind];
    *allowance = (TrackAllowance){track, list_values(budget, joint, track->kind),
                                  loosest_tolerance(budget, joint, track->kind), 1};
    refit(budget, joint, allowance);
}

static void find_worst(const ErrorBudget *budget, WorstError *worst)
{
    const ErrorMeter *gauge = &budget->gauge;
    memset(worst, 0, sizeof *worst * (size_t)budget->skeleton->joint_count);
    for (int sample = 0; sample < budget->sample_count; sample++) {
        place_at(budget, budget->packed, sample, gauge->got);
        for (int joint = 0; joint < budget->skeleton->joint_count; joint++) {
            PoseError off = joint_error(wanted_at(budget, sample)[joint], gauge->got[joint],
                                        gauge->rest[joint], gauge->shell);
            float linear = off.distance / budget->bounds.distance;
            float angular = off.turn / budget->bounds.turn;
            if (MAX(linear, angular) > worst[joint].excess)
                worst[joint] = (WorstError){MAX(linear, angular), sample, angular > linear};
        }
    }
}

/* About how far the error in one track of `above` moves `joint`, which is it or a descendant. */
static float error_from(const ErrorBudget *budget, int above, int kind, int joint, WorstError worst)
{
    if (!budget->allowances[above][kind].track || (worst.by_angle && kind != CHANNEL_ROTATION))
        return 0;
    const Transform *model = wanted_at(budget, worst.sample);
    Transform wanted = local_at(budget, budget->source, worst.sample, above);
    Transform got = local_at(budget, budget->packed, worst.sample, above);
    int parent = budget->skeleton->parents[above];
    if (kind == CHANNEL_POSITION)
        return glms_vec3_distance(wanted.position, got.position) *
               (parent < 0 ? 1 : largest_scale(model[parent]));
    float lever = worst.by_angle
                      ? 1
                      : glms_vec3_distance(model[above].position, model[joint].position) +
                            budget->bounds.shell;
    if (kind == CHANNEL_ROTATION)
        return lever * joint_error(wanted, got, wanted, 0).turn;
    return lever * glms_vec3_distance(wanted.scale, got.scale) / MAX(largest_scale(wanted), 1e-6f);
}

static void mark_tracks_to_tighten(const ErrorBudget *budget, int joint, WorstError worst)
{
    const int *parents = budget->skeleton->parents;
    float most = 0, tightening = CLAMP(1 / sqrtf(worst.excess), MAX_STEPS, ONE_STEP);
    for (int above = joint; above >= 0; above = parents[above]) {
        for (int kind = 0; kind < GROUP_TRACKS; kind++)
            most = fmaxf(most, error_from(budget, above, kind, joint, worst));
    }
    for (int above = joint; above >= 0; above = parents[above]) {
        for (int kind = 0; kind < GROUP_TRACKS; kind++) {
            TrackAllowance *allowance = &budget->allowances[above][kind];
            if (error_from(budget, above, kind, joint, worst) > MIN_ERROR_SHARE * most)
                allowance->tightening = MIN(allowance->tightening, tightening);
        }
    }
}

/* Returns whether there was anything to tighten. */
static bool tighten(const ErrorBudget *budget, WorstError *worst)
{
    find_worst(budget, worst);
    for (int joint = 0; joint < budget->skeleton->joint_count; joint++) {
        if (worst[joint].excess > 1)
            mark_tracks_to_tighten(budget, joint, worst[joint]);
    }
    bool changed = false;
    for (int place = 0; place < budget->skeleton->joint_count * GROUP_TRACKS; place++) {
        TrackAllowance *allowance = &budget->allowances[place / GROUP_TRACKS][place % GROUP_TRACKS];
        if (!allowance->track || allowance->tightening == 1 ||
            allowance->tolerance < curve_step_size(FINEST_STEP))
            continue;
        allowance->tolerance *= allowance->tightening;
        allowance->tightening = 1;
        refit(budget, place / GROUP_TRACKS, allowance);
        changed = true;
    }
    return changed;
}

static bool has_channel(const ModelAnimation *animation, const ModelNode *node, int index,
                        ChannelKind kind)
{
    for (int i = 0; i < animation->channel_count; i++) {
        const Channel *channel = &animation->channels[i];
        if (channel->kind == kind &&
            (kind == CHANNEL_SCALARS ? channel->target >= node->first_morph &&
                                           channel->target < node->first_morph + node->morph_count
                                     : channel->target == index))
            return true;
    }
    return false;
}

static void start_tracks(const ErrorBudget *budget, const ModelAnimation *animation,
                         PackedClip *clip)
{
    clip->tracks = ARENA_NEW(budget->arena, PackedTrack, animation->channel_count);
    for (int node = 0; node < budget->model->node_names.count; node++) {
        for (ChannelKind kind = 0; kind <= CHANNEL_SCALARS; kind++) {
            if (!has_channel(animation, &budget->model->nodes[node], node, kind))
                continue;
            PackedTrack *track = &clip->tracks[clip->track_count++];
            *track = (PackedTrack){.kind = kind, .node = node};
            start_track(budget, track);
        }
    }
}

PackedClip packed_clip_fit(Arena *arena, const Model *model, int animation,
                           const Skeleton *skeleton, const Clip *clip, PackBounds bounds)
{
    size_t joints = (size_t)skeleton->joint_count;
    ErrorBudget budget = {arena,
                          model,
                          skeleton,
                          bounds,
                          clip->frame_count,
                          2 * clip->frame_count - 1,
                          .fitter = fitter_new(arena, clip->frame_count, bounds.splines),
                          .source = clip_unpack(arena, clip, skeleton),
                          .packed = clip_unpack(arena, clip, skeleton),
                          .probe = pose_copy(arena, skeleton, skeleton->rest),
                          .gauge = error_meter_start(arena, skeleton, bounds.shell),
                          .allowances = arena_zeroed(arena, sizeof *budget.allowances * joints)};
    budget.wanted = ARENA_TAKE(arena, Transform, joints * (size_t)budget.sample_count);
    for (int sample = 0; sample < budget.sample_count; sample++)
        place_at(&budget, budget.source, sample, wanted_at(&budget, sample));

    PackedClip packed = {
        .frame_count = clip->frame_count,
        .times = arena_copy(arena, clip->times, sizeof(float) * (size_t)clip->frame_count)};
    start_tracks(&budget, &model->animations[animation], &packed);
    WorstError *worst = ARENA_TAKE(arena, WorstError, joints);
    for (int round = 1; round <= MAX_ROUNDS && tighten(&budget, worst); round++)
        bounds.progress(bounds.context, (double)round / (round + USUAL_ROUNDS / 2.0));
    return packed;
}
