#include "pose/bake.h"

#include <string.h>

/* Of unpacked frames, which is what a clip takes when all its tracks move. */
enum { MAX_CLIP_MIB = 512 };

static void apply_channel(const Bake *bake, const Channel *channel, BakeTime moment, Row *pose)
{
    static const int first_row[] = {ROW_POSITION, ROW_ROTATION, ROW_SCALE};
    if (moment.before_jump)
        channel_evaluate_before(channel, moment.time, bake->value);
    else
        channel_evaluate(channel, moment.time, bake->value);
    int target = channel->target;
    for (int i = 0; i < channel->width; i++) {
        if (channel->kind == CHANNEL_SCALARS)
            pose_set_scalar(bake->skeleton, pose, target + i, bake->value[i]);
        else
            pose[target / LANES * GROUP_ROWS + first_row[channel->kind] + i].lane[target % LANES] =
                bake->value[i];
    }
}

void bake_pose(const Bake *bake, BakeTime moment, Row *pose)
{
    memcpy(pose, bake->still, pose_size(bake->skeleton));
    for (int i = 0; i < bake->moving_count; i++)
        apply_channel(bake, &bake->moving[i], moment, pose);
}

static void split_channels(Bake *bake, const Channel *channels, int count)
{
    Row *still = pose_copy(bake->scratch, bake->skeleton, bake->skeleton->rest);
    Channel *moving = ARENA_TAKE(bake->scratch, Channel, count);
    for (int i = 0; i < count; i++) {
        if (channel_is_constant(&channels[i]))
            apply_channel(bake, &channels[i], (BakeTime){0}, still);
        else
            moving[bake->moving_count++] = channels[i];
    }
    bake->still = still;
    bake->moving = moving;
}

static const Clip *pack_frames(Arena *arena, const Bake *bake, const BakeTimes *timeline)
{
    const Skeleton *skeleton = bake->skeleton;
    float *times = ARENA_TAKE(bake->scratch, float, timeline->count);
    Row *poses = arena_take(bake->scratch, pose_size(skeleton) * (size_t)timeline->count);
    for (int frame = 0; frame < timeline->count; frame++) {
        times[frame] = timeline->items[frame].time;
        bake_pose(bake, timeline->items[frame], poses + (size_t)frame * skeleton->row_count);
    }
    return clip_pack(arena, skeleton, skeleton->rest, times, poses, timeline->count);
}

const Clip *keyframes_bake(Arena *arena, const Skeleton *skeleton, const Channel *channels,
                           int channel_count, float duration, Error *err)
{
    Arena scratch = {0};
    Bake bake = {
        .skeleton = skeleton,
        .duration = duration,
        .frame_limit = (int)(((size_t)MAX_CLIP_MIB << 20) / (pose_size(skeleton) + sizeof(Row))),
        .value = ARENA_TAKE(&scratch, float, 4 + skeleton->scalar_rows * LANES),
        .scratch = &scratch,
    };
    split_channels(&bake, channels, channel_count);
    BakeTimes timeline = {0};
    const Clip *clip = NULL;
    if (bake_list_keys(&bake, &timeline) && bake_follow_curves(&bake, &timeline))
        clip = pack_frames(arena, &bake, &timeline);
    else
        error_format(err,
                     "needs more than %d frames of %d joints, which is over the limit of %d MiB "
                     "for a clip; split it, or export it with its keys at a common rate",
                     bake.frame_limit, skeleton->joint_count, MAX_CLIP_MIB);
    free(timeline.items);
    arena_free(&scratch);
    return clip;
}
