#include "../plain.h"
#include "load/shared_clips.h"

typedef struct {
    const char *name;
    float rest, key, end, max_error;
    bool is_additive;
} Design;

static const Design USUAL = {"arm", 1, 2, 1, 0, false};

/* One joint that slides along X to `key`. Nothing of the unquantized clip is left afterwards. */
static const ClipSet *share(Design design)
{
    Arena arena = {0};
    JointSpec joint = {arena_text(&arena, design.name), -1, 0, TRANSFORM_IDENTITY};
    joint.rest.position.x = design.rest;
    const Skeleton *skeleton =
        skeleton_build(&arena, &(SkeletonSpec){.joints = &joint, .joint_count = 1});
    Row *poses = arena_take(&arena, 2 * pose_size(skeleton));
    for (int frame = 0; frame < 2; frame++) {
        memcpy(poses + frame * skeleton->row_count, skeleton->identity, pose_size(skeleton));
        poses[frame * skeleton->row_count + ROW_POSITION].lane[0] = frame ? design.key : 0;
    }
    const Clip *clip =
        clip_pack(&arena, skeleton, design.is_additive ? skeleton->identity : skeleton->rest,
                  (float[]){0, design.end}, poses, 2);
    const ClipSet *set = clip_set_share(&(ClipSet){skeleton, &clip, 1, design.max_error});
    arena_free(&arena);
    return set;
}

TEST(equal_clips_are_kept_once_and_outlive_their_first_holder)
{
    const ClipSet *first = share(USUAL), *second = share(USUAL);
    assert_ptr_equal(first, second);
    clip_set_release(first);
    assert_string_equal(second->skeleton->joints.items[0], "arm");
    assert_ptr_equal(second->clips[0]->neutral, second->skeleton->rest);
    Row *pose = arena_take(arena, pose_size(second->skeleton));
    clip_unpack_frame(second->clips[0], second->skeleton, 1, pose);
    assert_vector(pose_joint(pose, 0).position, ((Plain){{2, 0, 0}}), 1e-6);
    clip_set_release(second);
}

TEST(any_difference_makes_another_copy)
{
    const Design others[] = {{"leg", 1, 2, 1, 0, false},       {"arm", 3, 2, 1, 0, false},
                             {"arm", 1, 2.0001f, 1, 0, false}, {"arm", 1, 2, 2, 0, false},
                             {"arm", 1, 2, 1, 1e-3f, false},   {"arm", 1, 2, 1, 0, true}};
    const ClipSet *usual = share(USUAL);
    for (int i = 0; i < COUNT_OF(others); i++) {
        const ClipSet *other = share(others[i]);
        assert_ptr_not_equal(other, usual);
        assert_ptr_equal(other->clips[0]->neutral,
                         others[i].is_additive ? other->skeleton->identity : other->skeleton->rest);
        clip_set_release(other);
    }
    clip_set_release(usual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(equal_clips_are_kept_once_and_outlive_their_first_holder),
        CASE(any_difference_makes_another_copy),
    };
    return cmocka_run_group_tests_name("script/shared_clips", tests, NULL, NULL);
}
