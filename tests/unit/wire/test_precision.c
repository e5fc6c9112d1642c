/* Packed frames against the accuracy that protocol/binary.md promises, on awkward rigs. */
#include "scene.h"

static const Play PERSON = {.joints = 40,
                            .branching = 0.3,
                            .bone = 0.2f,
                            .root_scale = 1,
                            .character_scale = 1,
                            .turn = 60,
                            .precision = 0.001};

static PlainFrame placed(Placement placement, float scale)
{
    return plain_child(&PLAIN_ROOT, (PlainTransform){plain_vector(placement.position),
                                                     plain_unit(plain_quat(placement.rotation)),
                                                     {{scale, scale, scale}}});
}

static PlainFrame child_of(const PlainFrame *parent, Transform local)
{
    PlainTransform plain = plain_transform(local);
    plain.rotation = plain_unit(plain.rotation);
    return plain_child(parent, plain);
}

/* The worst of the points that lie 3 cm out along each axis, either way. */
static double shell_error(const PlainFrame *truth, const PlainFrame *seen)
{
    Plain shift = plain_mix(seen->origin, 1, truth->origin, -1);
    double worst = 0;
    for (int i = 0; i < 6; i++) {
        double length = sqrt(plain_dot(truth->axes[i / 2], truth->axes[i / 2]));
        double out = length > 0 ? (i % 2 ? 0.03 : -0.03) / length : 0;
        Plain error =
            plain_mix(shift, 1, plain_mix(seen->axes[i / 2], 1, truth->axes[i / 2], -1), out);
        double size = sqrt(plain_dot(error, error));
        worst = size <= worst ? worst : size;
    }
    return worst;
}

static void assert_scalars(const Scene *scene, const DecodedActor *actor)
{
    const Skeleton *skeleton = scene->rig.skeleton;
    const float *scalars = actor->pose + PLACEMENT_FLOATS + JOINT_FLOATS * skeleton->joint_count;
    const double *travel = scene->actors[0].root_motion, precision = scene->play.precision;
    for (int i = 0; i < STAGE_SCALARS; i++)
        assert_near(scalars[i], pose_scalar(skeleton, scene->poses[1], i),
                    i < STAGE_MORPHS ? 1.0 / 255 : MIN(precision, 1.0 / 255));
    assert_near(hypot(actor->root_motion[0] - travel[0], actor->root_motion[1] - travel[1]), 0,
                precision);
    assert_near(actor->root_motion[2], travel[2], 0.05);
}

/* Returns the worst error. With `origins_only`, for flattened joints, nothing around them counts.
 */
static double assert_accurate(Scene *scene, const DecodedActor *actor, bool origins_only)
{
    const Skeleton *skeleton = scene->rig.skeleton;
    const Transform *locals = (const Transform *)(actor->pose + PLACEMENT_FLOATS);
    ArenaMark mark = arena_mark(&scene->scratch);
    PlainFrame *truth = ARENA_TAKE(&scene->scratch, PlainFrame, skeleton->joint_count + 1) + 1;
    PlainFrame *seen = ARENA_TAKE(&scene->scratch, PlainFrame, skeleton->joint_count + 1) + 1;
    truth[-1] = placed(scene->actors[0].placement, scene->rig.scale);
    seen[-1] = placed(*(const Placement *)actor->pose, scene->rig.scale);
    double worst = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        truth[joint] = child_of(&truth[parent], pose_joint(scene->poses[1], joint));
        seen[joint] = child_of(&seen[parent], locals[joint]);
        double error = origins_only ? plain_distance(truth[joint].origin, seen[joint].origin)
                                    : shell_error(&truth[joint], &seen[joint]);
        assert_near(error, 0, scene->play.precision);
        assert_near(plain_degrees_between(truth[joint].rotation, seen[joint].rotation), 0, 0.5);
        worst = MAX(worst, error);
    }
    assert_scalars(scene, actor);
    arena_rewind(&scene->scratch, mark);
    return worst;
}

static void perform(Arena *arena, Play play, int frames)
{
    Scene *scene = scene_new(arena, play, 1);
    Pipe pipe = pipe_new(scene_settings(scene, ENCODING_PACKED));
    double worst = 0;
    for (int frame = 0; frame < frames; frame++) {
        scene_advance(scene);
        pipe_send(&pipe, scene->actors, 1, NULL);
        double error = assert_accurate(scene, pipe.decoder.actors.items, play.swell >= 1);
        worst = MAX(worst, error);
    }
    /* It must not have got there by sending everything exactly. */
    assert_true(worst > play.precision / 1000);
    pipe_free(&pipe);
    arena_free(&scene->scratch);
}

TEST(a_person_does_not_drift_in_ten_minutes)
{
    Play play = PERSON;
    play.joints = 12;
    perform(arena, play, 36000);
}

TEST(short_chains_where_the_bound_is_tightest)
{
    for (int joints = 1; joints <= 4; joints++) {
        Play play = PERSON;
        play.joints = joints;
        play.slide = joints % 2;
        perform(arena, play, 3000);
    }
}

TEST(a_chain_of_three_hundred_joints)
{
    Play play = PERSON;
    play.joints = 300;
    play.branching = 0;
    play.turn = 10;
    perform(arena, play, 300);
}

