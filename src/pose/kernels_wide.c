/* The SIMD kernels of pose/kernels.h: sampling, blending, layering, and local to model space. */
#include "pose/kernels.h"

#include "math/wide_geometry.h"

/* sin(t a) / sin(a) as a series in y = cos(a) - 1, which needs no trigonometry per joint. */
typedef struct {
    Wide c0, c1, c2;
} SlerpSeries;

/* For a y that is counted in `unit`s. */
WIDE_INLINE SlerpSeries slerp_series(Wide t, float unit)
{
    Wide c1 = t * (t * t - 1.0f) * (unit / 3);
    return (SlerpSeries){t, c1, c1 * (t * t - 4.0f) * (unit / 10)};
}

WIDE_INLINE Wide slerp_weight(SlerpSeries series, Wide y)
{
    return series.c0 + y * (series.c1 + y * series.c2);
}

/* A blend takes its terms one after another, each over a run of groups, and adds them up in the
 * result. So what belongs to a term stays in registers. The first term stores, and does not add. */
typedef struct {
    int first, end;
} Run;

/* What a clip's term needs in every group. */
typedef struct {
    const Clip *clip;
    const uint8_t *from, *to; /* the keys of the two frames that it lies between */
    Wide t, weight;
} Sample;

WIDE_INLINE Sample sample_of(const BlendTerm *term)
{
    ClipCursor at = clip_locate(term->clip, term->time);
    return (Sample){term->clip, clip_frame_keys(term->clip, (size_t)at.frame),
                    clip_frame_keys(term->clip, (size_t)at.frame + 1), wide(at.t),
                    wide(term->weight)};
}

/* Where each component's keys start in a frame. */
typedef struct {
    const uint8_t *components[5];
} Frame;

WIDE_INLINE Frame frame_at(const uint8_t *keys, ptrdiff_t pitch)
{
    return (Frame){{keys, keys + pitch, keys + 2 * pitch, keys + 3 * pitch, keys + 4 * pitch}};
}

WIDE_INLINE Wide load_key(Frame frame, Track track, int component, int lane)
{
    return wide_load_integers(frame.components[component] + track.offset, lane);
}

WIDE_INLINE void add_row(Row *sum, int lane, Wide value, Wide weight, bool first)
{
    wide_store(sum, lane, first ? value * weight : wide_load(sum, lane) + value * weight);
}

WIDE_INLINE void add_rotation(Row *sum, int lane, WideQuat rotation, Wide weight, bool first)
{
    wquat_store(sum, lane,
                first ? wquat_scale(rotation, weight)
                      : wquat_accumulate(wquat_load(sum, lane), rotation, weight));
}

/* Adds a track of positions, scales or scalars, with `width` components. */
WIDE_INLINE void add_track(Sample sample, Frame from, Frame to, Track track, int width, Row *sum,
                           bool first)
{
    FOR_EACH_WIDE (lane) {
#pragma GCC unroll 3
        for (int i = 0; i < width; i++) {
            Wide a = load_key(from, track, i, lane), b = load_key(to, track, i, lane);
            Wide moved = (a + (b - a) * sample.t) * wide_load(track.units + i, lane);
            add_row(sum + i, lane, moved + wide_load(track.bases + i, lane), sample.weight, first);
        }
    }
}

WIDE_INLINE void add_vectors(Sample sample, Run run, int kind, int row, Row *out, bool first)
{
    ptrdiff_t pitch = sample.clip->pitches[kind];
    Frame from = frame_at(sample.from, pitch), to = frame_at(sample.to, pitch);
    const Track *track = sample.clip->tracks + run.first * GROUP_TRACKS + kind;
    for (Row *sum = out + run.first * GROUP_ROWS; sum != out + run.end * GROUP_ROWS;
         sum += GROUP_ROWS, track += GROUP_TRACKS)
        add_track(sample, from, to, *track, 3, sum + row, first);
}

WIDE_INLINE WideQuat load_rotation_key(Frame frame, Track track, int lane)
{
    return (WideQuat){load_key(frame, track, 0, lane), load_key(frame, track, 1, lane),
                      load_key(frame, track, 2, lane), load_key(frame, track, 3, lane)};
}

