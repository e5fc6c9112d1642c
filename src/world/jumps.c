#include "world/jumps.h"

#include <string.h>

#include "character/pose_jumps.h"
#include "world/attach.h"

/* Scratch for one tick, and so not part of the actor's state. */
struct LastPose {
    Jump jump;
    bool is_known, is_skipped;
    Placement local_placement;
    int op_count;
    float latched[]; /* its stages' state, and then room for any recipe */
};

static Op *ops_of(const Actor *actor)
{
    return (Op *)((char *)actor->last_pose->latched + actor->character->rigging.latched_size);
}

void actor_keep_last_pose(Actor *actor)
{
    size_t latched_size = actor->character->rigging.latched_size;
    if (!actor->last_pose)
        actor->last_pose = memory_new(
            sizeof(LastPose) + sizeof(Op) * (size_t)actor->run.graph->max_ops + latched_size);
    *actor->last_pose = (LastPose){.local_placement = actor->rig->attachment.local_placement,
                                   .op_count = actor->op_count};
    memcpy(ops_of(actor), actor->ops, sizeof(Op) * (size_t)actor->op_count);
    memcpy(actor->last_pose->latched, actor->rig->latched, latched_size);
}

static PoseInputs last_pose_inputs(const Actor *actor)
{
    PoseInputs inputs = actor_pose_inputs(actor, 0);
    inputs.recipe = (Recipe){ops_of(actor), actor->last_pose->op_count};
    inputs.latched = actor->last_pose->latched;
    return inputs;
}

static Recipe earlier_recipe(const Actor *actor, Arena *scratch)
{
    Op *ops = ARENA_TAKE(scratch, Op, actor->run.graph->max_ops);
    return (Recipe){ops, graph_write_earlier_recipe(actor->run.graph, actor->run.state, ops)};
}

PoseInputs actor_pose_before_motion(const Actor *actor, Arena *scratch)
{
    PoseInputs inputs = actor_pose_inputs(actor, 0);
    inputs.recipe = recipe_look_back(&actor->character->library, inputs.recipe,
                                     earlier_recipe(actor, scratch), scratch);
    return inputs;
}

static bool has_pose_jumped(const Actor *actor, Arena *scratch)
{
    PoseInputs last = last_pose_inputs(actor);
    return pose_has_jumped(&last, (Recipe){actor->ops, actor->op_count}, actor->rig->latched,
                           earlier_recipe(actor, scratch), graph_seconds(&actor->run), scratch);
}

static void follow_parent(const Actor *actor, Actor *parent, Jump *jump, Arena *scratch)
{
    Jump above = actor_find_jump(parent, scratch);
    if (!above.in_pose && !above.in_place)
        return;
    const Attachment *attachment = &actor->rig->attachment;
    Placement was = actor->last_pose->local_placement, local_placement = was;
    if (above.in_pose) {
        PoseInputs last = last_pose_inputs(parent),
                   before = actor_pose_before_motion(parent, scratch);
        Placement on_joint =
            placement_within(pose_find_placement(&last, -1, attachment->joint, scratch), was);
        local_placement = placement_compose(
            pose_find_placement(&before, -1, attachment->joint, scratch), on_joint);
    }
    jump->in_place = true;
    jump->shift = placement_within(
        was, above.in_place ? placement_compose(above.shift, local_placement) : local_placement);
}

Jump actor_find_jump(Actor *actor, Arena *scratch)
{
    LastPose *last = actor->last_pose;
    if (!actor->started || !actor_tracks_jumps(actor))
        return (Jump){0};
    if (last->is_known)
        return last->jump;
    ArenaMark mark = arena_mark(scratch);
    last->is_known = true;
    last->jump.in_pose = !actor->time.is_stopped && has_pose_jumped(actor, scratch);
    Actor *parent = actor_parent(actor);
    if (parent)
        follow_parent(actor, parent, &last->jump, scratch);
    arena_rewind(scratch, mark);
    return last->jump;
}

static void skip_pose_jump(const Actor *actor, PhysicsSet set, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    PoseJump jump = {.cells = actor->run.state->cells,
                     .gravity = actor->world->weather.gravity,
                     .position = actor->placement.position,
                     .tick_rate = actor->run.graph->tick_rate / actor->run.state->time_scale,
                     .physics_rate = actor->world->definition->physics_rate};
    pose_skip_jump(&actor->character->physics[set], actor->physics[set], last_pose_inputs(actor),
                   actor_pose_before_motion(actor, scratch), jump, scratch);
    arena_rewind(scratch, mark);
}

void actor_skip_jump(Actor *actor)
{
    Arena *scratch = world_scratch(actor->world);
    Jump jump = actor_find_jump(actor, scratch);
    if ((!jump.in_pose && !jump.in_place) || actor->last_pose->is_skipped)
        return;
    actor->last_pose->is_skipped = true;
    for (int set = 0; set < actor->sets_running; set++) {
        const Physics *physics = &actor->character->physics[set];
        if (physics->state_rows && jump.in_place)
            physics_set_shift(physics, actor->physics[set], jump.shift);
        if (physics->state_rows && jump.in_pose)
            skip_pose_jump(actor, (PhysicsSet)set, scratch);
    }
}
