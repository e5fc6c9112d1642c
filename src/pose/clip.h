/* A clip in the form that is played: whole poses on one time line, stored by lanes, so that
 * sampling keeps no cache per actor and seeking is free. Immutable once built. */
#pragma once
#include "pose/skeleton.h"

/* The sampler's slerp is a short series, good to 0.002 degrees for frames at most this far apart.
 */
#define CLIP_MAX_ROTATION_DEGREES 60.0

/* What a stored key of a rotation is multiplied by. */
#define CLIP_ROTATION_UNIT 0x1p-31f

/* One channel of one group. A value is base + unit * key, and a key is a 32-bit integer. Only the
 * lanes that move have keys, and tracks fit into each other's gaps. The other lanes read whatever
 * is there, which a unit of 0 cancels.
 *
 * A rotation has a fifth key, its bend: the dot product with the next frame's, less 1. */
typedef struct {
    const Row *bases;
    const Row *units; /* a rotation's components share one row */
    ptrdiff_t offset; /* bytes from the start of a frame to where lane 0 would be */
} Track;

enum { TRACK_POSITION, TRACK_ROTATION, TRACK_SCALE, TRACK_SCALARS, TRACK_KINDS };
enum { GROUP_TRACKS = TRACK_SCALARS, CLIP_KEY_SIZE = sizeof(int32_t) };

/* The rows of a pose that a track gives. */
typedef struct {
    int kind, row, width;
} RowSpan;

int clip_track_count(const Skeleton *skeleton);
RowSpan clip_track_rows(const Skeleton *skeleton, int track);

/* For each lane that moves, in a track of that kind. */
static inline int clip_key_count(int kind)
{
    return kind == TRACK_ROTATION ? 5 : kind == TRACK_SCALARS ? 1 : 3;
}

typedef struct {
    float duration;
    int frame_count;    /* at least 2 */
    const float *times; /* from 0 to `duration`; a jump is two frames at the same time */
    const int *buckets; /* for equal spans of time, a frame at or before the span's start */
    float buckets_per_second;
    const Track *tracks; /* GROUP_TRACKS for each group, then one for each row of scalars */
    const uint8_t *keys;
    size_t frame_size;
    /* For each kind of track, the bytes from a component's keys to the next's. A frame has the x of
     * every position, then every y, and so on, so that the sampler's pointers serve all groups. */
    int32_t pitches[TRACK_KINDS];
    /* 1 if two frames share `frame_size` bytes, with their keys interleaved in 16-bit halves. A key
     * is then read with its neighbour as its low half, which was allowed for when it was rounded.
     * So both forms are sampled by the same instructions. */
    unsigned halved;
    size_t size;              /* all the memory that it takes */
    const Row *neutral;       /* the pose that it was packed against */
    const bool *still_groups; /* those whose tracks all point into `neutral` */
    bool any_still;
    bool has_steps; /* it jumps somewhere */
    bool is_cyclic; /* it has a length, and ends in the pose that it starts in */
    bool scales;    /* false when every scale is that of `neutral` */
} Clip;

/* A time as the part `t` of the way from `frame` to the next. */
typedef struct {
    int frame;
    float t;
} ClipCursor;

/* Packs `count` >= 1 poses, laid end to end, at ascending `times` that start at 0. Their rotations
 * are unit length, and `poses` is overwritten. Tracks that stay at `neutral` (the skeleton's rest
 * or identity pose) take no memory. */
const Clip *clip_pack(Arena *arena, const Skeleton *skeleton, const Row *neutral,
                      const float *times, Row *poses, int count);

/* A copy in `arena`, which with `halved` has keys of 16 bits. */
const Clip *clip_copy(Arena *arena, const Skeleton *skeleton, const Clip *clip, bool halved);

/* Gives a clip that has its times its `buckets`, for which there must be room for one more than its
 * frames. */
void clip_index_times(Clip *clip, int *buckets);

static inline size_t clip_keys_size(const Clip *clip)
{
    size_t halved = clip->halved;
    return (((size_t)clip->frame_count + halved) >> halved) * clip->frame_size + 2 * halved;
}

static inline const uint8_t *clip_frame_keys(const Clip *clip, size_t frame)
{
    return clip->keys + (frame >> clip->halved) * clip->frame_size + (frame & clip->halved) * 2;
}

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
