/* Each kernel is run in every kernel set. The sets must agree to the bit, and with the formula. */
#include "../plain.h"
#include "pose/batch.h"

/* Neither fills its last row. */
enum { JOINTS = 21, MORPHS = 11 };

typedef struct {
    Arena *arena;
    uint64_t seed;
    const Skeleton *skeleton;
    Row *a, *b, *mask;
    const bool *groups;
    BlendTerm terms[3];
    int term_count;
    float weight;
} Scene;

static Row *random_pose(Scene *scene)
{
    Row *pose = pose_copy(scene->arena, scene->skeleton, scene->skeleton->rest);
    for (int joint = 0; joint < JOINTS; joint++)
        pose_set_joint(pose, joint, random_transform(&scene->seed));
    for (int morph = 0; morph < MORPHS; morph++)
        pose_set_scalar(scene->skeleton, pose, morph, (float)random_next(&scene->seed));
    return pose;
}

static Scene new_scene(Arena *arena)
{
    JointSpec joints[JOINTS];
    const char *names[JOINTS];
    for (int i = 0; i < JOINTS; i++) {
        names[i] = arena_format(arena, "%d", i);
        joints[i] = (JointSpec){names[i], i % 5 == 1 ? 0 : i - 1, i, TRANSFORM_IDENTITY};
    }
    SkeletonSpec spec = {joints, JOINTS, names, (float[MORPHS]){0}, .morph_count = MORPHS};
    Scene scene = {arena, 1, skeleton_build(arena, &spec), .weight = 0.7f};
    scene.a = random_pose(&scene);
    scene.b = random_pose(&scene);
    int mask_rows = scene.skeleton->group_count + scene.skeleton->scalar_rows;
    scene.mask = ARENA_NEW(arena, Row, mask_rows);
    for (int i = 0; i < mask_rows * LANES; i++)
        scene.mask[i / LANES].lane[i % LANES] = (float)(i % 5) / 4;
    return scene;
}

static double masked_weight(const Scene *scene, int lane)
{
    return scene->weight * (lane % 5) / 4.0;
}

typedef Row *Run(const Scene *scene, const PoseKernels *kernels);

static Row *run_in_every_set(const Scene *scene, Run *run, int rows)
{
    Simd fastest;
    assert_true(simd_choose(NULL, &fastest, &(Error){{0}}));
    Row *result = run(scene, &pose_kernels_scalar);
    for (Simd simd = SIMD_SSE2; simd <= fastest; simd++)
        assert_memory_equal(run(scene, SIMD_PICK(simd, pose_kernels)), result, sizeof(Row) * rows);
    return result;
}

static Row *posed(const Scene *scene, Run *run)
{
    return run_in_every_set(scene, run, scene->skeleton->row_count);
}

static Row *run_blend(const Scene *s, const PoseKernels *kernels)
{
    Row *out = arena_zeroed(s->arena, pose_size(s->skeleton));
    kernels->blend(s->skeleton, s->groups, s->terms, s->term_count, out);
    return out;
}

static Row *run_override(const Scene *s, const PoseKernels *kernels)
{
    Row *pose = pose_copy(s->arena, s->skeleton, s->a);
    kernels->override(s->skeleton, s->groups, pose, s->b, s->mask, s->weight);
    return pose;
}

static Row *run_add(const Scene *s, const PoseKernels *kernels)
{
    Row *pose = pose_copy(s->arena, s->skeleton, s->a);
    kernels->add(s->skeleton, s->groups, pose, s->b, s->mask, s->weight);
    return pose;
}

static Row *run_offset(const Scene *s, const PoseKernels *kernels)
{
    Row *pose = pose_copy(s->arena, s->skeleton, s->a);
    kernels->offset(s->skeleton, s->groups, pose, s->b, s->weight);
    return pose;
}

static Row *run_to_model(const Scene *s, const PoseKernels *kernels)
{
    const Row *poses[LANES] = {s->a, s->b, s->b, s->a, s->b, s->a, s->a, s->b};
    PoseBatch batch = batch_new(s->arena, s->skeleton);
    kernels->to_model(s->skeleton, s->groups, poses, 2, batch);
    return batch.model;
}

static PlainTransform joint_of(const Row *pose, int joint)
{
    return plain_transform(pose_joint(pose, joint));
}

static void assert_joint(const Row *pose, int joint, PlainTransform wanted, double degrees)
{
    Transform got = pose_joint(pose, joint);
    assert_vector(got.position, wanted.position, 1e-6);
    assert_vector(got.scale, wanted.scale, 1e-6);
    assert_rotation(got.rotation, wanted.rotation, degrees);
    assert_near(plain_dot(plain_quat(got.rotation), plain_quat(got.rotation)), 1, 1e-6);
}

static void assert_morph(const Scene *s, const Row *pose, int morph, double of_a, double of_b)
{
    double a = pose_scalar(s->skeleton, s->a, morph), b = pose_scalar(s->skeleton, s->b, morph);
    assert_near(pose_scalar(s->skeleton, pose, morph), a * of_a + b * of_b, 1e-6);
}

