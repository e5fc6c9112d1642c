#include "world/actor.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "world/actor_block.h"
#include "world/attach.h"
#include "world/movers.h"
#include "world/time_scale.h"
#include "world/timers.h"

static const double DEFAULT_FADE = 0.2;

bool name_check(const char *what, const char *name, Error *err)
{
    size_t length = strlen(name);
    if (length == 0 || length > MAX_NAME_LENGTH || !utf8_is_valid(name, length))
        return FAIL(err, "%s must be 1 to %d bytes of UTF-8", what, MAX_NAME_LENGTH);
    return true;
}

bool actor_check_placing(const ActorChange *change, Error *err)
{
    return placement_check(change->position, change->rotation, err) &&
           (!change->move || placement_check(change->move, NULL, err) ||
            FAIL(err, "move must be finite, and at most 1e9 m long"));
}

bool actor_check_change(const Character *character, const ActorChange *change, Error *err)
{
    for (int i = 0; i < change->param_count; i++) {
        if (!graph_check_param(&character->graph, change->params[i].param, &change->params[i].value,
                               err))
            return false;
    }
    return time_scale_check(change->time_scale, err) &&
           mover_check_launch(character, change->launch, err) && actor_check_placing(change, err);
}

static void place(Actor *actor, const ActorChange *change)
{
    Placement placement = actor->placement;
    if (change->position) {
        placement.position = inputs_vector(change->position);
        memset(actor->run.state->unapplied, 0, sizeof actor->run.state->unapplied);
    }
    bool slides = change->move && actor_uses_mover(actor);
    if (change->move && !slides)
        actor_displace(actor, &placement.position, change->move);
    if (change->rotation)
        placement.rotation = inputs_rotation(change->rotation);
    actor_place(actor, placement, change->teleport);
    if (!actor->character->mover)
        return;
    if (change->position)
        actor_mover_placed(actor, change->teleport);
    if (slides)
        actor_mover_move(actor, change->move);
    if (change->launch)
        actor_launch(actor, change->launch);
}

static bool check_destination(const Actor *actor, const ActorChange *change, Error *err)
{
    double to[3];
    for (int axis = 0; axis < 3; axis++)
        to[axis] = change->move[axis] + (change->position ? change->position[axis]
                                                          : actor->placement.position.raw[axis]);
    return placement_check(to, NULL, err) ||
           FAIL(err, "that move would end more than 1e9 m from the origin");
}

bool actor_can_change(const Actor *actor, const ActorChange *change, Error *err)
{
    return actor_check_change(actor->character, change, err) &&
           (!(change->position || change->rotation || change->move) ||
            actor_check_free(actor, err)) &&
           (!change->move || check_destination(actor, change, err));
}

bool actor_change(Actor *actor, const ActorChange *change, Error *err)
{
    const ScriptHooks *script = &actor->world->script;
    if (!actor_can_change(actor, change, err) ||
        (change->vars.size && actor->started &&
         !script->admit_vars(script->context, actor, change->vars, err)))
        return false;
    for (int i = 0; i < change->param_count; i++)
        actor_write_param(actor, change->params[i].param, &change->params[i].value);
    if (change->vars.size)
        script->merge_vars(script->context, actor, change->vars);
    if (change->time_scale)
        actor_set_time_scale(actor, *change->time_scale);
    place(actor, change);
    return true;
}

bool seconds_check(const char *what, const double *seconds, Error *err)
{
    if (seconds && !(*seconds >= 0 && *seconds <= 1e9))
        return FAIL(err, "%s must be a number of seconds from 0 to 1e9", what);
    return true;
}

bool actor_go(Actor *actor, const GoRequest *request, Error *err)
{
    static const char *const curves[] = {"linear", "inertial"};
    int layer, state;
    if (!graph_find_state(actor->run.graph, request->layer, request->state, &layer, &state, err) ||
        !seconds_check("fade", request->fade, err) || !seconds_check("time", request->time, err))
        return false;
    bool inertial = request->curve && strcmp(request->curve, curves[1]) == 0;
    if (request->curve && !inertial && strcmp(request->curve, curves[0]) != 0)
        return names_report(curves, COUNT_OF(curves), "curve", request->curve, err);

    layer_state(actor->run.state, &actor->run.graph->layers[layer])->request =
        (TransitionSpec){.target = state,
                         .restart = request->restart,
                         .seek = request->time != NULL,
                         .offset = request->time ? *request->time : 0,
                         .fade = {.seconds = request->fade ? *request->fade : DEFAULT_FADE,
                                  .curve = inertial ? CURVE_INERTIAL : CURVE_LINEAR}};
    actor_wake(actor);
    return true;
}

