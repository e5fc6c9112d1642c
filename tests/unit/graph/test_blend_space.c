#include "../check.h"

#include "graph/blend_space.h"

enum { MAX_POINTS = 14, SPACES = 200 };

/* On a small grid, so that many points are in line or on one circle. */
static int scatter(uint64_t *seed, BlendPoint *points)
{
    int count = 0;
    for (int tries = (int)random_between(seed, 1, MAX_POINTS + 1); tries > 0; tries--) {
        BlendPoint point = {floor(random_between(seed, -2, 3)) * 0.7,
                            floor(random_between(seed, -2, 3)) * 0.7};
        bool taken = false;
        for (int i = 0; i < count; i++)
            taken |= points[i].x == point.x && points[i].y == point.y;
        if (!taken)
            points[count++] = point;
    }
    return count;
}

static BlendPoint anywhere(uint64_t *seed)
{
    double x = random_between(seed, -2, 2);
    return (BlendPoint){x, random_between(seed, -2, 2)};
}

static double weight_of(BlendWeights weights, int sample)
{
    double sum = 0;
    for (int i = 0; i < weights.count; i++)
        sum += weights.sample[i] == sample ? weights.weight[i] : 0;
    return sum;
}

/* The weighted mean is the nearest point of the hull just if no sample lies beyond it, as seen
 * from there towards the query. */
TEST(weights_give_the_query_or_the_nearest_point_of_the_hull)
{
    uint64_t seed = 1;
    for (int round = 0; round < SPACES; round++) {
        BlendPoint points[MAX_POINTS];
        int count = scatter(&seed, points);
        const BlendSpace *space = blend_space_build(arena, points, count);
        for (int query = 0; query < 50; query++) {
            BlendPoint at = query < count ? points[query] : anywhere(&seed), mean = {0, 0};
            BlendWeights weights = blend_space_weigh(space, at);
            double total = 0;
            for (int i = 0; i < count; i++) {
                double weight = weight_of(weights, i);
                assert_true(weight >= 0);
                total += weight;
                mean = (BlendPoint){mean.x + weight * points[i].x, mean.y + weight * points[i].y};
            }
            assert_near(total, 1, 1e-9);
            if (query < count)
                assert_near(weight_of(weights, query), 1, 1e-9);
            for (int i = 0; i < count; i++)
                assert_true((at.x - mean.x) * (points[i].x - mean.x) +
                                (at.y - mean.y) * (points[i].y - mean.y) <
                            1e-9);
        }
    }
}

TEST(weights_are_continuous_and_ignore_the_order_of_the_samples)
{
    uint64_t seed = 2;
    for (int round = 0; round < SPACES; round++) {
        BlendPoint points[MAX_POINTS], reversed[MAX_POINTS];
        int count = scatter(&seed, points);
        for (int i = 0; i < count; i++)
            reversed[count - 1 - i] = points[i];
        const BlendSpace *space = blend_space_build(arena, points, count);
        const BlendSpace *twin = blend_space_build(arena, reversed, count);
        BlendPoint from = anywhere(&seed), to = anywhere(&seed);
        BlendWeights before = blend_space_weigh(space, from);
        for (int step = 1; step <= 1000; step++) {
            BlendPoint at = {from.x + (to.x - from.x) * step / 1000,
                             from.y + (to.y - from.y) * step / 1000};
            BlendWeights now = blend_space_weigh(space, at), other = blend_space_weigh(twin, at);
            for (int i = 0; i < count; i++) {
                /* A step is under 0.0057, and no triangle on this grid is thinner than 0.12. */
                assert_near(weight_of(now, i), weight_of(before, i), 0.0057 / 0.12);
                assert_near(weight_of(now, i), weight_of(other, count - 1 - i), 0);
            }
            before = now;
        }
    }
}

int main(void)
{
    const struct CMUnitTest conditions[] = {
        CASE(weights_give_the_query_or_the_nearest_point_of_the_hull),
        CASE(weights_are_continuous_and_ignore_the_order_of_the_samples),
    };
    return cmocka_run_group_tests(conditions, NULL, NULL);
}