static PlainTransform mixed(PlainTransform a, PlainTransform b, double t)
{
    return (PlainTransform){plain_mix(a.position, 1 - t, b.position, t),
                            plain_mix(a.rotation, 1 - t, plain_align(b.rotation, a.rotation), t),
                            plain_mix(a.scale, 1 - t, b.scale, t)};
}

/* From `a` at time 0 to `b` at 2, after turning each joint of `b` to the widest step allowed. */
static const Clip *clip_from_a_to_b(Scene *scene)
{
    const Skeleton *skeleton = scene->skeleton;
    for (int joint = 0; joint < JOINTS; joint++) {
        Quat step = turn_about(joint % 3, CLIP_MAX_ROTATION_DEGREES);
        pose_set_rotation(scene->b, joint, quat_mul(pose_rotation(scene->a, joint), step));
    }
    Row *frames = ARENA_TAKE(scene->arena, Row, 2 * skeleton->row_count);
    memcpy(frames, scene->a, pose_size(skeleton));
    memcpy(frames + skeleton->row_count, scene->b, pose_size(skeleton));
    return clip_pack(scene->arena, skeleton, skeleton->rest, (float[]){0, 2}, frames, 2);
}

static PlainTransform sampled(const Scene *scene, int joint, double t)
{
    PlainTransform a = joint_of(scene->a, joint), b = joint_of(scene->b, joint);
    PlainTransform between = mixed(a, b, t);
    between.rotation = plain_slerp(a.rotation, b.rotation, t);
    return between;
}

TEST(sampling_is_a_slerp_between_frames)
{
    Scene scene = new_scene(arena);
    const Clip *clip = clip_from_a_to_b(&scene);
    scene.term_count = 1;
    for (int step = 0; step <= 16; step++) {
        double t = step / 16.0;
        scene.terms[0] = (BlendTerm){.clip = clip, .time = (float)(2 * t), .weight = 1};
        const Row *pose = posed(&scene, run_blend);
        for (int joint = 0; joint < JOINTS; joint++)
            assert_joint(pose, joint, sampled(&scene, joint, t), 0.002);
        for (int morph = 0; morph < MORPHS; morph++)
            assert_morph(&scene, pose, morph, 1 - t, t);
    }
}

TEST(a_blend_of_clips_and_poses_is_a_normalised_weighted_sum)
{
    Scene scene = new_scene(arena);
    const Clip *clip = clip_from_a_to_b(&scene);
    const Row *other = random_pose(&scene);
    scene.terms[0] = (BlendTerm){.clip = clip, .time = 0.5f, .weight = 0.6f};
    scene.terms[1] = (BlendTerm){.pose = other, .weight = 0.2f};
    scene.terms[2] = (BlendTerm){.clip = clip, .time = 2, .weight = 0.2f};
    scene.term_count = 3;
    const Row *pose = posed(&scene, run_blend);
    for (int joint = 0; joint < JOINTS; joint++) {
        PlainTransform clips = mixed(sampled(&scene, joint, 0.25), sampled(&scene, joint, 1), 0.25);
        assert_joint(pose, joint, mixed(clips, joint_of(other, joint), 0.2), 0.005);
    }
}

TEST(turns_of_178_and_minus_178_degrees_blend_to_180)
{
    Scene scene = new_scene(arena);
    pose_set_rotation(scene.a, 9, turn_about(1, 178));
    pose_set_rotation(scene.b, 9, turn_about(1, -178));
    scene.terms[0] = (BlendTerm){.pose = scene.a, .weight = 0.5f};
    scene.terms[1] = (BlendTerm){.pose = scene.b, .weight = 0.5f};
    scene.term_count = 2;
    Plain half_turn = {{0, 1, 0, 0}};
    assert_rotation(pose_rotation(posed(&scene, run_blend), 9), half_turn, 1e-4);

    for (int i = 0; i < 2; i++) {
        const Clip *held = clip_pack(arena, scene.skeleton, scene.skeleton->rest, (float[]){0},
                                     i ? scene.b : scene.a, 1);
        scene.terms[i] = (BlendTerm){.clip = held, .weight = 0.5f};
    }
    assert_rotation(pose_rotation(posed(&scene, run_blend), 9), half_turn, 1e-4);
}

TEST(an_override_moves_each_joint_by_its_masked_weight)
{
    Scene scene = new_scene(arena);
    const Row *pose = posed(&scene, run_override);
    for (int joint = 0; joint < JOINTS; joint++) {
        double t = masked_weight(&scene, joint);
        assert_joint(pose, joint, mixed(joint_of(scene.a, joint), joint_of(scene.b, joint), t),
                     1e-4);
    }
    for (int morph = 0; morph < MORPHS; morph++) {
        double t = masked_weight(&scene, scene.skeleton->group_count * LANES + morph);
        assert_morph(&scene, pose, morph, 1 - t, t);
    }
}

