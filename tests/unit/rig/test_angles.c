#include "../check.h"

#include "rig/angles.h"

TEST(the_quick_arc_tangent_agrees_with_the_c_library)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double y = random_between(&seed, -1, 1) * pow(10, i % 9 - 4);
        double x = random_between(&seed, -1, 1);
        assert_near(quick_atan2(y, x), atan2(y, x), 1e-8);
    }
    assert_near(quick_atan2(0, 0), 0, 0);
    assert_near(quick_atan2(0, -1), M_PI, 0);
}

TEST(a_quick_turn_agrees_with_the_c_library_however_far_it_goes)
{
    for (int step = -2000; step <= 2000; step++) {
        double angle = step / 100.0;
        Quat wanted = {{0, (float)sin(angle / 2), 0, (float)cos(angle / 2)}};
        Quat got = quat_align(quick_rotation(VEC3(0, 1, 0), angle), wanted);
        assert_near(got.y, wanted.y, 1e-7);
        assert_near(got.w, wanted.w, 1e-7);
    }
}

TEST(opposite_directions_turn_about_the_spare_axis)
{
    Quat turn = turn_between(VEC3(2, 0, 0), VEC3(-1, 0, 0), VEC3(5, 0, 1));
    assert_near(fabsf(turn.z), 1, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_quick_arc_tangent_agrees_with_the_c_library),
        CASE(a_quick_turn_agrees_with_the_c_library_however_far_it_goes),
        CASE(opposite_directions_turn_about_the_spare_axis),
    };
    return cmocka_run_group_tests_name("rig/angles", tests, NULL, NULL);
}
