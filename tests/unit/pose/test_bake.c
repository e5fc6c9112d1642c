#include "../plain.h"
#include "pose/batch.h"

/* One straight chain of length 1, and one morph. */
static const Skeleton *new_chain(Arena *arena, int length)
{
    JointSpec *joints = ARENA_NEW(arena, JointSpec, length);
    for (int i = 0; i < length; i++) {
        joints[i] = (JointSpec){arena_format(arena, "%d", i), i - 1, i, TRANSFORM_IDENTITY};
        joints[i].rest.position.y = 1.0f / (float)length;
    }
    return skeleton_build(arena, &(SkeletonSpec){joints, length, (const char *[]){"m"},
                                                 (float[]){0}, .morph_count = 1});
}

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const Clip *clip;
} Baked;

static Baked bake(Arena *arena, int joints, const Channel *channels, int count, float duration)
{
    Error err;
    Baked baked = {arena, new_chain(arena, joints), NULL};
    baked.clip = keyframes_bake(arena, baked.skeleton, channels, count, duration, &err);
    assert_non_null(baked.clip);
    return baked;
}

static Row *pose_at(Baked baked, float time)
{
    Row *pose = arena_take(baked.arena, pose_size(baked.skeleton));
    BlendTerm term = {.clip = baked.clip, .time = time, .weight = 1};
    pose_kernels_scalar.blend(baked.skeleton, NULL, &term, 1, pose);
    return pose;
}

static float morph_at(Baked baked, float time)
{
    return pose_scalar(baked.skeleton, pose_at(baked, time), 0);
}

static Channel morph_channel(Interpolation how, int count, const float *times, const float *values)
{
    return (Channel){CHANNEL_SCALARS, 0, 1, how, count, times, values};
}

TEST(locating_agrees_with_a_linear_search)
{
    uint64_t seed = 1;
    float times[300] = {0};
    for (int i = 1; i < COUNT_OF(times); i++)
        times[i] = times[i - 1] + (i % 7 ? (float)exp(random_between(&seed, -9, 0)) : 0);
    const Skeleton *skeleton = new_chain(arena, 1);
    Row *poses = ARENA_NEW(arena, Row, skeleton->row_count * COUNT_OF(times));
    const Clip *clip = clip_pack(arena, skeleton, skeleton->rest, times, poses, COUNT_OF(times));
    for (int i = 0; i < 2 * (COUNT_OF(times) - 1); i++) {
        float time = i % 2 ? nextafterf(times[i / 2 + 1], 0) : times[i / 2];
        int frame = 0;
        while (times[frame + 1] <= time)
            frame++;
        ClipCursor at = clip_locate(clip, time);
        assert_int_equal(at.frame, frame);
        assert_near(at.t, ((double)time - times[frame]) / ((double)times[frame + 1] - times[frame]),
                    1e-6);
    }
    assert_near(clip_locate(clip, -5).t, 0, 0);
    assert_int_equal(clip_locate(clip, 1e30f).frame, COUNT_OF(times) - 2);
    assert_near(clip_locate(clip, 1e30f).t, 1, 0);
}

TEST(a_step_jumps_exactly_at_its_key_and_at_the_last)
{
    Channel steps =
        morph_channel(INTERPOLATE_STEP, 4, (float[]){0, 0.3f, 0.5f, 1}, (float[]){1, 2, 2, 5});
    Baked baked = bake(arena, 1, &steps, 1, 1);
    assert_near(morph_at(baked, nextafterf(0.3f, 0)), 1, 0);
    assert_near(morph_at(baked, 0.3f), 2, 0);
    assert_near(morph_at(baked, nextafterf(1, 0)), 2, 0);
    assert_near(morph_at(baked, 1), 5, 0);
    assert_int_equal(baked.clip->frame_count, 6);
}

