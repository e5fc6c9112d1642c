#include "../plain.h"
#include "math/decompose.h"

TEST(a_quarter_turn_of_yaw_takes_forward_to_x)
{
    assert_vector(quat_rotate(quat_from_yaw(M_PI / 2), VEC3(0, 0, 1)), ((Plain){{1, 0, 0}}), 1e-6);
}

TEST(products_and_rotations_follow_hamilton)
{
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        Quat a = random_rotation(&seed), b = random_rotation(&seed);
        Vec3 v = random_transform(&seed).position;
        assert_rotation(quat_mul(a, b), plain_product(plain_quat(a), plain_quat(b)), 1e-4);
        assert_rotation(quat_mul(a, quat_inverse(a)), PLAIN_ROOT.rotation, 1e-4);
        assert_vector(quat_rotate(a, v), plain_rotate(plain_quat(a), plain_vector(v)), 2e-6);
    }
}

TEST(slerp_turns_at_an_even_rate_by_the_shorter_way)
{
    assert_rotation(quat_slerp(turn_about(0, 10), turn_about(0, 170), 0.25),
                    plain_quat(turn_about(0, 50)), 1e-4);
    assert_rotation(quat_slerp(turn_about(1, 178), turn_about(1, -178), 0.5),
                    plain_quat(turn_about(1, 180)), 1e-4);
    assert_rotation(quat_nlerp(turn_about(1, 178), turn_about(1, -178), 0.5f),
                    plain_quat(turn_about(1, 180)), 1e-4);
}

TEST(slerp_neither_collapses_nor_sticks)
{
    uint64_t seed = 2;
    for (int i = 0; i < 1000; i++) {
        Quat q = random_rotation(&seed), negated = {{-q.x, -q.y, -q.z, -q.w}};
        assert_rotation(quat_slerp(q, negated, 0.5), plain_quat(q), 1e-4);
    }
    assert_rotation(quat_slerp(QUAT_IDENTITY, turn_about(2, 0.01), 0.5),
                    plain_quat(turn_about(2, 0.005)), 1e-7);
}

TEST(the_angle_between_is_accurate_when_tiny_and_when_wide)
{
    assert_near(quat_angle_between(QUAT_IDENTITY, turn_about(0, 1e-4)), 1e-4 * M_PI / 180, 1e-12);
    assert_near(quat_angle_between(turn_about(0, -100), turn_about(0, 100)), 160 * M_PI / 180,
                1e-6);
}

TEST(zero_normalises_to_the_identity)
{
    assert_rotation(quat_normalize((Quat){{0}}), PLAIN_ROOT.rotation, 0);
}

TEST(a_child_is_scaled_then_turned_then_moved)
{
    Transform parent = {VEC3(10, 0, 0), turn_about(2, 90), VEC3(2, 3, 4)};
    Transform both =
        transform_mul(parent, (Transform){VEC3(1, 1, 1), turn_about(2, 10), VEC3(2, 2, 2)});
    assert_vector(both.position, ((Plain){{7, 2, 4}}), 2e-6);
    assert_rotation(both.rotation, plain_quat(turn_about(2, 100)), 1e-4);
    assert_vector(both.scale, ((Plain){{4, 6, 8}}), 0);
}

static Transform through_matrix(Transform transform)
{
    PlainFrame frame = plain_child(&PLAIN_ROOT, plain_transform(transform));
    float matrix[16] = {[15] = 1};
    for (int i = 0; i < 15; i++)
        matrix[i] = (float)(i < 12 ? frame.axes[i / 4] : frame.origin).v[i % 4];
    return transform_from_matrix(matrix);
}

TEST(any_matrix_of_mirrors_and_zero_scales_is_rebuilt)
{
    uint64_t seed = 3;
    for (int i = 0; i < 27 * 100; i++) {
        Transform original = random_transform(&seed);
        original.scale =
            glms_vec3_mul(original.scale, VEC3(i % 3 - 1, i / 3 % 3 - 1, i / 9 % 3 - 1));
        if (i < 27 * 12)
            original.rotation = turn_about(i / 27 % 3, 90 * (i / 81));
        PlainFrame wanted = plain_child(&PLAIN_ROOT, plain_transform(original));
        PlainFrame got = plain_child(&PLAIN_ROOT, plain_transform(through_matrix(original)));
        for (int axis = 0; axis < 3; axis++)
            assert_near(plain_distance(got.axes[axis], wanted.axes[axis]), 0, 2e-6);
        assert_near(plain_distance(got.origin, wanted.origin), 0, 0);
    }
}

TEST(a_plain_mirror_or_squash_has_no_rotation)
{
    const Vec3 scales[] = {VEC3(-1, 1, 1), VEC3(1, -2, 1), VEC3(1, 1, -3),
                           VEC3(0, 0, 0),  VEC3(0, 0, 2),  VEC3(1, 0, 1)};
    for (int i = 0; i < COUNT_OF(scales); i++) {
        Transform got = through_matrix((Transform){.rotation = QUAT_IDENTITY, .scale = scales[i]});
        assert_vector(got.scale, plain_vector(scales[i]), 0);
        assert_rotation(got.rotation, PLAIN_ROOT.rotation, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_quarter_turn_of_yaw_takes_forward_to_x),
        CASE(products_and_rotations_follow_hamilton),
        CASE(slerp_turns_at_an_even_rate_by_the_shorter_way),
        CASE(slerp_neither_collapses_nor_sticks),
        CASE(the_angle_between_is_accurate_when_tiny_and_when_wide),
        CASE(zero_normalises_to_the_identity),
        CASE(a_child_is_scaled_then_turned_then_moved),
        CASE(any_matrix_of_mirrors_and_zero_scales_is_rebuilt),
        CASE(a_plain_mirror_or_squash_has_no_rotation),
    };
    return cmocka_run_group_tests_name("math/geometry", tests, NULL, NULL);
}
