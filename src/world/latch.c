/* Most actors need nothing of another, and latch in parallel. The rest go in spawn order, and one
 * that needs another's joint latches that actor first. Where that comes round in a circle, as for a
 * second hand on a sword that the first holds, the pose is taken as far as it has got. */
#include "world/latch.h"

#include "base/memory.h"
#include "world/actor_table.h"
#include "world/attach.h"
#include "world/gaits.h"
#include "world/levels.h"
#include "world/movers.h"
#include "world/physics_step.h"
#include "world/poses.h"
#include "world/prefetch.h"

/* A latch may be as quick as copying a few numbers. */
enum { ACTORS_PER_TASK = 64 };

typedef struct {
    float seconds;
    int depth; /* of actors that wait for one another */
    Arena *scratch;
} LatchPass;

typedef struct {
    Actor *actor;
    LatchPass *pass;
} Latcher;

static void latch_actor(LatchPass *pass, Actor *actor);
static void place_attached(LatchPass *pass, Actor *actor);

static bool is_latched(const Actor *actor)
{
    return !actor->latch_progress.due && !actor->latch_progress.busy &&
           !actor->latch_progress.needs_placement;
}

static bool is_moved_by_physics(const Actor *actor, int joint)
{
    const Physics *physics = &actor->character->physics[PHYSICS_AUTHORITATIVE];
    for (; joint >= 0; joint = actor->character->skeleton->parents[joint]) {
        for (int i = 0; i < physics->result_count; i++) {
            if (physics->results[i].joint == joint)
                return true;
        }
    }
    return false;
}

/* In model space. The actor's own placement is up to date afterwards too. */
static Placement fresh_joint(LatchPass *pass, Actor *actor, int joint)
{
    latch_actor(pass, actor);
    place_attached(pass, actor);
    if (pass->seconds > 0 && actor->started && is_latched(actor) &&
        !actor->latch_progress.stepped && is_moved_by_physics(actor, joint))
        actor_step_physics_early(actor);
    PoseInputs inputs = actor_pose_inputs(actor, PHYSICS_COSMETIC);
    int stages = actor->latch_progress.busy ? actor->latch_progress.stage : -1;
    return pose_find_placement(&inputs, stages, joint, pass->scratch);
}

static void place_attached(LatchPass *pass, Actor *actor)
{
    if (!actor->latch_progress.needs_placement)
        return;
    Attachment *attachment = &actor->rig->attachment;
    Actor *parent = actor_parent(actor);
    attachment->local_placement =
        placement_compose(fresh_joint(pass, parent, attachment->joint), attachment->offset);
    actor->placement = placement_compose(parent->placement, attachment->local_placement);
    actor->posed_at = placement_compose(parent->posed_at, attachment->local_placement);
    actor->latch_progress.needs_placement = !is_latched(parent);
}

static PoseContext pose_before(void *owner, const PoseStage *stage)
{
    const Latcher *latcher = owner;
    PoseInputs inputs = actor_pose_inputs(latcher->actor, 0);
    return pose_before_stage(&inputs, stage, latcher->pass->scratch);
}

static Actor *seek_id(const Actor *actor, uint32_t id)
{
    return id && world_interact(actor->world, actor->id, id) ? world_actor_with_id(actor->world, id)
                                                             : NULL;
}

Actor *actor_find_owner(Actor *actor, const JointTarget *target, double id)
{
    switch (target->whose) {
    case JOINT_OF_PARENT:
        return actor_parent(actor);
    case JOINT_OF_NAMED:
        return world_seek_actor(actor->world, actor->id, target->actor);
    case JOINT_OF_ID:
        return seek_id(actor, (uint32_t)CLAMP(id, 0, UINT32_MAX));
    default:
        return actor;
    }
}

static bool find_joint(void *owner, const PoseStage *stage, const JointTarget *target, double id,
                       Placement *found)
{
    const Latcher *latcher = owner;
    Actor *actor = latcher->actor, *other = actor_find_owner(actor, target, id);
    if (!other || !other->started)
        return false;
    Error err;
    int joint = names_require(&other->character->skeleton->joints, "joint", target->name, &err);
    if (joint < 0) {
        error_prepend(&err, "ik '%s' of actor '%s': actor '%s' has ", stage->name, actor->name,
                      other->name);
        world_report_error(actor->world, actor, err.message);
        return false;
    }
    Placement in_model = fresh_joint(latcher->pass, other, joint);
    *found = placement_compose(other->posed_at, in_model);
    return true;
}

static bool find_ground(void *owner, int function, Vec3 point, Ground *found)
{
    Actor *actor = ((const Latcher *)owner)->actor;
    double numbers[GROUND_NUMBERS] = {point.x, point.y, point.z};
    if (!world_call(actor->world, &(ScriptCall){CALL_GROUND, function, actor, .numbers = numbers}))
        return false;
    *found = (Ground){(float)numbers[0], inputs_vector(numbers + 1)};
    return isfinite(found->height);
}

/* The actors that levels ride on. Returns whether any is attached. */
static bool place_carriers(LatchPass *pass, World *world)
{
    const Levels *levels = &world->definition->levels;
    bool is_attached = false;
    for (int i = 0; levels_ride(levels) && i < levels->names.count; i++) {
        Actor *carrier =
            levels->items[i].actor ? world_actor_named(world, levels->items[i].actor) : NULL;
        if (carrier) {
            is_attached |= carrier->latch_progress.needs_placement;
            place_attached(pass, carrier);
        }
    }
    return is_attached;
}

