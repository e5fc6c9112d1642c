/* A clip in the form that is played: whole poses on one time line, stored by lanes, so that
 * sampling keeps no cache per actor and seeking is free. Immutable once built. */
#pragma once
#include "pose/skeleton.h"

/* The sampler's slerp is a short series, good to 0.002 degrees for frames at most this far apart.
 */
#define CLIP_MAX_TURN_DEGREES 60.0

/* The rows of one channel of one group, frame after frame. */
typedef struct {
    const Row *keys;
    size_t stride; /* bytes from a frame to the next; 0 when the track is constant */
} Track;

enum { TRACK_POSITION, TRACK_ROTATION, TRACK_SCALE, GROUP_TRACKS };

typedef struct {
    float duration;
    int frame_count;    /* at least 2 */
    const float *times; /* from 0 to `duration`; a jump is two frames at the same time */
    const int *buckets; /* for equal spans of time, a frame at or before the span's start */
    float buckets_per_second;
    const Track *tracks;      /* GROUP_TRACKS for each group, then one for each row of scalars */
    const bool *still_groups; /* those whose tracks all point into the pose it was packed against */
    bool scales;              /* false when every scale is that of the pose it was packed against */
} Clip;

/* A time as the part `t` of the way from `frame` to the next. */
typedef struct {
    int frame;
    float t;
} ClipCursor;

/* Packs `count` >= 1 poses, laid end to end, at ascending `times` that start at 0. Their rotations
 * are unit length, and `poses` is used up. Tracks that stay at `neutral` (the skeleton's rest or
 * identity pose) take no memory. */
const Clip *clip_pack(Arena *arena, const Skeleton *skeleton, const Row *neutral,
                      const float *times, Row *poses, int count);

/* Writes out the pose of one frame. */
void clip_unpack_frame(const Clip *clip, const Skeleton *skeleton, int frame, Row *pose);

/* The poses of all the frames, end to end, in `arena`. */
Row *clip_unpack(Arena *arena, const Clip *clip, const Skeleton *skeleton);

/* `time` is clamped to the clip. At a jump, gives the value after it. */
static inline ClipCursor clip_locate(const Clip *clip, float time)
{
    if (time < 0)
        time = 0;
    if (time >= clip->duration)
        return (ClipCursor){clip->frame_count - 2, 1};
    int frame = clip->buckets[(int)(time * clip->buckets_per_second)];
    while (clip->times[frame + 1] <= time)
        frame++;
    float start = clip->times[frame];
    return (ClipCursor){frame, (time - start) / (clip->times[frame + 1] - start)};
}
