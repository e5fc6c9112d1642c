#include "pose/clip.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

/* Exporters leave this much noise on scales that the artist never touched. */
static const float SCALE_NOISE = 5e-6f;

int clip_track_count(const Skeleton *skeleton)
{
    return skeleton->group_count * GROUP_TRACKS + skeleton->scalar_rows;
}

RowSpan clip_track_rows(const Skeleton *skeleton, int track)
{
    static const RowSpan channels[] = {{TRACK_POSITION, ROW_POSITION, 3},
                                       {TRACK_ROTATION, ROW_ROTATION, 4},
                                       {TRACK_SCALE, ROW_SCALE, 3}};
    int scalar_row = track - skeleton->group_count * GROUP_TRACKS;
    if (scalar_row >= 0)
        return (RowSpan){TRACK_SCALARS, skeleton->group_count * GROUP_ROWS + scalar_row, 1};
    RowSpan channel = channels[track % GROUP_TRACKS];
    channel.row += track / GROUP_TRACKS * GROUP_ROWS;
    return channel;
}

static int unit_row(RowSpan span, int component)
{
    return span.kind == TRACK_ROTATION ? 0 : component;
}

/* Puts each rotation on the side of the one before, so the sampler need not look at signs. */
static void normalise_frame(const Skeleton *skeleton, const Row *neutral, const Row *before,
                            Row *pose)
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

typedef struct {
    float low, high;
} Range;

enum { BEND = 4 };

/* A value that has keys, and how they are made. */
typedef struct {
    int row, lane;
    float base, unit;
    bool is_bend; /* of the rotation that starts at `row` */
} Column;

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const Row *poses;
    size_t frame_count;
    Clip *clip;
    LIST(Column) columns;
} Packer;