static LevelSet find_levels(void *owner)
{
    const Latcher *latcher = owner;
    /* In a jump or a vault, feet would reach for the ground that they have just left. */
    if (actor_is_aloft(latcher->actor))
        return (LevelSet){0};
    World *world = latcher->actor->world;
    place_carriers(latcher->pass, world);
    return world_levels(world, latcher->actor, latcher->pass->scratch);
}

static Locomotion find_locomotion(void *owner)
{
    return actor_locomotion(((const Latcher *)owner)->actor);
}

/* In this tick. A fade of either kind starts from the pose as it was. */
static bool has_cut(const Actor *actor)
{
    GraphState *state = actor->run.state;
    for (int i = 0; i < MIN(state->trace_count, MAX_TRACE_ENTRIES); i++) {
        const TraceEntry *entry = &state->trace[i];
        if (entry->tick != actor->world->tick || entry->layer < 0)
            continue;
        const LayerState *layer = layer_state(state, &actor->run.graph->layers[entry->layer]);
        if (layer->source_count == 1 && !layer->inertia.offset)
            return true;
    }
    return false;
}

/* A stopped actor keeps what it has latched, unless that was solved for another pose. */
static void latch_stages(LatchPass *pass, Actor *actor)
{
    if (actor->time.is_stopped && pass->seconds > 0 && !has_cut(actor))
        return;
    float seconds = actor->time.is_stopped ? 0 : pass->seconds;
    const Character *character = actor->character;
    const StageList *rigging = &character->rigging;
    ArenaMark mark = arena_mark(pass->scratch);
    double *inputs = ARENA_TAKE(pass->scratch, double, rigging->input_count);
    for (int i = 0; i < rigging->input_count; i++)
        inputs[i] = value_get(&character->stage_inputs[i], actor->run.state->cells);
    LatchContext latching = {.placement = actor->posed_at,
                             .seconds = seconds * (float)actor->run.state->time_scale,
                             .teleported = actor->rig->teleported,
                             .owner = &(Latcher){actor, pass},
                             .pose_before = pose_before,
                             .find_locomotion = find_locomotion,
                             .find_joint = find_joint,
                             .find_ground = find_ground,
                             .find_levels = find_levels};
    for (int i = 0; i < rigging->stage_count; i++) {
        actor->latch_progress.stage = i;
        latching.inputs = inputs + rigging->stages[i].first_input;
        stage_latch(&rigging->stages[i], actor->rig->latched, &latching);
    }
    actor->latch_progress.stage = 0;
    actor->rig->teleported &= seconds == 0;
    arena_rewind(pass->scratch, mark);
}

/* To bound the recursion, an actor at the end of a long chain uses the other's last latch. */
static void latch_actor(LatchPass *pass, Actor *actor)
{
    if (!actor->latch_progress.due || pass->depth >= MAX_DEPENDENCY_DEPTH)
        return;
    actor->latch_progress.due = false;
    actor->latch_progress.busy = true;
    pass->depth++;
    place_attached(pass, actor);
    latch_stages(pass, actor);
    pass->depth--;
    actor->latch_progress.busy = false;
}

typedef struct {
    Actor **actors;
    int count;
    float seconds;
} IndependentActors;

static void latch_independent(void *argument, int task, Arena *scratch)
{
    const IndependentActors *independent = argument;
    LatchPass pass = {independent->seconds, .scratch = scratch};
    for (int i = task * ACTORS_PER_TASK; i < MIN((task + 1) * ACTORS_PER_TASK, independent->count);
         i++)
        latch_stages(&pass, independent->actors[i]);
}

void world_latch(World *world, float seconds)
{
    LatchPass pass = {seconds, .scratch = world_scratch(world)};
    ArenaMark mark = arena_mark(pass.scratch);
    IndependentActors independent = {ARENA_TAKE(pass.scratch, Actor *, world->actors.count), 0,
                                     seconds};
    Actor **linked = ARENA_TAKE(pass.scratch, Actor *, world->actors.count);
    int linked_count = 0;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_RIG);
        const StageList *rigging = &actor->character->rigging;
        bool attached = actor->rig->attachment.parent != 0;
        if (actor->started && (attached || rigging->reads_world)) {
            actor->latch_progress = (LatchProgress){.due = true, .needs_placement = attached};
            linked[linked_count++] = actor;
        } else if (actor->started && rigging->stage_count) {
            independent.actors[independent.count++] = actor;
        }
    }
    if (independent.count)
        world->workers.parallel_for(world->workers.context,
                                    (independent.count + ACTORS_PER_TASK - 1) / ACTORS_PER_TASK,
                                    latch_independent, &independent);
    LevelSet before = world_placed_levels(world, pass.scratch);
    if (seconds > 0 && place_carriers(&pass, world))
        world_movers_follow(world, before);
    for (int i = 0; i < linked_count; i++)
        latch_actor(&pass, linked[i]);
    for (int i = 0; i < linked_count; i++) {
        place_attached(&pass, linked[i]);
        if (linked[i]->rig->attachment.parent)
            world_interact(world, linked[i]->id, linked[i]->rig->attachment.parent);
    }
    arena_rewind(pass.scratch, mark);
}

void actor_latch(Actor *actor)
{
    if (!actor->character->rigging.stage_count)
        return;
    actor->latch_progress.busy = true;
    latch_stages(&(LatchPass){.scratch = world_scratch(actor->world)}, actor);
    actor->latch_progress.busy = false;
}
