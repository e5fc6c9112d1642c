/* Interpolates the strands that are not simulated. Each segment rotates as those of the nearest
 * guides have, so the strand keeps its own shape and length. They are computed only on demand. */
#include <string.h>

#include "base/memory.h"
#include "hair/hair_parts.h"

void hair_lay_in_style(const Hair *hair, Row *motion, int first, int end)
{
    for (int strand = first * LANES; strand < end * LANES; strand += LANES) {
        for (int i = 1; i < hair->points; i++) {
            Row *rows = motion + motion_row(hair, strand, i);
            memcpy(rows + MOTION_DIRECTION,
                   hair->style + style_row(hair, strand, i) + STYLE_DIRECTION, 3 * sizeof(Row));
            memset(rows + MOTION_STEP, 0, 3 * sizeof(Row));
        }
    }
}

static void measure_rotations(const HairStep *rest, int strand, Quat *turns)
{
    const Hair *hair = rest->hair;
    for (int i = 1; i < hair->points; i++) {
        Vec3 from = lane_vec3(hair->style + style_row(hair, strand, i) + STYLE_DIRECTION, strand);
        Vec3 to = lane_vec3(rest->motion + motion_row(hair, strand, i) + MOTION_DIRECTION, strand);
        Vec3 axis = glms_vec3_cross(from, to);
        turns[i] = (Quat){{axis.x, axis.y, axis.z, 1 + glms_vec3_dot(from, to)}};
    }
}

/* `turns` has `hair->points` for each strand. */
static void mix_rotations(const Hair *hair, int rank, Quat *turns)
{
    const HairStrand *strand = &hair->strands[rank];
    Quat *restrict own = turns + rank * hair->points;
    for (int guide = 0; guide < HAIR_GUIDES; guide++) {
        const Quat *restrict theirs = turns + strand->guides[guide] * hair->points;
        int points = hair->strands[strand->guides[guide]].points;
        float weight = strand->weights[guide];
        for (int i = 1; i < strand->points; i++) {
            int same =
                points == strand->points ? i : 1 + (i - 1) * (points - 1) / (strand->points - 1);
            for (int part = 0; part < 4; part++)
                own[i].raw[part] += weight * theirs[same].raw[part];
        }
    }
}

void hair_follow_guides(const HairStep *rest, Simd simd, int first, int end, Arena *scratch)
{
    const Hair *hair = rest->hair;
    ArenaMark mark = arena_mark(scratch);
    Quat *turns = ARENA_NEW(scratch, Quat, end * LANES * hair->points);
    for (int strand = 0; strand < first * LANES; strand++)
        measure_rotations(rest, strand, turns + strand * hair->points);
    for (int strand = first * LANES; strand < end * LANES; strand++) {
        if (strand < hair->strand_count)
            mix_rotations(hair, strand, turns);
        for (int i = 1; i < hair->points; i++) {
            Row *rows = rest->motion + motion_row(hair, strand, i);
            for (int part = 0; part < 4; part++)
                rows[part].lane[strand % LANES] = turns[strand * hair->points + i].raw[part];
        }
    }
    SIMD_PICK(simd, hair_kernels)->drape(rest, first, end);
    arena_rewind(scratch, mark);
}

const Row *hair_trace(const Hair *hair, const Row *state, int strand_count, Simd simd,
                      Arena *scratch)
{
    HairStep rest = hair_at_rest(hair, (Row *)state);
    int blocks = (strand_count + LANES - 1) / LANES;
    Row *positions = ARENA_TAKE(scratch, Row, 3 * hair->points * blocks);
    ArenaMark mark = arena_mark(scratch);
    if (blocks > rest.blocks) {
        int rows = MOTION_BLOCK_ROWS(hair->points);
        rest.motion = memcpy(ARENA_TAKE(scratch, Row, blocks * rows), rest.motion,
                             sizeof(Row) * (size_t)(rest.blocks * rows));
        hair_follow_guides(&rest, simd, rest.blocks, blocks, scratch);
    }
    SIMD_PICK(simd, hair_kernels)->trace(&rest, rest.state->weight, blocks, positions);
    arena_rewind(scratch, mark);
    return positions;
}