WIDE_INLINE void add_rotations(Sample sample, Run run, Row *out, bool first)
{
    ptrdiff_t pitch = sample.clip->pitches[TRACK_ROTATION];
    Frame from = frame_at(sample.from, pitch), to = frame_at(sample.to, pitch);
    SlerpSeries leaving = slerp_series(1.0f - sample.t, CLIP_ROTATION_UNIT);
    SlerpSeries arriving = slerp_series(sample.t, CLIP_ROTATION_UNIT);
    const Track *track = sample.clip->tracks + run.first * GROUP_TRACKS + TRACK_ROTATION;
    for (Row *sum = out + run.first * GROUP_ROWS; sum != out + run.end * GROUP_ROWS;
         sum += GROUP_ROWS, track += GROUP_TRACKS) {
        FOR_EACH_WIDE (lane) {
            Wide bend = load_key(from, *track, 4, lane), unit = wide_load(track->units, lane);
            WideQuat turn = wquat_load(track->bases, lane);
            turn = wquat_add_scaled(turn, load_rotation_key(from, *track, lane),
                                    slerp_weight(leaving, bend) * unit);
            turn = wquat_add_scaled(turn, load_rotation_key(to, *track, lane),
                                    slerp_weight(arriving, bend) * unit);
            add_rotation(sum + ROW_ROTATION, lane, turn, sample.weight, first);
        }
    }
}

WIDE_INLINE void add_pose_rows(const BlendTerm *term, int row, int count, Row *out, bool first)
{
    FOR_EACH_WIDE (lane) {
#pragma GCC unroll 3
        for (int i = row; i < row + count; i++)
            add_row(out + i, lane, wide_load(term->pose + i, lane), wide(term->weight), first);
    }
}

WIDE_INLINE void add_term(const BlendTerm *term, Run run, bool scales, Row *out, bool first)
{
    if (term->clip) {
        Sample sample = sample_of(term);
        add_vectors(sample, run, TRACK_POSITION, ROW_POSITION, out, first);
        if (scales)
            add_vectors(sample, run, TRACK_SCALE, ROW_SCALE, out, first);
        add_rotations(sample, run, out, first);
        return;
    }
    for (int row = run.first * GROUP_ROWS; row < run.end * GROUP_ROWS; row += GROUP_ROWS) {
        add_pose_rows(term, row + ROW_POSITION, 3, out, first);
        add_pose_rows(term, row + ROW_SCALE, 3, out, first);
        FOR_EACH_WIDE (lane)
            add_rotation(out + row + ROW_ROTATION, lane,
                         wquat_load(term->pose + row + ROW_ROTATION, lane), wide(term->weight),
                         first);
    }
}

WIDE_INLINE void copy_rows(const Row *from, Row *to, int count)
{
    FOR_EACH_WIDE (lane) {
#pragma GCC unroll 16
        for (int row = 0; row < count; row++)
            wide_store(to + row, lane, wide_load(from + row, lane));
    }
}

typedef struct {
    const BlendTerm *terms, *end;
    const Row *neutral; /* has the scales of all the terms; NULL if they differ */
} Blend;

static void blend_run(const Blend *blend, Run run, Row *out)
{
    const Row *neutral = blend->neutral;
    add_term(blend->terms, run, !neutral, out, true);
    for (const BlendTerm *term = blend->terms + 1; term < blend->end; term++)
        add_term(term, run, !neutral, out, false);
    for (ptrdiff_t row = run.first * GROUP_ROWS; row < run.end * GROUP_ROWS; row += GROUP_ROWS) {
        Row *rotations = out + row + ROW_ROTATION;
        FOR_EACH_WIDE (lane)
            wquat_store(rotations, lane, wquat_normalize(wquat_load(rotations, lane)));
        if (neutral)
            copy_rows(neutral + row + ROW_SCALE, out + row + ROW_SCALE, 3);
    }
}

