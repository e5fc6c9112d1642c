#include "../plain.h"
#include "pose/kernels.h"
#include "pose/quantize.h"

enum { JOINTS = 21, FRAMES = 101 };

typedef struct {
    const Skeleton *skeleton;
    const Row *poses;
    const Clip *clip;
} Scene;

static const Skeleton *new_star(Arena *arena)
{
    JointSpec joints[JOINTS];
    for (int i = 0; i < JOINTS; i++) {
        joints[i] = (JointSpec){arena_format(arena, "%d", i), i ? 0 : -1, i, TRANSFORM_IDENTITY};
        joints[i].rest.position.y = 0.1f * (float)i;
    }
    return skeleton_build(arena, &(SkeletonSpec){.joints = joints, .joint_count = JOINTS});
}

/* A random half of the joints turn, and a random half slide along X by up to `reach`. */
static Scene new_scene(Arena *arena, uint64_t seed, float reach)
{
    const Skeleton *skeleton = new_star(arena);
    size_t size = pose_size(skeleton) * FRAMES;
    Row *poses = arena_zeroed(arena, size);
    float times[FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        times[frame] = (float)frame;
        memcpy(poses + frame * skeleton->row_count, skeleton->rest, pose_size(skeleton));
    }
    for (int joint = 1; joint < JOINTS; joint++) {
        bool turns = random_between(&seed, 0, 1) < 0.5, slides = random_between(&seed, 0, 1) < 0.5;
        for (int frame = 0; frame < FRAMES; frame++) {
            Transform key = pose_joint(skeleton->rest, joint);
            key.rotation = turn_about(joint % 3, turns ? 9.0 * frame : joint);
            key.position.x = slides ? (float)random_between(&seed, -reach, reach) : 0.25f;
            pose_set_joint(poses + frame * skeleton->row_count, joint, key);
        }
    }
    return (Scene){
        skeleton, poses,
        clip_pack(arena, skeleton, skeleton->rest, times, arena_copy(arena, poses, size), FRAMES)};
}

static void assert_plays_its_poses(Arena *arena, Scene scene, const Clip *clip, double tolerance)
{
    Row *pose = arena_take(arena, pose_size(scene.skeleton));
    for (int frame = 0; frame < FRAMES; frame++) {
        BlendTerm term = {.clip = clip, .time = (float)frame, .weight = 1};
        pose_kernels_scalar.blend(scene.skeleton, NULL, &term, 1, pose);
        for (int joint = 0; joint < JOINTS; joint++) {
            Transform got = pose_joint(pose, joint);
            Transform wanted = pose_joint(scene.poses + frame * scene.skeleton->row_count, joint);
            assert_near(got.position.x, wanted.position.x,
                        wanted.position.x == 0.25f ? 0 : tolerance);
            assert_near(got.position.y, wanted.position.y, 0);
            /* Four components, each within 2^-16, turn by at most 2^-14 radians. */
            assert_rotation(got.rotation, plain_quat(wanted.rotation), 0.0036);
        }
    }
}

TEST(halved_keys_are_within_half_a_step_and_what_is_constant_stays_exact)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        Scene scene = new_scene(arena, seed, 1);
        const Clip *compact = clip_quantize(arena, scene.skeleton, scene.clip, 0);
        assert_true(compact->size < scene.clip->size * 6 / 10);
        assert_plays_its_poses(arena, scene, compact, 1.01 / 65536);
    }
}

TEST(a_clip_that_travels_too_far_for_16_bits_keeps_whole_keys)
{
    Scene scene = new_scene(arena, 1, 100);
    assert_plays_its_poses(arena, scene, clip_quantize(arena, scene.skeleton, scene.clip, 0), 2e-5);
}

TEST(a_tight_bound_keeps_whole_keys)
{
    Scene scene = new_scene(arena, 1, 1);
    assert_plays_its_poses(arena, scene, clip_quantize(arena, scene.skeleton, scene.clip, 1e-6f),
                           2e-7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(halved_keys_are_within_half_a_step_and_what_is_constant_stays_exact),
        CASE(a_clip_that_travels_too_far_for_16_bits_keeps_whole_keys),
        CASE(a_tight_bound_keeps_whole_keys),
    };
    return cmocka_run_group_tests_name("pose/compact", tests, NULL, NULL);
}
