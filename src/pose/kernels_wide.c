#include "pose/kernels.h"

#include "math/wide_geometry.h"

/* sin(t a) / sin(a) as a series in y = cos(a) - 1, which needs no trigonometry per joint. */
typedef struct {
    Wide c0, c1, c2;
} SlerpSeries;

WIDE_INLINE SlerpSeries slerp_series(Wide t, Wide weight)
{
    Wide c0 = t * weight;
    Wide c1 = c0 * (t * t - 1.0f) * (1.0f / 3);
    return (SlerpSeries){c0, c1, c1 * (t * t - 4.0f) * 0.1f};
}

WIDE_INLINE Wide slerp_weight(SlerpSeries series, Wide y)
{
    return series.c0 + y * (series.c1 + y * series.c2);
}

/* What a clip's term needs in every group, worked out once. */
typedef struct {
    Wide t, weight;
    SlerpSeries from, to; /* with the term's weight folded in */
    const Track *tracks;
    const bool *still_groups;
    size_t frame;
} Sample;

typedef struct {
    const Sample *samples, *samples_end;
    const BlendTerm *poses, *poses_end;
} Blend;

WIDE_INLINE const Row *frame_keys(Track track, size_t frame)
{
    return (const Row *)((const char *)track.keys + track.stride * frame);
}

WIDE_INLINE const Row *next_keys(Track track, const Row *keys)
{
    return (const Row *)((const char *)keys + track.stride);
}

WIDE_INLINE WideVec sample_vector(const Sample *sample, int index, int lane)
{
    Track track = sample->tracks[index];
    const Row *keys = frame_keys(track, sample->frame);
    return wvec_lerp(wvec_load(keys, lane), wvec_load(next_keys(track, keys), lane), sample->t);
}

/* The rotation times the sample's weight. */
WIDE_INLINE WideQuat sample_rotation(const Sample *sample, int index, int lane)
{
    Track track = sample->tracks[index];
    const Row *keys = frame_keys(track, sample->frame);
    WideQuat a = wquat_load(keys, lane), b = wquat_load(next_keys(track, keys), lane);
    Wide y = wquat_dot(a, b) - 1.0f;
    return wquat_add_scaled(wquat_scale(a, slerp_weight(sample->from, y)), b,
                            slerp_weight(sample->to, y));
}

WIDE_INLINE void blend_vectors(Blend blend, int track, int row, int lane, Row *out)
{
    WideVec sum = wvec(0, 0, 0);
    for (const Sample *sample = blend.samples; sample < blend.samples_end; sample++)
        sum = wvec_add_scaled(sum, sample_vector(sample, track, lane), sample->weight);
    for (const BlendTerm *term = blend.poses; term < blend.poses_end; term++)
        sum = wvec_add_scaled(sum, wvec_load(term->pose + row, lane), wide(term->weight));
    wvec_store(out + row, lane, sum);
}

WIDE_INLINE void blend_rotations(Blend blend, int track, int row, int lane, Row *out)
{
    const Sample *sample = blend.samples;
    const BlendTerm *term = blend.poses;
    WideQuat sum;
    if (sample < blend.samples_end) {
        sum = sample_rotation(sample++, track, lane);
    } else {
        sum = wquat_scale(wquat_load(term->pose + row, lane), wide(term->weight));
        term++;
    }
    for (; sample < blend.samples_end; sample++)
        sum = wquat_accumulate(sum, sample_rotation(sample, track, lane), wide(1));
    for (; term < blend.poses_end; term++)
        sum = wquat_accumulate(sum, wquat_load(term->pose + row, lane), wide(term->weight));
    wquat_store(out + row, lane, wquat_normalize(sum));
}

WIDE_INLINE void blend_scalars(Blend blend, int index, int row, int lane, Row *out)
{
    Wide sum = wide(0);
    for (const Sample *sample = blend.samples; sample < blend.samples_end; sample++) {
        Track track = sample->tracks[index];
        const Row *keys = frame_keys(track, sample->frame);
        Wide a = wide_load(keys, lane), b = wide_load(next_keys(track, keys), lane);
        sum = sum + (a + (b - a) * sample->t) * sample->weight;
    }
    for (const BlendTerm *term = blend.poses; term < blend.poses_end; term++)
        sum = sum + wide_load(term->pose + row, lane) * term->weight;
    wide_store(out + row, lane, sum);
}

/* Sorts the terms into clips and poses. Sets `scales` unless all have the same, constant scales. */
WIDE_INLINE Blend prepare_blend(const BlendTerm *terms, int count, bool *scales, Arena *scratch)
{
    Sample *samples = ARENA_TAKE(scratch, Sample, count), *sample = samples;
    BlendTerm *poses = ARENA_TAKE(scratch, BlendTerm, count), *pose = poses;
    for (const BlendTerm *term = terms; term < terms + count; term++) {
        *scales |= !term->clip || term->clip->scales;
        if (!term->clip) {
            *pose++ = *term;
            continue;
        }
        ClipCursor at = clip_locate(term->clip, term->time);
        Wide t = wide(at.t), weight = wide(term->weight);
        *sample++ = (Sample){.t = t,
                             .weight = weight,
                             .from = slerp_series(1.0f - t, weight),
                             .to = slerp_series(t, weight),
                             .tracks = term->clip->tracks,
                             .still_groups = term->clip->still_groups,
                             .frame = (size_t)at.frame};
    }
    return (Blend){samples, sample, poses, pose};
}