static void *take(Packer *packer, size_t size)
{
    packer->clip->size += (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return arena_zeroed(packer->arena, size);
}

/* Frames past the end repeat the last. */
static float value_at(const Packer *packer, size_t frame, int row, int lane)
{
    frame = MIN(frame, packer->frame_count - 1);
    return packer->poses[frame * (size_t)packer->skeleton->row_count + row].lane[lane];
}

static Range range_of(const Packer *packer, int row, int lane)
{
    Range range = {INFINITY, -INFINITY};
    for (size_t frame = 0; frame < packer->frame_count; frame++) {
        float value = value_at(packer, frame, row, lane);
        range = (Range){MIN(range.low, value), MAX(range.high, value)};
    }
    return range;
}

static bool lane_moves(const Packer *packer, RowSpan span, int lane)
{
    for (int row = span.row; row < span.row + span.width; row++) {
        Range range = range_of(packer, row, lane);
        if (range.low < range.high)
            return true;
    }
    return false;
}

/* Whole keys get a power of two for a unit, so that they hold floats as they are. */
static Column plan_column(const Packer *packer, RowSpan span, int row, int lane)
{
    Range range = range_of(packer, row, lane);
    if (span.kind == TRACK_ROTATION)
        return (Column){row, lane, 0, CLIP_ROTATION_UNIT, false};
    float reach = range.high / 2 - range.low / 2;
    if (reach < 1e-25f)
        return (Column){row, lane, range.low, 0, false};
    if (packer->clip->halved)
        return (Column){row, lane, range.low + reach, reach * 0x1.001p-31f, false};
    int exponent;
    frexpf(MAX(-range.low, range.high), &exponent);
    /* Beside a huge value, keys are too coarse for a small one, such as a scale of 1. */
    float unit = ldexpf(1, exponent - 31), smallest = CLAMP(0, range.low, range.high);
    return (Column){row, lane, fabsf(smallest) < 0x1p23f * unit ? smallest : 0, unit, false};
}

/* Sets the columns of a moving track's component, and fills in their bases and units. */
static void plan_component(Packer *packer, RowSpan span, int component, unsigned lanes, Track track,
                           ptrdiff_t first_column)
{
    for (int lane = 0; lane < LANES; lane++) {
        if (!(lanes >> lane & 1))
            continue;
        Column *column = &packer->columns.items[first_column + lane];
        if (component == BEND) {
            *column = (Column){span.row, lane, 0, CLIP_ROTATION_UNIT, true};
            continue;
        }
        *column = plan_column(packer, span, span.row + component, lane);
        ((Row *)track.bases)[component].lane[lane] = column->base;
        ((Row *)track.units)[unit_row(span, component)].lane[lane] = column->unit;
    }
}

/* A bit for each. */
static unsigned moving_lanes(const Packer *packer, RowSpan span)
{
    unsigned lanes = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes |= (unsigned)lane_moves(packer, span, lane) << lane;
    return lanes;
}

static Track start_track(Packer *packer, RowSpan span, bool moves)
{
    static const Row no_units[3];
    const Row *neutral = packer->clip->neutral + span.row, *start = packer->poses + span.row;
    size_t size = sizeof(Row) * (size_t)span.width;
    Track track = {neutral, no_units, 0};
    if (moves || memcmp(start, neutral, size) != 0)
        track.bases = memcpy(take(packer, size), start, size);
    if (moves)
        track.units = take(packer, span.kind == TRACK_ROTATION ? sizeof(Row) : size);
    return track;
}

/* Slides a track along until its moving lanes fall on free slots, which it takes. Returns the slot
 * of its lane 0, and raises `*end` to cover it. */
static int claim_slots(bool *taken, unsigned lanes, int *end)
{
    int slot = -__builtin_ctz(lanes);
    for (int lane = 0; lane < LANES;) {
        bool clashes = lanes >> lane & 1 && taken[slot + lane];
        slot += clashes;
        lane = clashes ? 0 : lane + 1;
    }
    for (int lane = 0; lane < LANES; lane++) {
        if (lanes >> lane & 1) {
            taken[slot + lane] = true;
            *end = MAX(*end, slot + lane + 1);
        }
    }
    return slot;
}

static void plan_kind(Packer *packer, int kind, Track *tracks, const unsigned *lanes)
{
    int count = clip_track_count(packer->skeleton), start = packer->columns.count, slots = 0;
    bool *taken = memory_new((size_t)count * LANES);
    for (int i = 0; i < count; i++) {
        if (lanes[i] && clip_track_rows(packer->skeleton, i).kind == kind)
            tracks[i].offset =
                (ptrdiff_t)(start + claim_slots(taken, lanes[i], &slots)) * CLIP_KEY_SIZE;
    }
    free(taken);
    packer->clip->pitches[kind] = slots * CLIP_KEY_SIZE;
    for (int i = 0; i < slots * clip_key_count(kind); i++)
        LIST_PUSH(packer->columns, (Column){0});
    for (int i = 0; i < count; i++) {
        RowSpan span = clip_track_rows(packer->skeleton, i);
        for (int key = 0; key < clip_key_count(kind) && span.kind == kind; key++)
            plan_component(packer, span, key, lanes[i], tracks[i],
                           tracks[i].offset / CLIP_KEY_SIZE + (ptrdiff_t)key * slots);
    }
}

static void plan_tracks(Packer *packer)
{
    const Skeleton *skeleton = packer->skeleton;
    Clip *clip = packer->clip;
    Track *tracks = take(packer, sizeof(Track) * (size_t)clip_track_count(skeleton));
    unsigned *lanes = memory_new(sizeof *lanes * (size_t)clip_track_count(skeleton));
    bool *still_groups = take(packer, (size_t)skeleton->group_count);
    memset(still_groups, true, (size_t)skeleton->group_count);
    for (int i = 0; i < clip_track_count(skeleton); i++) {
        RowSpan span = clip_track_rows(skeleton, i);
        lanes[i] = moving_lanes(packer, span);
        tracks[i] = start_track(packer, span, lanes[i] != 0);
        bool differs = tracks[i].bases != clip->neutral + span.row;
        clip->scales |= differs && span.kind == TRACK_SCALE;
        if (differs && span.kind != TRACK_SCALARS)
            still_groups[i / GROUP_TRACKS] = false;
    }
    for (int kind = 0; kind < TRACK_KINDS; kind++)
        plan_kind(packer, kind, tracks, lanes);
    free(lanes);
    clip->tracks = tracks;
    clip->still_groups = still_groups;
    clip->any_still = memchr(still_groups, true, (size_t)skeleton->group_count) != NULL;
}

static double exact_key(const Packer *packer, size_t frame, Column column)
{
    if (column.unit == 0)
        return 0;
    if (!column.is_bend)
        return ((double)value_at(packer, frame, column.row, column.lane) - column.base) /
               column.unit;
    double squared_chord = 0;
    for (int row = column.row; row < column.row + 4; row++) {
        double step = value_at(packer, frame + 1, row, column.lane) -
                      value_at(packer, frame, row, column.lane);
        squared_chord += step * step;
    }
    return -squared_chord / 2 / column.unit;
}

static double nearest_within(double value, double low, double high)
{
    return fmin(fmax(floor(value + 0.5), low), high);
}

static void write_whole_keys(const Packer *packer, size_t frame, int32_t *keys)
{
    for (int i = 0; i < packer->columns.count; i++) {
        double key = exact_key(packer, frame, packer->columns.items[i]);
        keys[i] = (int32_t)nearest_within(key, INT32_MIN, INT32_MAX);
    }
}

/* Of `frame` and the next. Each is rounded knowing the half before it, which is read with it. */
static void write_halved_keys(const Packer *packer, size_t frame, int16_t *halves)
{
    for (int i = 0; i < 2 * packer->columns.count; i++) {
        double key = exact_key(packer, frame + i % 2, packer->columns.items[i / 2]);
        halves[i + 1] =
            (int16_t)nearest_within((key - (uint16_t)halves[i]) / 65536, INT16_MIN, INT16_MAX);
    }
}

static void write_keys(Packer *packer)
{
    Clip *clip = packer->clip;
    size_t blocks = ((size_t)clip->frame_count + clip->halved) >> clip->halved;
    clip->frame_size = CLIP_KEY_SIZE * (size_t)packer->columns.count;
    /* The lanes that have no keys read up to a row beyond either end. */
    uint8_t *keys = take(packer, blocks * clip->frame_size + 2 * sizeof(Row));
    clip->keys = keys += sizeof(Row);
    for (size_t block = 0; block < blocks; block++, keys += clip->frame_size) {
        if (clip->halved)
            write_halved_keys(packer, 2 * block, (int16_t *)keys);
        else
            write_whole_keys(packer, block, (int32_t *)keys);
    }
}

void clip_index_times(Clip *clip, int *buckets)
{
    if (clip->duration <= 0)
        return;
    int count = clip->frame_count;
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

static bool ends_as_it_starts(const Packer *packer)
{
    const float tolerance = 1e-3f;
    const Skeleton *skeleton = packer->skeleton;
    const Row *last = packer->poses + (packer->frame_count - 1) * (size_t)skeleton->row_count;
    bool same = true;
    for (int joint = 0; same && joint < skeleton->joint_count; joint++) {
        Transform a = pose_joint(packer->poses, joint), b = pose_joint(last, joint);
        same = glms_vec3_distance(a.position, b.position) <= tolerance &&
               glms_vec3_distance(a.scale, b.scale) <= tolerance &&
               quat_angle_between(a.rotation, b.rotation) <= 2 * tolerance;
    }
    return same;
}

static const Clip *build_clip(Packer packer, const Row *neutral, const float *times, bool halved)
{
    int count = (int)packer.frame_count;
    Clip *clip = packer.clip = ARENA_NEW(packer.arena, Clip, 1);
    *clip = (Clip){.duration = times[count - 1],
                   .frame_count = MAX(count, 2),
                   .halved = halved,
                   .size = sizeof *clip,
                   .neutral = neutral};
    clip->times = memcpy(take(&packer, sizeof *times * (size_t)clip->frame_count), times,
                         sizeof *times * (size_t)count);
    clip->is_cyclic = clip->duration > 0 && ends_as_it_starts(&packer);
    for (int frame = 1; frame < count; frame++)
        clip->has_steps |= times[frame] == times[frame - 1];
    if (clip->duration > 0)
        clip_index_times(clip, take(&packer, sizeof(int) * ((size_t)clip->frame_count + 1)));
    plan_tracks(&packer);
    write_keys(&packer);
    free(packer.columns.items);
    return clip;
}

const Clip *clip_pack(Arena *arena, const Skeleton *skeleton, const Row *neutral,
                      const float *times, Row *poses, int count)
{
    assert(count >= 1 && times[0] == 0);
    for (size_t frame = 0; frame < (size_t)count; frame++) {
        Row *pose = poses + frame * skeleton->row_count;
        pose_flush(skeleton, pose);
        normalise_frame(skeleton, neutral, frame ? pose - skeleton->row_count : neutral, pose);
    }
    Packer packer = {arena, skeleton, poses, .frame_count = (size_t)count};
    return build_clip(packer, neutral, times, false);
}

const Clip *clip_copy(Arena *arena, const Skeleton *skeleton, const Clip *clip, bool halved)
{
    Arena scratch = {0};
    Packer packer = {arena, skeleton, clip_unpack(&scratch, clip, skeleton),
                     .frame_count = (size_t)clip->frame_count};
    const Clip *copy = build_clip(packer, clip->neutral, clip->times, halved);
    arena_free(&scratch);
    return copy;
}

void clip_unpack_frame(const Clip *clip, const Skeleton *skeleton, int frame, Row *pose)
{
    const uint8_t *frame_keys = clip_frame_keys(clip, (size_t)frame);
    for (int index = 0; index < clip_track_count(skeleton); index++) {
        RowSpan span = clip_track_rows(skeleton, index);
        Track track = clip->tracks[index];
        memcpy(pose + span.row, track.bases, sizeof(Row) * (size_t)span.width);
        for (int i = 0; i < span.width; i++) {
            int32_t keys[LANES];
            memcpy(keys, frame_keys + track.offset + (ptrdiff_t)i * clip->pitches[span.kind],
                   sizeof keys);
            const Row *units = track.units + unit_row(span, i);
            for (int lane = 0; lane < LANES; lane++)
                pose[span.row + i].lane[lane] += (float)keys[lane] * units->lane[lane];
        }
    }
}

Row *clip_unpack(Arena *arena, const Clip *clip, const Skeleton *skeleton)
{
    Row *poses = arena_take(arena, pose_size(skeleton) * (size_t)clip->frame_count);
    for (int frame = 0; frame < clip->frame_count; frame++)
        clip_unpack_frame(clip, skeleton, frame, poses + (size_t)frame * skeleton->row_count);
    return poses;
}
