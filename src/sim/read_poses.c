/* Evaluates poses into the host's arrays. */
#include "pose/batch_lane.h"
#include "sim/handle.h"
#include "step/watch.h"
#include "world/poses.h"

_Static_assert(sizeof(Transform) == sizeof(AnimdSimTransform), "transforms are copied as bytes");

/* Where the next pose goes. Either pointer may be NULL. */
typedef struct {
    AnimdSimTransform *joints;
    float *scalars;
    int64_t joint_room, scalar_room;
} PoseOutput;

static int scalar_count(const Skeleton *skeleton)
{
    return skeleton->morphs.count + skeleton->curves.count;
}

static Actor **find_actors(AnimdSim *sim, const char *const *names, int count, PoseOutput out)
{
    Actor **actors = ARENA_TAKE(&sim->scratch, Actor *, count);
    int64_t joints = 0, scalars = 0;
    for (int i = 0; i < count; i++) {
        actors[i] = sim_find_actor(sim, names[i]);
        if (!actors[i])
            return NULL;
        joints += actors[i]->character->skeleton->joint_count;
        scalars += scalar_count(actors[i]->character->skeleton);
    }
    if ((!out.joints || joints <= out.joint_room) && (!out.scalars || scalars <= out.scalar_room))
        return actors;
    error_format(sim_error(sim), "these poses need room for %lld joints and %lld scalars",
                 (long long)joints, (long long)scalars);
    return NULL;
}

static void write_joints(const Actor *actor, const Row *pose, PoseBatch batch, int lane,
                         Space space, Transform *out)
{
    const Skeleton *skeleton = actor->character->skeleton;
    if (space != SPACE_LOCAL)
        batch_read_lane(batch, lane, skeleton, NULL, pose, actor->character->scale, out);
    Transform root = {actor->placement.position, actor->placement.rotation, VEC3(1, 1, 1)};
    for (int joint = 0; joint < skeleton->joint_count && space != SPACE_MODEL; joint++)
        out[joint] =
            space == SPACE_LOCAL ? pose_joint(pose, joint) : transform_mul(root, out[joint]);
}

/* Of as many of the first actors as share a character and fit in a batch. Returns that number. */
static int write_batch(Actor *const *actors, int most, Space space, PoseOutput *out, Arena *scratch)
{
    const Character *character = actors[0]->character;
    const Skeleton *skeleton = character->skeleton;
    ArenaMark mark = arena_mark(scratch);
    const Row *poses[LANES];
    int count = 0;
    for (; count < MIN(most, LANES) && actors[count]->character == character; count++) {
        actor_watch(actors[count], 0);
        poses[count] = actor_local_pose(actors[count], NULL, scratch);
    }
    for (int lane = count; lane < LANES; lane++)
        poses[lane] = poses[0];
    PoseBatch batch = batch_new(scratch, skeleton);
    if (out->joints && space != SPACE_LOCAL)
        actors[0]->run.evaluator->kernels->to_model(skeleton, NULL, poses, character->scale, batch);
    Transform *joints = ARENA_TAKE(scratch, Transform, skeleton->joint_count);
    for (int lane = 0; lane < count; lane++) {
        if (out->joints) {
            write_joints(actors[lane], poses[lane], batch, lane, space, joints);
            memcpy(out->joints, joints, sizeof(Transform) * (size_t)skeleton->joint_count);
            out->joints += skeleton->joint_count;
        }
        for (int i = 0; out->scalars && i < scalar_count(skeleton); i++)
            *out->scalars++ = pose_scalar(skeleton, poses[lane], i);
    }
    arena_rewind(scratch, mark);
    return count;
}

/* Not inline, since in WebAssembly each call from a function that has a setjmp is slow. */
__attribute__((noinline)) static bool write_poses(AnimdSim *sim, const char *const *names,
                                                  int count, int space, PoseOutput out)
{
    static const Space spaces[] = {[ANIMD_SIM_LOCAL] = SPACE_LOCAL,
                                   [ANIMD_SIM_MODEL] = SPACE_MODEL,
                                   [ANIMD_SIM_WORLD] = SPACE_WORLD};
    if (count < 0)
        return FAIL(sim_error(sim), "argument 'actor_count' cannot be negative");
    if (space < 0 || space >= COUNT_OF(spaces))
        return FAIL(sim_error(sim), "argument 'space' must be ANIMD_SIM_LOCAL, _MODEL or _WORLD");
    Actor **actors =
        !count || sim_require(sim, names, "actors") ? find_actors(sim, names, count, out) : NULL;
    for (int i = 0; actors && i < count;)
        i += write_batch(actors + i, count - i, spaces[space], &out, &sim->scratch);
    return actors != NULL;
}

AnimdSimStatus animd_sim_poses(AnimdSim *sim, const char *const *actors, int32_t actor_count,
                               int32_t space, AnimdSimTransform *joints, int32_t joint_capacity,
                               float *scalars, int32_t scalar_capacity)
{
    PoseOutput out = {joints, scalars, joint_capacity, scalar_capacity};
    SIM_RETURN(sim, write_poses(sim, actors, actor_count, space, out));
}