WIDE_INLINE bool is_wanted(const bool *groups, int group)
{
    return !groups || groups[group];
}

WIDE_INLINE int wanted_scalar_rows(const Skeleton *skeleton, const bool *groups)
{
    return is_wanted(groups, skeleton->group_count) ? skeleton->scalar_rows : 0;
}

/* Whether no term moves the group from one and the same pose, as with the joints of hair. */
WIDE_INLINE bool is_still(Blend blend, int group)
{
    for (const Sample *sample = blend.samples; sample < blend.samples_end; sample++) {
        if (!sample->still_groups[group])
            return false;
    }
    return blend.poses == blend.poses_end;
}

WIDE_INLINE void copy_rows(const Row *from, Row *to, int count)
{
    FOR_EACH_WIDE (lane) {
#pragma GCC unroll 16
        for (int row = 0; row < count; row++)
            wide_store(to + row, lane, wide_load(from + row, lane));
    }
}

WIDE_INLINE void blend_groups(const Skeleton *skeleton, const bool *groups, Blend blend,
                              bool scales, Row *out)
{
    int group_count = skeleton->group_count;
    for (int group = 0; group < group_count; group++) {
        if (!is_wanted(groups, group))
            continue;
        int track = group * GROUP_TRACKS, row = group * GROUP_ROWS;
        if (is_still(blend, group)) {
            copy_rows(blend.samples->tracks[track].keys, out + row, GROUP_ROWS);
            continue;
        }
        FOR_EACH_WIDE (lane) {
            blend_vectors(blend, track + TRACK_POSITION, row + ROW_POSITION, lane, out);
            blend_rotations(blend, track + TRACK_ROTATION, row + ROW_ROTATION, lane, out);
            if (scales)
                blend_vectors(blend, track + TRACK_SCALE, row + ROW_SCALE, lane, out);
            else
                wvec_store(out + row + ROW_SCALE, lane,
                           wvec_load(blend.samples->tracks[track + TRACK_SCALE].keys, lane));
        }
    }
    for (int i = 0; i < wanted_scalar_rows(skeleton, groups); i++) {
        FOR_EACH_WIDE (lane)
            blend_scalars(blend, group_count * GROUP_TRACKS + i, group_count * GROUP_ROWS + i, lane,
                          out);
    }
}

static void blend_terms(const Skeleton *skeleton, const bool *groups, const BlendTerm *terms,
                        int count, Row *out, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    bool scales = false;
    Blend blend = prepare_blend(terms, count, &scales, scratch);
    /* The usual case gets a copy of the loops with no trace of the others. */
    if (!scales)
        blend_groups(skeleton, groups,
                     (Blend){blend.samples, blend.samples_end, blend.poses, blend.poses}, false,
                     out);
    else
        blend_groups(skeleton, groups, blend, true, out);
    arena_rewind(scratch, mark);
}

typedef struct {
    WideVec position;
    WideQuat rotation;
    WideVec scale;
} WideTransform;

WIDE_INLINE WideTransform load_transform(const Row *rows, int lane)
{
    return (WideTransform){wvec_load(rows + ROW_POSITION, lane),
                           wquat_load(rows + ROW_ROTATION, lane),
                           wvec_load(rows + ROW_SCALE, lane)};
}

WIDE_INLINE WideTransform override_joints(WideTransform base, WideTransform over, Wide weight)
{
    WideQuat kept = wquat_scale(base.rotation, 1.0f - weight);
    Wide signed_weight = wide_flip(weight, wquat_dot(base.rotation, over.rotation));
    return (WideTransform){wvec_lerp(base.position, over.position, weight),
                           wquat_normalize(wquat_add_scaled(kept, over.rotation, signed_weight)),
                           wvec_lerp(base.scale, over.scale, weight)};
}

WIDE_INLINE WideQuat half_turn_of(WideQuat q)
{
    q.w = q.w + 1.0f;
    return wquat_normalize(q);
}

/* slerp(identity, q, t). The series needs a small angle, so it works on an eighth of the turn. */
WIDE_INLINE WideQuat part_of_turn(WideQuat q, Wide t)
{
    WideQuat eighth = wquat_scale(q, wide_flip(wide(1), q.w));
    for (int i = 0; i < 3; i++)
        eighth = half_turn_of(eighth);
    Wide y = eighth.w - 1.0f;
    WideQuat part = wquat_scale(eighth, slerp_weight(slerp_series(t, wide(1)), y));
    part.w = part.w + slerp_weight(slerp_series(1.0f - t, wide(1)), y);
    for (int i = 0; i < 3; i++)
        part = wquat_mul(part, part);
    return part;
}

