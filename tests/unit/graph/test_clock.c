#include "../check.h"

#include "graph/clock.h"

static double gap_round_the_loop(double a, double b)
{
    return fabs(a - b - round(a - b));
}

TEST(a_loop_is_on_time_and_has_counted_its_wraps_after_24_hours)
{
    const double length = 0.7333333f, ticks = 24 * 3600 * 60;
    for (int direction = -1; direction <= 1; direction += 2) {
        Clock clock = {.length = length};
        double wraps = 0;
        for (int tick = 0; tick < ticks; tick++) {
            clock_move(&clock, true, direction / length / 60);
            wraps += clock.wraps;
        }
        assert_near(gap_round_the_loop(clock.phase, direction * ticks / 60 / length), 0, 1e-8);
        assert_near(wraps, floor(ticks / 60 / length), 0);
    }
}

TEST(random_steps_add_up_in_a_loop_and_stop_at_the_ends_of_a_one_shot)
{
    uint64_t seed = 1;
    Clock loop = {.length = 1}, once = {.length = 1};
    double sum = 0, held = 0;
    for (int tick = 0; tick < 100000; tick++) {
        double step = floor(random_between(&seed, -24, 25)) / 16;
        clock_move(&loop, true, step);
        clock_move(&once, false, step);
        sum += step;
        held = fmin(fmax(held + step, 0), 1);
        assert_near(gap_round_the_loop(clock_phase(&loop), sum), 0, 0);
        assert_near(clock_phase(&once), held, 0);
    }
}

/* In thousandths of a cycle, so that the answer can be had by looking at each in the sweep. */
TEST(a_window_holds_just_when_the_last_sweep_touched_it)
{
    uint64_t seed = 2;
    Clock clock = {.length = 1};
    for (int tick = 0, at = 100000000; tick < 100000; tick++) {
        int step = (int)random_between(&seed, -200, 200);
        int from = (int)random_between(&seed, 0, 1000), span = (int)random_between(&seed, 1, 300);
        bool touched = false;
        for (int spot = MIN(at, at + step); spot <= MAX(at, at + step); spot++)
            touched |= (spot - from) % 1000 < span;
        at += step;
        clock_move(&clock, true, step / 1000.0);
        assert_int_equal(
            clock_in_window(&clock, true, from / 1000.0, (from + span) % 1000 / 1000.0), touched);
    }
}

TEST(a_chase_arrives_without_running_backwards_or_beyond_its_limit)
{
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        Clock clock = {.phase = random_next(&seed), .length = 1};
        double target = random_next(&seed), pace = random_between(&seed, -0.1, 0.1), limit = 0.04;
        for (int tick = 0; tick < 30; tick++) {
            target += pace - floor(target + pace);
            double step = clock_chase(&clock, target, pace, limit);
            assert_true(step * pace >= 0 && fabs(step - pace) <= limit + 1e-12);
            clock_move(&clock, true, step);
        }
        assert_near(gap_round_the_loop(clock.phase, target), 0, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest conditions[] = {
        CASE(a_loop_is_on_time_and_has_counted_its_wraps_after_24_hours),
        CASE(random_steps_add_up_in_a_loop_and_stop_at_the_ends_of_a_one_shot),
        CASE(a_window_holds_just_when_the_last_sweep_touched_it),
        CASE(a_chase_arrives_without_running_backwards_or_beyond_its_limit),
    };
    return cmocka_run_group_tests(conditions, NULL, NULL);
}
