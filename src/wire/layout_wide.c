/* The SIMD kernels of wire/layout.h: they convert a pose to channels, and check their ranges. */
#include "math/wide_integer.h"
#include "wire/layout.h"

/* Three numbers for a rotation, by stereographic projection: they vary smoothly, and an error in
 * them is at most four times as many radians. They grow without bound as w nears -1, so the sign
 * changes at -1/2, and otherwise follows the last frame's. */
WIDE_INLINE void project(const Row *rotation, Row *side, Row *out, int lane)
{
    Wide x = wide_load(rotation, lane), y = wide_load(rotation + 1, lane);
    Wide z = wide_load(rotation + 2, lane), w = wide_load(rotation + 3, lane);
    Wide length = wide_sqrt((x * x + y * y) + (z * z + w * w));
    Wide along = (x * wide_load(side, lane) + y * wide_load(side + 1, lane)) +
                 (z * wide_load(side + 2, lane) + w * wide_load(side + 3, lane));
    Wide sign = wide_if_less(along, wide(0), wide(-1), wide(1));
    sign = wide_if_less(w * sign, length * wide(-0.5f), -sign, sign);
    x *= sign, y *= sign, z *= sign, w *= sign;
    wide_store(side, lane, x);
    wide_store(side + 1, lane, y);
    wide_store(side + 2, lane, z);
    wide_store(side + 3, lane, w);
    Wide factor = wide(1) / (length + w);
    wide_store(out, lane, x * factor);
    wide_store(out + 1, lane, y * factor);
    wide_store(out + 2, lane, z * factor);
}

static void convert(const Row *pose, int group_count, Row *sides, Row *values)
{
    for (int group = 0; group < group_count; group++) {
        FOR_EACH_WIDE (lane) {
            project(pose + ROW_ROTATION, sides, values + 3, lane);
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++) {
                wide_store(values + i, lane, wide_load(pose + ROW_POSITION + i, lane));
                wide_store(values + 6 + i, lane, wide_load(pose + ROW_SCALE + i, lane));
            }
        }
        pose += GROUP_ROWS;
        sides += SIDE_ROWS;
        values += JOINT_CHANNELS;
    }
}

static bool within(const Row *values, const Row *low, const Row *high, int row_count)
{
    WideInt inside = wide_at_most(wide(0), wide(0));
#pragma GCC unroll 9
    for (int row = 0; row < row_count; row++) {
        FOR_EACH_WIDE (lane) {
            Wide value = wide_load(values + row, lane);
            inside &= wide_at_most(wide_load(low + row, lane), value) &
                      wide_at_most(value, wide_load(high + row, lane));
        }
    }
    return !wide_any_less(wide(-1), wint_to_wide(inside));
}

static bool passes(const RangeCheck *range_check, const Row *values, const Row *rest)
{
    WideInt inside = wide_at_most(wide(0), wide(0));
    const RestingRow *next = range_check->rows, *resting_end = next + range_check->resting_count;
#pragma GCC unroll 4
    for (; next < resting_end; next++) {
        FOR_EACH_WIDE (lane) {
            Wide gap = wide_load(values + next->row, lane) - wide_load(rest + next->row, lane);
            inside &= wide_at_most(wide_abs(gap), wide(next->radius));
        }
    }
    next += range_check->bounded_count;
#pragma GCC unroll 4
    for (const RowBounds *bounds = range_check->bounds; next > resting_end; bounds++) {
        next--;
        FOR_EACH_WIDE (lane) {
            Wide value = wide_load(values + next->row, lane);
            inside &= wide_at_most(wide_load(&bounds->low, lane), value) &
                      wide_at_most(value, wide_load(&bounds->high, lane));
        }
    }
    return !wide_any_less(wide(-1), wint_to_wide(inside));
}

const LayoutKernels WIDE_NAME(layout_kernels) = {convert, within, passes};
