/* Nothing sets the processor to flush denormals, which some take very long over. A result that is
 * one raises the underflow flag. */
#include <fenv.h>

#include "../check.h"
#include "load/script_load.h"
#include "os/disk.h"
#include "step/lifecycle.h"
#include "step/tick.h"
#include "step/watch.h"
#include "world/poses.h"

static void run_watched(World *world, int ticks, Arena *scratch)
{
    for (int tick = 0; tick < ticks; tick++) {
        world_tick(world);
        ArenaMark mark = arena_mark(scratch);
        for (int i = 0; i < world->actors.count; i++) {
            Actor *actor = world->actors.items[i];
            actor_watch(actor, 0);
            actor_transforms(actor, actor_local_pose(actor, NULL, scratch), NULL, SPACE_WORLD,
                             actor->placement, scratch);
        }
        arena_rewind(scratch, mark);
    }
}

TEST(a_world_at_rest_makes_no_denormals)
{
    Error err;
    Simd simd = SIMD_SCALAR;
    ScriptOptions options = {.asset_folders = (const char *[]){"examples"},
                             .asset_folder_count = 1,
                             .limits = limits_default(),
                             .files = &disk_source};
    options.limits.of[LIMIT_CALLBACK_TIME] = options.limits.of[LIMIT_TICK_TIME] = 60000;
    Script *script = script_load("tests/unit/step/at_rest.lua", &options, NULL, NULL, &err);
    if (!script || !simd_choose(NULL, &simd, &err))
        fail_msg("%s", err.message);
    World *world =
        world_new(script_definition(script), script_hooks(script), workers_serial(arena), simd);
    assert_int_equal(world->actors.count, 2);
    run_watched(world, 20 * 60, arena);
    feclearexcept(FE_UNDERFLOW);
    run_watched(world, 20 * 60, arena);
    assert_false(fetestexcept(FE_UNDERFLOW));
    world_free(world);
    script_free(script);
}

TEST(next_to_nothing_in_a_rest_pose_or_a_clip_becomes_nothing)
{
    JointSpec joint = {"only", -1, -1, .rest = TRANSFORM_IDENTITY};
    joint.rest.rotation.x = 1e-40f;
    const Skeleton *skeleton = skeleton_build(arena, &(SkeletonSpec){&joint, .joint_count = 1});
    assert_near(pose_joint(skeleton->rest, 0).rotation.x, 0, 0);

    Row *pose = pose_copy(arena, skeleton, skeleton->rest);
    pose_set_joint(pose, 0, (Transform){VEC3(1e-20f, 1e-8f, 0), QUAT_IDENTITY, VEC3(1, 1, 1)});
    const Clip *clip = clip_pack(arena, skeleton, skeleton->rest, (const float[]){0}, pose, 1);
    Vec3 position = pose_joint(clip_unpack(arena, clip, skeleton), 0).position;
    assert_near(position.x, 0, 0);
    assert_near(position.y, 1e-8f, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_world_at_rest_makes_no_denormals),
        CASE(next_to_nothing_in_a_rest_pose_or_a_clip_becomes_nothing),
    };
    return cmocka_run_group_tests_name("step/denormals", tests, NULL, NULL);
}