TEST(an_additive_pose_is_slerped_from_the_identity)
{
    Scene scene = new_scene(arena);
    const Row *pose = posed(&scene, run_add);
    for (int joint = 0; joint < JOINTS; joint++) {
        double t = masked_weight(&scene, joint);
        PlainTransform wanted = joint_of(scene.a, joint), delta = joint_of(scene.b, joint);
        wanted.position = plain_mix(wanted.position, 1, delta.position, t);
        wanted.rotation =
            plain_product(wanted.rotation, plain_slerp(PLAIN_ROOT.rotation, delta.rotation, t));
        for (int i = 0; i < 3; i++)
            wanted.scale.v[i] *= 1 + (delta.scale.v[i] - 1) * t;
        assert_joint(pose, joint, wanted, 0.002);
    }
    for (int morph = 0; morph < MORPHS; morph++)
        assert_morph(&scene, pose, morph, 1,
                     masked_weight(&scene, scene.skeleton->group_count * LANES + morph));
}

/* A modified Rodrigues parameter is the axis times the tangent of a quarter of the angle. */
TEST(an_offset_scales_its_rodrigues_parameters)
{
    Scene scene = new_scene(arena);
    for (int joint = 0; joint < scene.skeleton->group_count * LANES; joint++) {
        Quat parameters = {{0}};
        parameters.raw[joint % 3] = (float)tan(7 * joint * M_PI / 720);
        pose_set_rotation(scene.b, joint, parameters);
    }
    const Row *pose = posed(&scene, run_offset);
    for (int joint = 0; joint < JOINTS; joint++) {
        PlainTransform a = joint_of(scene.a, joint), offset = joint_of(scene.b, joint);
        double degrees = atan(scene.weight * tan(7 * joint * M_PI / 720)) * 720 / M_PI;
        PlainTransform wanted = {
            plain_mix(a.position, 1, offset.position, scene.weight),
            plain_product(plain_quat(turn_about(joint % 3, degrees)), a.rotation),
            plain_mix(a.scale, 1, offset.scale, scene.weight)};
        assert_joint(pose, joint, wanted, 1e-4);
    }
    for (int morph = 0; morph < MORPHS; morph++)
        assert_morph(&scene, pose, morph, 1, scene.weight);
}

static PlainFrame model_frame(const Scene *scene, const Row *pose, int joint)
{
    if (joint < 0)
        return plain_child(&PLAIN_ROOT, (PlainTransform){{{0}}, PLAIN_ROOT.rotation, {{2, 2, 2}}});
    PlainFrame parent = model_frame(scene, pose, scene->skeleton->parents[joint]);
    return plain_child(&parent, joint_of(pose, joint));
}

TEST(model_matrices_are_exact_under_uneven_scale)
{
    Scene scene = new_scene(arena);
    const Row *model = run_in_every_set(&scene, run_to_model, JOINTS * MATRIX_ROWS);
    for (int lane = 0; lane < LANES; lane++) {
        for (int joint = 0; joint < JOINTS; joint++) {
            PlainFrame wanted =
                model_frame(&scene, "abbabaab"[lane] == 'a' ? scene.a : scene.b, joint);
            for (int row = 0; row < MATRIX_ROWS; row++) {
                Plain column = row < 9 ? wanted.axes[row / 3] : wanted.origin;
                assert_near(model[joint * MATRIX_ROWS + row].lane[lane], column.v[row % 3], 1e-5);
            }
        }
    }
}

TEST(groups_that_are_not_wanted_are_left_alone)
{
    Scene scene = new_scene(arena);
    scene.terms[scene.term_count++] = (BlendTerm){.pose = scene.b, .weight = 1};
    Run *const runs[] = {run_blend, run_override, run_add, run_offset};
    size_t group = GROUP_ROWS * sizeof(Row), after = pose_size(scene.skeleton) - 2 * group;
    for (int i = 0; i < COUNT_OF(runs); i++) {
        scene.groups = NULL;
        const Row *whole = posed(&scene, runs[i]);
        scene.groups = (const bool[]){false, true, false, false};
        const Row *part = posed(&scene, runs[i]);
        const Row *before = i ? scene.a : arena_zeroed(arena, pose_size(scene.skeleton));
        assert_memory_equal(part, before, group);
        assert_memory_equal(part + GROUP_ROWS, whole + GROUP_ROWS, group);
        assert_memory_equal(part + 2 * GROUP_ROWS, before + 2 * GROUP_ROWS, after);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(sampling_is_a_slerp_between_frames),
        CASE(a_blend_of_clips_and_poses_is_a_normalised_weighted_sum),
        CASE(turns_of_178_and_minus_178_degrees_blend_to_180),
        CASE(an_override_moves_each_joint_by_its_masked_weight),
        CASE(an_additive_pose_is_slerped_from_the_identity),
        CASE(an_offset_scales_its_rodrigues_parameters),
        CASE(model_matrices_are_exact_under_uneven_scale),
        CASE(groups_that_are_not_wanted_are_left_alone),
    };
    return cmocka_run_group_tests_name("pose/kernels", tests, NULL, NULL);
}