TEST(joints_that_spin_right_round)
{
    Play play = PERSON;
    play.turn = 720;
    perform(arena, play, 800);
}

TEST(armatures_and_characters_at_any_scale)
{
    static const float scales[][3] = {/* armature, character, bone */
                                      {100, 1, 0.2f}, {0.01f, 1, 0.2f}, {1, 1, 25},
                                      {1, 0.01f, 25}, {1, 40, 0.2f},    {-1, 1, 0.2f}};
    for (int i = 0; i < COUNT_OF(scales); i++) {
        Play play = PERSON;
        play.root_scale = scales[i][0];
        play.character_scale = scales[i][1];
        play.bone = scales[i][2];
        play.slide = 0.3;
        perform(arena, play, 500);
    }
}

TEST(bones_that_slide_far_and_stretch_unevenly)
{
    Play play = PERSON;
    play.joints = 12;
    play.slide = 30;
    play.swell = 0.3;
    perform(arena, play, 2000);
}

TEST(scales_that_pass_through_zero)
{
    Play play = PERSON;
    play.joints = 10;
    play.swell = 1.5;
    perform(arena, play, 2000);
}

TEST(actors_far_from_the_origin)
{
    static const double distances[] = {1000, 3000, 5e4, 5e8};
    for (int i = 0; i < COUNT_OF(distances); i++) {
        Play play = PERSON;
        play.joints = 2;
        play.distance = distances[i];
        perform(arena, play, 1500);
    }
}

TEST(fine_and_coarse_precisions)
{
    static const double precisions[] = {1e-5, 1e-4, 0.02, 1};
    for (int i = 0; i < COUNT_OF(precisions); i++) {
        Play play = PERSON;
        play.slide = 0.2;
        play.precision = precisions[i];
        perform(arena, play, 500);
    }
}

TEST(a_joint_that_shrinks_to_a_speck_and_grows_again)
{
    Scene *scene = scene_new(arena, PERSON, 1);
    Pipe pipe = pipe_new(scene_settings(scene, ENCODING_PACKED));
    for (int frame = 0; frame < 600; frame++) {
        scene_advance(scene);
        Transform local = pose_joint(scene->poses[1], 3);
        local.scale = glms_vec3_scale(local.scale, (float)exp(5 * (cos(frame / 20.0) - 0.8)));
        pose_set_joint(scene->poses[1], 3, local);
        pipe_send(&pipe, scene->actors, 1, NULL);
        assert_accurate(scene, pipe.decoder.actors.items, false);
    }
    pipe_free(&pipe);
    arena_free(&scene->scratch);
}

/* Each frame's move is below what a constant channel may stray by. */
TEST(a_slow_creep_is_not_left_behind)
{
    Scene *scene = scene_new(arena, PERSON, 1);
    Pipe pipe = pipe_new(scene_settings(scene, ENCODING_PACKED));
    for (int frame = 0; frame < 6000; frame++) {
        Transform root = pose_joint(scene->rig.skeleton->rest, 0);
        root.position.x += 4e-7f * (float)frame;
        pose_set_joint(scene->poses[1], 0, root);
        pipe_send(&pipe, scene->actors, 1, NULL);
        if (frame % 100 == 99)
            assert_accurate(scene, pipe.decoder.actors.items, false);
    }
    pipe_free(&pipe);
    arena_free(&scene->scratch);
}

TEST(it_recovers_from_values_that_are_huge_or_not_finite)
{
    static const float spoilers[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 0, 1e-38f};
    Scene *scene = scene_new(arena, PERSON, 1);
    Pipe pipe = pipe_new(scene_settings(scene, ENCODING_PACKED));
    uint64_t seed = 3;
    for (int frame = 0; frame < 600; frame++) {
        scene_advance(scene);
        float *floats = (float *)scene->poses[1];
        bool spoilt = frame % 300 < 20;
        for (int i = 0; spoilt && i < 30; i++)
            floats[(int)random_between(&seed, 0, scene->rig.skeleton->row_count * LANES)] =
                spoilers[(frame + i) % COUNT_OF(spoilers)];
        pipe_send(&pipe, scene->actors, 1, NULL);
        for (int i = 0; i < pipe.decoder.rigs.items[0].float_count; i++)
            assert_true(isfinite(pipe.decoder.actors.items[0].pose[i]));
        if (!spoilt)
            assert_accurate(scene, pipe.decoder.actors.items, false);
    }
    pipe_free(&pipe);
    arena_free(&scene->scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_person_does_not_drift_in_ten_minutes),
        CASE(short_chains_where_the_bound_is_tightest),
        CASE(a_chain_of_three_hundred_joints),
        CASE(joints_that_spin_right_round),
        CASE(armatures_and_characters_at_any_scale),
        CASE(bones_that_slide_far_and_stretch_unevenly),
        CASE(scales_that_pass_through_zero),
        CASE(a_joint_that_shrinks_to_a_speck_and_grows_again),
        CASE(actors_far_from_the_origin),
        CASE(fine_and_coarse_precisions),
        CASE(a_slow_creep_is_not_left_behind),
        CASE(it_recovers_from_values_that_are_huge_or_not_finite),
    };
    return cmocka_run_group_tests_name("wire/precision", tests, NULL, NULL);
}