WIDE_INLINE WideTransform add_joints(WideTransform base, WideTransform delta, Wide weight)
{
    WideQuat turned = wquat_mul(base.rotation, part_of_turn(delta.rotation, weight));
    return (WideTransform){wvec_add_scaled(base.position, delta.position, weight),
                           wquat_normalize(turned),
                           wvec_mul(base.scale, wvec_lerp(wvec(1, 1, 1), delta.scale, weight))};
}

/* An offset holds its turns as modified Rodrigues parameters, which scale without trigonometry. */
WIDE_INLINE WideTransform offset_joints(WideTransform base, WideTransform offset, Wide amount)
{
    WideQuat p = wquat_scale(offset.rotation, amount);
    WideQuat turn = {p.x + p.x, p.y + p.y, p.z + p.z, 1.0f - wquat_dot(p, p)};
    return (WideTransform){wvec_add_scaled(base.position, offset.position, amount),
                           wquat_normalize(wquat_mul(turn, base.rotation)),
                           wvec_add_scaled(base.scale, offset.scale, amount)};
}

typedef enum { COMBINE_OVERRIDE, COMBINE_ADD, COMBINE_OFFSET } Combination;

WIDE_INLINE Wide masked(Mask mask, int row, int lane, float weight)
{
    return mask ? wide_load(mask + row, lane) * weight : wide(weight);
}

WIDE_INLINE void combine(Combination how, const Skeleton *skeleton, const bool *groups, Row *pose,
                         const Row *other, Mask mask, float weight)
{
    for (int group = 0; group < skeleton->group_count; group++) {
        if (!is_wanted(groups, group))
            continue;
        Row *rows = pose + group * GROUP_ROWS;
        FOR_EACH_WIDE (lane) {
            WideTransform a = load_transform(rows, lane);
            WideTransform b = load_transform(other + group * GROUP_ROWS, lane);
            Wide amount = masked(mask, group, lane, weight);
            WideTransform result = how == COMBINE_OVERRIDE ? override_joints(a, b, amount)
                                   : how == COMBINE_ADD    ? add_joints(a, b, amount)
                                                           : offset_joints(a, b, amount);
            wvec_store(rows + ROW_POSITION, lane, result.position);
            wquat_store(rows + ROW_ROTATION, lane, result.rotation);
            wvec_store(rows + ROW_SCALE, lane, result.scale);
        }
    }
    for (int i = 0; i < wanted_scalar_rows(skeleton, groups); i++) {
        int row = skeleton->group_count * GROUP_ROWS + i;
        FOR_EACH_WIDE (lane) {
            Wide a = wide_load(pose + row, lane), b = wide_load(other + row, lane);
            Wide amount = masked(mask, skeleton->group_count + i, lane, weight);
            wide_store(pose + row, lane, a + (how == COMBINE_OVERRIDE ? b - a : b) * amount);
        }
    }
}

static void override_pose(const Skeleton *skeleton, const bool *groups, Row *pose, const Row *over,
                          Mask mask, float weight)
{
    combine(COMBINE_OVERRIDE, skeleton, groups, pose, over, mask, weight);
}

static void add_pose(const Skeleton *skeleton, const bool *groups, Row *pose, const Row *delta,
                     Mask mask, float weight)
{
    combine(COMBINE_ADD, skeleton, groups, pose, delta, mask, weight);
}

static void offset_pose(const Skeleton *skeleton, const bool *groups, Row *pose, const Row *offset,
                        float amount)
{
    combine(COMBINE_OFFSET, skeleton, groups, pose, offset, NULL, amount);
}

/* The hierarchy is serial within a pose, so it is walked with a pose in each lane. */
static void to_model(const Skeleton *skeleton, const bool *groups, const Row *const *poses,
                     float scale, PoseBatch out)
{
    const Row *in[LANES];
    memcpy(in, poses, sizeof in);
    for (int group = 0; group < skeleton->group_count; group++) {
        for (int row = 0; row < GROUP_ROWS && is_wanted(groups, group); row++)
            wide_transpose(in, group * GROUP_ROWS + row,
                           out.local + group * LANES * GROUP_ROWS + row, GROUP_ROWS);
    }
    Row root[MATRIX_ROWS] = {0};
    FOR_EACH_WIDE (lane) {
        for (int axis = 0; axis < 3; axis++)
            wide_store(root + axis * 4, lane, wide(scale));
    }
    for (int joint = 0, count = skeleton->joint_count; joint < count; joint++) {
        if (!is_wanted(groups, (int)((unsigned)joint / LANES)))
            continue;
        int parent = skeleton->parents[joint];
        const Row *above = parent < 0 ? root : out.model + parent * MATRIX_ROWS;
        FOR_EACH_WIDE (lane) {
            WideTransform local = load_transform(out.local + joint * GROUP_ROWS, lane);
            wmatrix_store_child(out.model + joint * MATRIX_ROWS, lane, wmatrix_load(above, lane),
                                local.position, local.rotation, local.scale);
        }
    }
}

const PoseKernels WIDE_NAME(pose_kernels) = {blend_terms, override_pose, add_pose, offset_pose,
                                             to_model};
