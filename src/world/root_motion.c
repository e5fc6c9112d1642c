/* Actors that are in a warp move last and all at once. So each aims at where this tick has put its
 * target, whichever was spawned first. */
#include "world/root_motion.h"

#include "graph/travel.h"
#include "graph/warp.h"
#include "world/actor_block.h"
#include "world/gaits.h"
#include "world/latch.h"
#include "world/movers.h"
#include "world/pairs.h"
#include "world/poses.h"
#include "world/prefetch.h"
#include "world/sequences.h"

typedef struct {
    Actor *actor;
    WarpWindow window;
    RootDelta travel;
    unsigned flags; /* for actor_travel */
} WarpingActor;

static RootDelta with_stride(const Actor *actor, RootDelta travel)
{
    if (!actor->character->leg_bone_count)
        return travel;
    double stride = actor_leg_scale(actor);
    return (RootDelta){travel.x * stride, travel.y, travel.z * stride, travel.yaw};
}

RootDelta actor_remaining_travel(const Actor *actor, int layer)
{
    return with_stride(actor, graph_remaining_travel(&actor->run, layer));
}

static void apply_travel(Actor *actor, RootDelta travel, unsigned flags)
{
    GraphState *state = actor->run.state;
    state->travelled = root_delta_then(state->travelled, travel);
    if (actor->character->root_motion != ROOT_MOTION_APPLY || actor_is_walking(actor))
        return;
    Placement *placement = &actor->placement;
    Vec3 step = quat_rotate(actor_travel_rotation(actor),
                            VEC3((float)travel.x, (float)travel.y, (float)travel.z));
    if (actor->run.graph->climbs && graph_climbs(&actor->run))
        flags |= TRAVEL_CLIMBS;
    actor_travel(actor, (const double[]){step.x, step.y, step.z}, flags);
    if (travel.yaw != 0)
        placement->rotation =
            quat_normalize(quat_mul(placement->rotation, quat_from_yaw(travel.yaw)));
}

/* Its clips are as this tick has them, and its stages as the last one did. */
static bool find_joint(Actor *actor, const Actor *other, const char *name, Placement *found)
{
    Error err;
    int joint = names_require(&other->character->skeleton->joints, "joint", name, &err);
    if (joint < 0) {
        error_prepend(&err, "a warp of actor '%s': actor '%s' has ", actor->name, other->name);
        world_report_error(actor->world, actor, err.message);
        return false;
    }
    Arena *scratch = world_scratch(actor->world);
    PoseInputs inputs = actor_pose_inputs(other, PHYSICS_COSMETIC);
    Op *ops = ARENA_TAKE(scratch, Op, other->run.graph->max_ops);
    inputs.recipe = (Recipe){ops, graph_write_recipe(other->run.graph, other->run.state, ops)};
    *found = placement_compose(other->placement, pose_find_placement(&inputs, -1, joint, scratch));
    return true;
}

static bool find_target(Actor *actor, const Warp *warp, Vec3 *target)
{
    double inputs[WARP_INPUTS];
    if (!actor_try_reading(actor, warp->inputs, WARP_INPUTS, inputs))
        return false;
    *target = inputs_vector(inputs + TARGET_POINT);
    if (warp->target.whose == JOINT_OF_SELF)
        return true;
    const Actor *other = actor_find_owner(actor, &warp->target, inputs[TARGET_ACTOR]);
    if (!other || !other->started || other == actor)
        return false;
    Placement on = other->placement;
    if (warp->target.name && !find_joint(actor, other, warp->target.name, &on))
        return false;
    *target = placement_apply(on, *target);
    return true;
}

/* IK is left out, since it may well be reaching for the same target. */
static Vec3 final_joint(const Actor *actor, const WarpWindow *window)
{
    Arena *scratch = world_scratch(actor->world);
    PoseInputs inputs = actor_pose_inputs(actor, 0);
    inputs.recipe = warp_final_recipe(&actor->run, window, scratch);
    return pose_find_placement(&inputs, actor->character->shaping_stage_count, window->warp->joint,
                               scratch)
        .position;
}

static void warp_travel(WarpingActor *each)
{
    Actor *actor = each->actor;
    WarpState *state = graph_warp_state(actor->run.graph, actor->run.state);
    if (actor->rig->teleported)
        *state = (WarpState){0};
    do {
        WarpScene scene = {.placement = {actor->placement.position, actor_travel_rotation(actor)},
                           .is_applied = actor->character->root_motion == ROOT_MOTION_APPLY,
                           .stride = actor_leg_scale(actor)};
        scene.has_target = find_target(actor, each->window.warp, &scene.target);
        if (each->window.warp->joint >= 0)
            scene.joint = final_joint(actor, &each->window);
        if (warp_bend(&actor->run, &each->window, &scene, &each->travel))
            each->flags |= TRAVEL_STEERS | (each->window.leaf->rises ? TRAVEL_CLIMBS : 0);
        else
            *state = (WarpState){0};
    } while (warp_next_window(&each->window));
}

static bool find_window(const Actor *actor, WarpWindow *window)
{
    if (!actor->rig->attachment.parent && warp_first_window(&actor->run, window))
        return true;
    WarpState *state = graph_warp_state(actor->run.graph, actor->run.state);
    if (state->warp &&
        (actor->rig->attachment.parent || actor->rig->teleported || !warp_is_paused(&actor->run)))
        *state = (WarpState){0};
    return false;
}

void world_apply_root_motion(World *world)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    WarpingActor *warping = NULL;
    int count = 0;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH);
        if (!actor->started || !actor->run.graph->travels || actor->time.is_stopped)
            continue;
        RootDelta travel = with_stride(actor, graph_travel(&actor->run));
        WarpWindow window;
        if (!actor->run.graph->warp_offset || !find_window(actor, &window)) {
            apply_travel(actor, travel, 0);
            continue;
        }
        warping = warping ? warping : ARENA_TAKE(scratch, WarpingActor, world->actors.count - i);
        warping[count++] = (WarpingActor){actor, window, travel, 0};
        if (actor->character->mover)
            actor_travel(actor, (const double[3]){0}, TRAVEL_WAITS);
    }
    world_step_movers(world, false);
    for (int i = 0; i < count; i++) {
        ArenaMark each = arena_mark(scratch);
        warp_travel(&warping[i]);
        arena_rewind(scratch, each);
    }
    for (int i = 0; i < count; i++)
        apply_travel(warping[i].actor, warping[i].travel, warping[i].flags);
    if (count)
        world_step_movers(world, true);
    arena_rewind(scratch, mark);
}