static void blend_scalars(const Blend *blend, const Skeleton *skeleton, Row *out)
{
    int row = skeleton->group_count * GROUP_ROWS, count = skeleton->scalar_rows;
    memset(out + row, 0, sizeof(Row) * (size_t)count);
    for (const BlendTerm *term = blend->terms; term < blend->end; term++) {
        if (!term->clip) {
            add_pose_rows(term, row, count, out, false);
            continue;
        }
        Sample sample = sample_of(term);
        const Track *tracks = term->clip->tracks + skeleton->group_count * GROUP_TRACKS;
        for (int i = 0; i < count; i++)
            add_track(sample, frame_at(sample.from, 0), frame_at(sample.to, 0), tracks[i], 1,
                      out + row + i, false);
    }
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
WIDE_INLINE bool is_still(const Blend *blend, int group)
{
    const BlendTerm *term = blend->terms;
    while (term->clip && term->clip->still_groups[group]) {
        if (++term == blend->end)
            return true;
    }
    return false;
}

static void blend_some_groups(const Blend *blend, int group_count, const bool *groups, Row *out)
{
    bool any_still = blend->terms->clip && blend->terms->clip->any_still;
    for (int group = 0; group < group_count; group++) {
        int first = group;
        while (group < group_count && is_wanted(groups, group) &&
               !(any_still && is_still(blend, group)))
            group++;
        if (first < group)
            blend_run(blend, (Run){first, group}, out);
        if (group < group_count && is_wanted(groups, group))
            copy_rows(blend->terms->clip->neutral + group * GROUP_ROWS, out + group * GROUP_ROWS,
                      GROUP_ROWS);
    }
}

static void blend_terms(const Skeleton *skeleton, const bool *groups, const BlendTerm *terms,
                        int count, Row *out)
{
    Blend blend = {terms, terms + count, terms->clip ? terms->clip->neutral : NULL};
    for (const BlendTerm *term = terms; term < blend.end; term++) {
        if (!term->clip || term->clip->scales)
            blend.neutral = NULL;
    }
    if (groups || (terms->clip && terms->clip->any_still))
        blend_some_groups(&blend, skeleton->group_count, groups, out);
    else
        blend_run(&blend, (Run){0, skeleton->group_count}, out);
    if (wanted_scalar_rows(skeleton, groups))
        blend_scalars(&blend, skeleton, out);
}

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

/* slerp(identity, q, t). The series needs a small angle, so it works on an eighth of the rotation.
 */
WIDE_INLINE WideQuat part_of_turn(WideQuat q, Wide t)
{
    WideQuat eighth = wquat_scale(q, wide_flip(wide(1), q.w));
    for (int i = 0; i < 3; i++)
        eighth = half_turn_of(eighth);
    Wide y = eighth.w - 1.0f;
    WideQuat part = wquat_scale(eighth, slerp_weight(slerp_series(t, 1), y));
    part.w = part.w + slerp_weight(slerp_series(1.0f - t, 1), y);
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

/* An offset holds its rotations as modified Rodrigues parameters, which scale without trigonometry.
 */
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

/* Takes the parent's matrix a third at a time, so that everything fits in sixteen registers. */
WIDE_INLINE void place_joint(const Row *parent, const Row *local, int lane, Row *out)
{
    WideTransform joint = load_transform(local, lane);
    WideMatrix own = wmatrix_of(joint.position, joint.rotation, joint.scale);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        WideVec across = {wide_load(parent + i, lane), wide_load(parent + 3 + i, lane),
                          wide_load(parent + 6 + i, lane)};
        wide_store(out + i, lane, wvec_dot(across, own.x));
        wide_store(out + 3 + i, lane, wvec_dot(across, own.y));
        wide_store(out + 6 + i, lane, wvec_dot(across, own.z));
        wide_store(out + 9 + i, lane,
                   wvec_dot(across, wvec_load(local + ROW_POSITION, lane)) +
                       wide_load(parent + 9 + i, lane));
    }
}

/* Takes one row of each pose, with joints in its lanes, to a row of each of those joints. */
WIDE_INLINE void transpose(const Row *const *poses, int row, Row *out)
{
    FOR_EACH_WIDE (lane) {
        Wide joints[LANES];
        wide_from_rows(poses + lane, row, joints);
#pragma GCC unroll 8
        for (int joint = 0; joint < LANES; joint++)
            wide_store(out + joint * GROUP_ROWS, lane, joints[joint]);
    }
}

/* The hierarchy is serial within a pose, so it is walked with a pose in each lane. */
static void to_model(const Skeleton *skeleton, const bool *groups, const Row *const *poses,
                     float scale, PoseBatch out)
{
    const Row *in[LANES];
    memcpy(in, poses, sizeof in);
    for (int group = 0; group < skeleton->group_count; group++) {
        if (!is_wanted(groups, group))
            continue;
#pragma GCC unroll 10
        for (int row = 0; row < GROUP_ROWS; row++)
            transpose(in, group * GROUP_ROWS + row, out.local + group * LANES * GROUP_ROWS + row);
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
        FOR_EACH_WIDE (lane)
            place_joint(above, out.local + joint * GROUP_ROWS, lane,
                        out.model + joint * MATRIX_ROWS);
    }
}

const PoseKernels WIDE_NAME(pose_kernels) = {blend_terms, override_pose, add_pose, offset_pose,
                                             to_model};
