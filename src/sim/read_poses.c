/* Evaluates poses into the host's arrays. */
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

static void write_pose(const Actor *actor, Space space, PoseOutput *out, Arena *scratch)
{
    const Skeleton *skeleton = actor->character->skeleton;
    ArenaMark mark = arena_mark(scratch);
    const Row *pose = actor_local_pose(actor, NULL, scratch);
    if (out->joints) {
        memcpy(out->joints, actor_transforms(actor, pose, NULL, space, actor->placement, scratch),
               sizeof(Transform) * (size_t)skeleton->joint_count);
        out->joints += skeleton->joint_count;
    }
    for (int i = 0; out->scalars && i < scalar_count(skeleton); i++)
        *out->scalars++ = pose_scalar(skeleton, pose, i);
    arena_rewind(scratch, mark);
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
    for (int i = 0; actors && i < count; i++) {
        actor_watch(actors[i], 0);
        write_pose(actors[i], spaces[space], &out, &sim->scratch);
    }
    return actors != NULL;
}

AnimdSimStatus animd_sim_poses(AnimdSim *sim, const char *const *actors, int32_t actor_count,
                               int32_t space, AnimdSimTransform *joints, int32_t joint_capacity,
                               float *scalars, int32_t scalar_capacity)
{
    PoseOutput out = {joints, scalars, joint_capacity, scalar_capacity};
    SIM_RETURN(sim, write_poses(sim, actors, actor_count, space, out));
}