static int find_layer(const Actor *actor, const char *name, Error *err)
{
    const Names *layers = &actor->run.graph->layer_names;
    if (!name && !layers->count)
        error_format(err, "actor '%s' has no layers", actor->name);
    return name ? names_require(layers, "layer", name, err) : layers->count ? 0 : -1;
}

/* Leaders tick first, by recursion, so a chain of them has a bounded length. */
static bool check_leader(const Actor *leader, const Actor *follower, int *budget, Error *err)
{
    if (leader == follower)
        return FAIL(err, "actor '%s' would end up following itself", follower->name);
    if (--*budget < 0)
        return FAIL(err, "too many actors follow one another in a line; let them follow the first");
    for (int i = 0; i < leader->run.graph->layer_names.count; i++) {
        uint32_t id = layer_state(leader->run.state, &leader->run.graph->layers[i])->leader;
        const Actor *next = id ? world_actor_with_id(leader->world, id) : NULL;
        if (next && !check_leader(next, follower, budget, err))
            return false;
    }
    return true;
}

bool actor_follow(Actor *actor, const FollowRequest *request, Error *err)
{
    assert(!request->leader || request->leader->world == actor->world);
    if (!actor_interact_with_world(actor, err) ||
        (request->leader && !actor_interact_with_world(request->leader, err)))
        return false;
    int layer = find_layer(actor, request->layer, err), leader_layer = 0,
        budget = MAX_DEPENDENCY_DEPTH;
    if (layer < 0 || !seconds_check("fade", request->fade, err))
        return false;
    if (request->leader) {
        leader_layer = find_layer(request->leader, request->leader_layer, err);
        if (leader_layer < 0 || !check_leader(request->leader, actor, &budget, err))
            return false;
    }
    double ticks = (request->fade ? *request->fade : DEFAULT_FADE) * actor->run.graph->tick_rate;
    LayerState *live = layer_state(actor->run.state, &actor->run.graph->layers[layer]);
    live->leader = request->leader ? request->leader->id : 0;
    live->leader_layer = leader_layer;
    live->catch_up = ticks > 1 ? 0.5 / ticks : 1;
    return true;
}

/* Stops events that raise more events before they take all memory. Those of a tick that is over
 * have gone out, and no longer count. */
static bool check_event(World *world, const char *name, Bytes data, Error *err)
{
    const Limits *limits = &world->definition->limits;
    EventLoad load = world_event_load(world, world->ticking);
    load = (EventLoad){load.count + 1, load.bytes + (int64_t)data.size};
    world_check_event_load(world, load);
    return limit_allows(limits, LIMIT_EVENTS, load.count, err) &&
           limit_allows(limits, LIMIT_VARS, (int64_t)data.size, err) &&
           limit_allows(limits, LIMIT_EVENT_DATA, load.bytes, err) &&
           name_check("an event's name", name, err);
}

bool actor_emit(Actor *actor, const char *name, Bytes data, Error *err)
{
    if (!check_event(actor->world, name, data, err))
        return false;
    world_raise(actor->world, actor, EVENT_PLAIN, name, data);
    return true;
}

bool actor_after(Actor *actor, double seconds, const char *name, Bytes data, Error *err)
{
    World *world = actor->world;
    if (!seconds_check("a delay", &seconds, err) || !check_event(world, name, data, err))
        return false;
    double ticks = MAX(seconds - TIME_TOLERANCE, 0) * world->definition->tick_rate;
    actor_add_timer(actor, world->tick + (int64_t)ceil(ticks), name, data);
    actor->timers->early = ceil(ticks) - ticks;
    return true;
}
