/* The SIMD kernels of hair/hair_kernels.h, which run the strand solver on blocks of strands. */
#include "base/memory.h"
#include "hair/hair_kernels.h"
#include "hair/strand_solver.h"

static float step_blocks(const HairStep *step, int first, int end)
{
    float furthest = 0;
    for (int block = first; block < end; block++) {
        Row moved;
        FOR_EACH_WIDE (lane) {
            Strands strands =
                strands_of(&step->settings, step->hair->style, step->motion, block, lane);
            strands.levels = step->levels;
            strands.level_count = step->level_count;
            wide_store(&moved, lane, step_strands(&strands, step->substeps, step->obstacles));
        }
        for (int lane = 0; lane < LANES; lane++)
            furthest = MAX(moved.lane[lane], furthest);
    }
    return furthest;
}

static void drape_strands(const Strands *strands, const StrandObstacle *obstacles)
{
    NearbyColliders around;
    find_nearby_colliders(strands, obstacles, &around);
    WideVec at = strands->root;
    for (int i = 1; i < strands->settings->points; i++) {
        Row *motion = strands->motion + (i - 1) * MOTION_ROWS;
        WideQuat turn = wquat_load(motion, strands->lane);
        turn.w = turn.w + 1e-6f;
        WideVec styled = styled_direction(strands, i);
        WideVec direction = wvec_if_less(wide(0), point_style(strands, i, STYLE_PER_LENGTH),
                                         wquat_rotate(wquat_normalize(turn), styled), styled);
        StrandContact contact;
        avoid_all(strands, &around, i, at, &direction, &contact);
        at = wvec_add_scaled(at, direction, point_style(strands, i, STYLE_LENGTH));
        wvec_store(motion + MOTION_DIRECTION, strands->lane, direction);
        wvec_store(motion + MOTION_STEP, strands->lane, wvec(0, 0, 0));
    }
}

static void drape_blocks(const HairStep *step, int first, int end)
{
    for (int block = first; block < end; block++) {
        FOR_EACH_WIDE (lane) {
            Strands strands =
                strands_of(&step->settings, step->hair->style, step->motion, block, lane);
            drape_strands(&strands, step->obstacles);
        }
    }
}

static void trace_strands(const Strands *strands, Ramp weight, Row *positions)
{
    WideVec offset = wvec(0, 0, 0);
    wvec_store(positions, strands->lane, strands->root);
    for (int i = 1; i < strands->settings->points; i++) {
        WideVec direction =
            wvec_load(strands->motion + (i - 1) * MOTION_ROWS + MOTION_DIRECTION, strands->lane);
        if (weight.root != 1 || weight.to_tip != 0)
            direction =
                wvec_normalize(wvec_lerp(styled_direction(strands, i), direction,
                                         ramp_at(weight, point_style(strands, i, STYLE_ALONG))));
        offset = wvec_add_scaled(offset, direction, point_style(strands, i, STYLE_LENGTH));
        wvec_store(positions + 3 * i, strands->lane, wvec_add(strands->root, offset));
    }
}

static void trace_blocks(const HairStep *step, Ramp weight, int end, Row *positions)
{
    for (int block = 0; block < end; block++) {
        FOR_EACH_WIDE (lane) {
            Strands strands =
                strands_of(&step->settings, step->hair->style, step->motion, block, lane);
            trace_strands(&strands, weight, positions + 3 * block * step->settings.points);
        }
    }
}

static void measure(const StrandObstacle *obstacle, const Row *positions, int points, Row *out)
{
    for (int i = 0; i < points; i++) {
        FOR_EACH_WIDE (lane) {
            WideVec way;
            wide_store(out + i, lane,
                       obstacle_clearance(obstacle, wvec_load(positions + 3 * i, lane), &way));
        }
    }
}

const HairKernels WIDE_NAME(hair_kernels) = {step_blocks, drape_blocks, trace_blocks, measure};
