/* Methods that change actors. */
#include "base/json_write.h"
#include "rpc/method.h"
#include "rpc/state_json.h"

static bool spawn(Call *call)
{
    World *world = call->session->world;
    const Character *character = call_character(call);
    ActorChange initial;
    if (!character || !call_actor_change(call, character, &initial))
        return false;
    const Actor *actor =
        world_spawn(world, character, call_text(call, "name", NULL), &initial, false, &call->err);
    if (!actor)
        return false;
    json_text(call->result, "actor", actor->name);
    json_integer(call->result, "id", actor->public_id);
    return true;
}

static bool despawn(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    if (actor)
        world_despawn(call->session->world, actor, false);
    return actor != NULL;
}

static bool set(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    ActorChange change;
    return actor && call_actor_change(call, actor->character, &change) &&
           actor_change(actor, &change, &call->err);
}

static bool send_event(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    Bytes data;
    return actor &&
           json_to_datum(call->scratch, call_arg(call, "data"), "data", &data, &call->err) &&
           actor_emit(actor, call_text(call, "name", NULL), data, &call->err);
}

static bool go(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    GoRequest request = {.state = call_text(call, "state", NULL),
                         .layer = call_text(call, "layer", NULL),
                         .curve = call_text(call, "curve", NULL),
                         .fade = call_numbers(call, "fade"),
                         .time = call_numbers(call, "time"),
                         .restart = call_bool(call, "restart", false)};
    return actor && actor_go(actor, &request, &call->err);
}

static bool follow(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    FollowRequest request = {.layer = call_text(call, "layer", NULL),
                             .leader_layer = call_text(call, "leader_layer", NULL),
                             .fade = call_numbers(call, "fade")};
    if (actor && call_arg(call, "leader")) {
        request.leader = call_actor(call, "leader");
        if (!request.leader)
            return false;
    }
    return actor && actor_follow(actor, &request, &call->err);
}

static const Arg spawn_args[] = {{"character", ARG_TEXT, true},
                                 {"name", ARG_TEXT, false},
                                 {"position", ARG_VECTOR, false},
                                 {"rotation", ARG_QUATERNION, false},
                                 {"params", ARG_OBJECT, false},
                                 {"vars", ARG_OBJECT, false},
                                 {0}};

static const Arg set_args[] = {{"actor", ARG_TEXT, true},
                               {"params", ARG_OBJECT, false},
                               {"vars", ARG_OBJECT, false},
                               {"position", ARG_VECTOR, false},
                               {"rotation", ARG_QUATERNION, false},
                               {"teleport", ARG_BOOL, false},
                               {0}};

static const Arg send_args[] = {
    {"actor", ARG_TEXT, true}, {"name", ARG_TEXT, true}, {"data", ARG_ANY, false}, {0}};

static const Arg go_args[] = {{"actor", ARG_TEXT, true},    {"state", ARG_TEXT, true},
                              {"layer", ARG_TEXT, false},   {"fade", ARG_NUMBER, false},
                              {"time", ARG_NUMBER, false},  {"curve", ARG_TEXT, false},
                              {"restart", ARG_BOOL, false}, {0}};

static const Arg follow_args[] = {{"actor", ARG_TEXT, true},   {"leader", ARG_TEXT, false},
                                  {"layer", ARG_TEXT, false},  {"leader_layer", ARG_TEXT, false},
                                  {"fade", ARG_NUMBER, false}, {0}};

const Method actor_methods[] = {
    {"actor.spawn", CHANGES_WORLD, spawn, spawn_args},
    {"actor.despawn", CHANGES_WORLD, despawn, (const Arg[]){{"actor", ARG_TEXT, true}, {0}}},
    {"actor.set", CHANGES_WORLD, set, set_args},
    {"actor.send", CHANGES_WORLD, send_event, send_args},
    {"actor.go", CHANGES_WORLD, go, go_args},
    {"actor.follow", CHANGES_WORLD, follow, follow_args},
    {0},
};