TEST(a_repeated_time_is_a_jump_at_the_start_middle_and_end)
{
    Channel line = morph_channel(INTERPOLATE_LINEAR, 7, (float[]){0, 0, 1, 1, 1, 2, 2},
                                 (float[]){9, 0, 1, 9, 3, 4, 7});
    Baked baked = bake(arena, 1, &line, 1, 2);
    const float cases[][2] = {{0, 0}, {0.75f, 0.75f}, {1, 3}, {1.75f, 3.75f}, {2, 7}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_near(morph_at(baked, cases[i][0]), cases[i][1], 1e-6);
}

TEST(a_late_first_key_is_held_and_keys_past_the_end_are_cut_off)
{
    Channel line = morph_channel(INTERPOLATE_LINEAR, 2, (float[]){1, 5}, (float[]){2, 6});
    Baked baked = bake(arena, 1, &line, 1, 3);
    assert_near(baked.clip->duration, 3, 0);
    assert_near(morph_at(baked, 0.5f), 2, 0);
    assert_near(morph_at(baked, 2), 3, 1e-6);
    assert_near(morph_at(baked, 9), 4, 1e-6);
}

TEST(a_single_key_is_a_constant_pose_of_no_length)
{
    Channel key = morph_channel(INTERPOLATE_CUBIC, 1, (float[]){0}, (float[]){9, 0.5f, 9});
    Baked baked = bake(arena, 1, &key, 1, 0);
    assert_near(baked.clip->duration, 0, 0);
    for (int time = -1; time <= 1; time++)
        assert_near(morph_at(baked, (float)time), 0.5, 0);
}

TEST(constant_channels_and_noisy_times_add_no_frames)
{
    const Channel channels[] = {
        morph_channel(INTERPOLATE_LINEAR, 3, (float[]){0, 0.5f, 1}, (float[]){0, 1, 0}),
        {CHANNEL_POSITION, 0, 3, INTERPOLATE_LINEAR, 3, (float[]){0, nextafterf(0.5f, 1), 1},
         (float[9]){[4] = 1}},
        {CHANNEL_SCALE, 0, 3, INTERPOLATE_STEP, 2, (float[]){0.1f, 0.7f},
         (float[]){2, 2, 2, 2, 2, 2}},
    };
    Baked baked = bake(arena, 1, channels, COUNT_OF(channels), 1);
    assert_int_equal(baked.clip->frame_count, 3);
    assert_near(pose_joint(pose_at(baked, 0), 0).scale.x, 2, 0);
}

TEST(keys_that_are_close_on_purpose_are_not_merged)
{
    float after = nextafterf(0.5f, 1);
    Channel cliff =
        morph_channel(INTERPOLATE_LINEAR, 4, (float[]){0, 0.5f, after, 1}, (float[]){0, 0, 1, 1});
    Baked baked = bake(arena, 1, &cliff, 1, 1);
    assert_near(morph_at(baked, 0.5f), 0, 0);
    assert_near(morph_at(baked, after), 1, 0);
}

TEST(wide_turns_are_even_whichever_keys_are_negated)
{
    for (int negated = 0; negated < 2; negated++) {
        Quat keys[4];
        for (int i = 0; i < COUNT_OF(keys); i++)
            keys[i] = turn_about(2, 175 * i + (negated && i % 2 ? 360 : 0));
        Channel spin = {CHANNEL_ROTATION, 0, 4, INTERPOLATE_LINEAR, 4, (float[]){0, 1, 2, 3},
                        (float *)keys};
        Baked baked = bake(arena, 1, &spin, 1, 3);
        for (int step = 0; step <= 300; step++) {
            Quat got = pose_rotation(pose_at(baked, (float)step / 100), 0);
            assert_rotation(got, plain_quat(turn_about(2, 1.75 * step)), 0.002);
        }
    }
}

/* Equal ends and equal slopes of 4 over 2 s give 8 t (1 - t) (1 - 2 t), which is 0 half way. */
TEST(a_curve_that_crosses_its_chord_is_followed)
{
    Channel wave =
        morph_channel(INTERPOLATE_CUBIC, 2, (float[]){0, 2}, (float[]){0, 0, 4, 4, 0, 0});
    Baked baked = bake(arena, 1, &wave, 1, 2);
    for (int step = 0; step <= 1000; step++) {
        double t = step / 1000.0;
        assert_near(morph_at(baked, (float)(2 * t)), 8 * t * (1 - t) * (1 - 2 * t), 2.5e-4);
    }
}

/* Every joint has the same keys, so that their errors add up. */
static void assert_tip_follows(Arena *arena, Channel bend)
{
    enum { LENGTH = 100 };
    Channel channels[LENGTH];
    for (bend.target = 0; bend.target < LENGTH; bend.target++)
        channels[bend.target] = bend;
    Baked baked = bake(arena, LENGTH, channels, LENGTH, 1);
    for (int step = 0; step <= 499; step++) {
        float time = (float)step / 499;
        Transform got[LENGTH];
        pose_to_model(&pose_kernels_scalar, baked.skeleton, NULL, pose_at(baked, time), 1, got,
                      arena);
        PlainTransform local = plain_transform(pose_joint(baked.skeleton->rest, 0));
        plain_apply(&bend, time, &local);
        PlainFrame tip = PLAIN_ROOT;
        for (int joint = 0; joint < LENGTH; joint++)
            tip = plain_child(&tip, local);
        assert_vector(got[LENGTH - 1].position, tip.origin, 1.5e-4);
        assert_rotation(got[LENGTH - 1].rotation, tip.rotation, 0.025);
    }
}

TEST(the_tip_of_a_long_chain_follows_wide_turns)
{
    const Quat keys[] = {turn_about(0, -15), turn_about(0, 44.9)};
    assert_tip_follows(arena, (Channel){CHANNEL_ROTATION, 0, 4, INTERPOLATE_LINEAR, 2,
                                        (float[]){0, 1}, (const float *)keys});
}

TEST(the_tip_of_a_long_chain_follows_curves)
{
    const Quat keys[6] = {
        [1] = turn_about(0, -10), [2] = {{0, 0, 0.3f, 0}}, [4] = turn_about(0, 10)};
    assert_tip_follows(arena, (Channel){CHANNEL_ROTATION, 0, 4, INTERPOLATE_CUBIC, 2,
                                        (float[]){0, 1}, (const float *)keys});
}

TEST(a_rotation_curve_through_zero_still_bakes)
{
    const Quat keys[6] = {[1] = QUAT_IDENTITY, [4] = {{0, 0, 0, -1}}};
    Channel flip = {CHANNEL_ROTATION,   0, 4, INTERPOLATE_CUBIC, 2, (float[]){0, 1},
                    (const float *)keys};
    Baked baked = bake(arena, 1, &flip, 1, 1);
    for (int step = 0; step <= 8; step++)
        assert_rotation(pose_rotation(pose_at(baked, (float)step / 8), 0), PLAIN_ROOT.rotation,
                        1e-4);
}

TEST(a_clip_too_large_for_memory_is_refused)
{
    enum { KEYS = 5000 };
    float *ramp = ARENA_NEW(arena, float, KEYS);
    for (int i = 0; i < KEYS; i++)
        ramp[i] = (float)i;
    Channel line = morph_channel(INTERPOLATE_LINEAR, KEYS, ramp, ramp);
    Error err;
    assert_null(keyframes_bake(arena, new_chain(arena, MAX_JOINTS), &line, 1, KEYS, &err));
    assert_contains(err.message, "over the limit of 512 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(locating_agrees_with_a_linear_search),
        CASE(a_step_jumps_exactly_at_its_key_and_at_the_last),
        CASE(a_repeated_time_is_a_jump_at_the_start_middle_and_end),
        CASE(a_late_first_key_is_held_and_keys_past_the_end_are_cut_off),
        CASE(a_single_key_is_a_constant_pose_of_no_length),
        CASE(constant_channels_and_noisy_times_add_no_frames),
        CASE(keys_that_are_close_on_purpose_are_not_merged),
        CASE(wide_turns_are_even_whichever_keys_are_negated),
        CASE(a_curve_that_crosses_its_chord_is_followed),
        CASE(the_tip_of_a_long_chain_follows_wide_turns),
        CASE(the_tip_of_a_long_chain_follows_curves),
        CASE(a_rotation_curve_through_zero_still_bakes),
        CASE(a_clip_too_large_for_memory_is_refused),
    };
    return cmocka_run_group_tests_name("pose/bake", tests, NULL, NULL);
}
