#include "wire/range_check.h"

#include <math.h>

#include "base/memory.h"

/* Negative if the row is not well within a radius about its rest. */
static float resting_radius(const Row *value, const Row *low, const Row *high, const Row *rest)
{
    float radius = INFINITY, furthest = 0;
    for (int lane = 0; lane < LANES; lane++) {
        float at = rest->lane[lane];
        radius = MIN(radius, MIN(at - low->lane[lane], high->lane[lane] - at));
        furthest = MAX(furthest, fabsf(value->lane[lane] - at));
    }
    /* A little less, for the rounding of the differences. */
    return furthest <= radius / 2 ? radius * 0.999f : -1;
}

void range_check_build(RangeCheck *range_check, const Row *values, const Row *low, const Row *high,
                       const Row *rest, int row_count)
{
    if (!range_check->rows) {
        /* Rounded so that the bounds which follow are aligned. */
        size_t head = (sizeof(RestingRow) * (size_t)row_count + sizeof(Row) - 1) / sizeof(Row);
        Row *block = memory_new(sizeof(Row) * head + sizeof(RowBounds) * (size_t)row_count);
        *range_check =
            (RangeCheck){.rows = (RestingRow *)block, .bounds = (RowBounds *)(block + head)};
    }
    range_check->resting_count = range_check->bounded_count = 0;
    for (int row = 0; row < row_count; row++) {
        float radius = resting_radius(values + row, low + row, high + row, rest + row);
        if (radius >= 0) {
            range_check->rows[range_check->resting_count++] = (RestingRow){row, radius};
            continue;
        }
        range_check->bounds[range_check->bounded_count++] = (RowBounds){low[row], high[row]};
        range_check->rows[row_count - range_check->bounded_count].row = row;
    }
}
