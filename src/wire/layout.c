#include "wire/layout.h"

#include <math.h>

/* The actor's own channels are laid out as two joints: its placement with the fine part of its root
 * motion for a scale, and one whose position is the coarse part. */
enum { PLACEMENT_LANE, COARSE_LANE };

static int slot_of(const Skeleton *skeleton, int channel)
{
    if (channel < ACTOR_CHANNELS)
        return channel % JOINT_CHANNELS * LANES + channel / JOINT_CHANNELS;
    int joint = (channel - ACTOR_CHANNELS) / JOINT_CHANNELS;
    int scalar = channel - ACTOR_CHANNELS - skeleton->joint_count * JOINT_CHANNELS;
    if (scalar >= 0)
        return (1 + skeleton->group_count) * JOINT_CHANNELS * LANES + scalar;
    int row = (1 + joint / LANES) * JOINT_CHANNELS + (channel - ACTOR_CHANNELS) % JOINT_CHANNELS;
    return row * LANES + joint % LANES;
}

Layout layout_build(Arena *arena, const Skeleton *skeleton, double scale, double precision,
                    Simd simd)
{
    int groups = 1 + skeleton->group_count;
    Layout layout = {.skeleton = skeleton,
                     .kernels = SIMD_PICK(simd, layout_kernels),
                     .motion = SIMD_PICK(simd, motion_kernels),
                     .scale = scale,
                     .precision = precision,
                     .channel_count = ACTOR_CHANNELS + JOINT_CHANNELS * skeleton->joint_count +
                                      skeleton->morphs.count + skeleton->curves.count,
                     .row_count = groups * JOINT_CHANNELS + skeleton->scalar_rows,
                     .side_rows = groups * SIDE_ROWS};
    Row *sides = ARENA_NEW(arena, Row, layout.side_rows);
    for (int lane = 0; lane < groups * LANES; lane++)
        sides[lane / LANES * SIDE_ROWS + 3].lane[lane % LANES] = 1;
    const EncodedActor origin = {.placement.rotation = QUAT_IDENTITY};
    const float *values = (float *)layout_values(&layout, &origin, skeleton->rest, sides, arena);
    int *slots = ARENA_TAKE(arena, int, layout.channel_count);
    float *rest = ARENA_TAKE(arena, float, layout.channel_count);
    for (int channel = 0; channel < layout.channel_count; channel++) {
        slots[channel] = slot_of(skeleton, channel);
        rest[channel] = isfinite(values[slots[channel]]) ? values[slots[channel]] : 0;
    }
    layout.slots = slots;
    layout.rest = rest;
    layout.rest_rows = (const Row *)values;
    layout.rest_sides = sides;
    return layout;
}

static void fill_own_group(const EncodedActor *actor, Row *group)
{
    /* Small enough that a float keeps what is left over to a few millionths. */
    static const double coarse_units[] = {32, 32, 1024};
#pragma GCC unroll 10
    for (int row = 0; row < GROUP_ROWS; row++)
        group[row] = row == ROW_ROTATION + 3 ? (Row){{1, 1, 1, 1, 1, 1, 1, 1}} : (Row){{0}};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        group[ROW_ROTATION + i].lane[PLACEMENT_LANE] = actor->placement.rotation.raw[i];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        double total = actor->root_motion[i], unit = coarse_units[i];
        float coarse = fabs(total) < unit / 2 ? 0 : (float)(rint(total / unit) * unit);
        group[ROW_POSITION + i].lane[PLACEMENT_LANE] = actor->placement.position.raw[i];
        group[ROW_SCALE + i].lane[PLACEMENT_LANE] = (float)(total - coarse);
        group[ROW_POSITION + i].lane[COARSE_LANE] = coarse;
    }
}

Row *layout_values(const Layout *layout, const EncodedActor *actor, const Row *pose, Row *sides,
                   Arena *scratch)
{
    const Skeleton *skeleton = layout->skeleton;
    Row own[GROUP_ROWS], *values = ARENA_TAKE(scratch, Row, layout->row_count);
    fill_own_group(actor, own);
    layout->kernels->convert(own, 1, sides, values);
    layout->kernels->convert(pose, skeleton->group_count, sides + SIDE_ROWS,
                             values + JOINT_CHANNELS);
    memcpy(values + layout->row_count - skeleton->scalar_rows,
           pose + skeleton->group_count * GROUP_ROWS, sizeof(Row) * (size_t)skeleton->scalar_rows);
    return values;
}
