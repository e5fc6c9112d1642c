#include "pose/clip.h"

#include <string.h>

/* Exporters leave this much noise on scales that the artist never touched. */
static const float SCALE_NOISE = 5e-6f;

typedef struct {
    int row, width;
} RowSpan;

static int track_count(const Skeleton *skeleton)
{
    return skeleton->group_count * GROUP_TRACKS + skeleton->scalar_rows;
}

static RowSpan rows_of_track(const Skeleton *skeleton, int track)
{
    static const RowSpan channels[] = {{ROW_POSITION, 3}, {ROW_ROTATION, 4}, {ROW_SCALE, 3}};
    int scalar_row = track - skeleton->group_count * GROUP_TRACKS;
    if (scalar_row >= 0)
        return (RowSpan){skeleton->group_count * GROUP_ROWS + scalar_row, 1};
    RowSpan channel = channels[track % GROUP_TRACKS];
    return (RowSpan){track / GROUP_TRACKS * GROUP_ROWS + channel.row, channel.width};
}

/* Puts each rotation on the side of the one before, so the sampler need not look at signs. */
static void tidy_frame(const Skeleton *skeleton, const Row *neutral, const Row *before, Row *pose)
{
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform key = pose_joint(pose, joint);
        Vec3 usual = pose_joint(neutral, joint).scale;
        key.rotation = quat_align(key.rotation, pose_rotation(before, joint));
        for (int axis = 0; axis < 3; axis++) {
            if (fabsf(key.scale.raw[axis] - usual.raw[axis]) <=
                SCALE_NOISE * fabsf(usual.raw[axis]))
                key.scale.raw[axis] = usual.raw[axis];
        }
        pose_set_joint(pose, joint, key);
    }
}

static Track pack_track(Arena *arena, const Skeleton *skeleton, const Row *neutral,
                        const Row *poses, int count, RowSpan span)
{
    size_t size = sizeof(Row) * (size_t)span.width, pose_rows = (size_t)skeleton->row_count;
    const Row *first = poses + span.row;
    bool constant = true;
    for (int frame = 1; frame < count && constant; frame++)
        constant = memcmp(first, first + frame * pose_rows, size) == 0;
    if (constant && memcmp(first, neutral + span.row, size) == 0)
        return (Track){neutral + span.row, 0};
    if (constant)
        return (Track){arena_copy(arena, first, size), 0};

    Row *keys = arena_take(arena, size * (size_t)count);
    for (size_t frame = 0; frame < (size_t)count; frame++)
        memcpy(keys + frame * span.width, first + frame * pose_rows, size);
    return (Track){keys, size};
}

static void index_times(Arena *arena, Clip *clip)
{
    if (clip->duration <= 0)
        return;
    int count = clip->frame_count;
    int *buckets = ARENA_NEW(arena, int, count + 1);
    clip->buckets_per_second = fminf((float)(count - 1) / clip->duration, 1e30f);
    /* Frames are put in buckets by the same rounding as the times that will be looked up. */
    for (int bucket = 0, frame = 0; bucket <= count; bucket++) {
        while (frame + 2 < count &&
               (int)(clip->times[frame + 1] * clip->buckets_per_second) < bucket)
            frame++;
        buckets[bucket] = frame;
    }
    clip->buckets = buckets;
}

const Clip *clip_pack(Arena *arena, const Skeleton *skeleton, const Row *neutral,
                      const float *times, Row *poses, int count)
{
    for (size_t frame = 0; frame < (size_t)count; frame++) {
        Row *pose = poses + frame * skeleton->row_count;
        tidy_frame(skeleton, neutral, frame ? pose - skeleton->row_count : neutral, pose);
    }
    Clip *clip = ARENA_NEW(arena, Clip, 1);
    Track *tracks = ARENA_NEW(arena, Track, track_count(skeleton));
    bool *still_groups = ARENA_NEW(arena, bool, skeleton->group_count);
    memset(still_groups, true, (size_t)skeleton->group_count);
    for (int track = 0; track < track_count(skeleton); track++) {
        RowSpan span = rows_of_track(skeleton, track);
        tracks[track] = pack_track(arena, skeleton, neutral, poses, count, span);
        bool is_scale = span.width == 3 && span.row % GROUP_ROWS == ROW_SCALE;
        bool moves = tracks[track].keys != neutral + span.row;
        clip->scales |= is_scale && moves;
        if (moves && track < skeleton->group_count * GROUP_TRACKS)
            still_groups[track / GROUP_TRACKS] = false;
    }
    static const float held[] = {0, 0};
    clip->tracks = tracks;
    clip->still_groups = still_groups;
    clip->duration = times[count - 1];
    clip->frame_count = count > 1 ? count : 2;
    clip->times = count > 1 ? arena_copy(arena, times, sizeof *times * (size_t)count) : held;
    index_times(arena, clip);
    return clip;
}

void clip_unpack_frame(const Clip *clip, const Skeleton *skeleton, int frame, Row *pose)
{
    for (int index = 0; index < track_count(skeleton); index++) {
        RowSpan span = rows_of_track(skeleton, index);
        Track track = clip->tracks[index];
        memcpy(pose + span.row, (const char *)track.keys + track.stride * (size_t)frame,
               sizeof(Row) * (size_t)span.width);
    }
}

Row *clip_unpack(Arena *arena, const Clip *clip, const Skeleton *skeleton)
{
    Row *poses = arena_take(arena, pose_size(skeleton) * (size_t)clip->frame_count);
    for (int frame = 0; frame < clip->frame_count; frame++)
        clip_unpack_frame(clip, skeleton, frame, poses + (size_t)frame * skeleton->row_count);
    return poses;
}
