/* Methods that change actors. */
#include "base/json_write.h"
#include "rpc/method.h"
#include "rpc/state_json.h"
#include "step/spawn.h"

HANDLER(actor_spawn)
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

HANDLER(actor_despawn)
{
    Actor *actor = call_actor(call, "actor");
    if (actor)
        world_despawn(call->session->world, actor, false);
    return actor != NULL;
}

HANDLER(actor_set)
{
    Actor *actor = call_actor(call, "actor");
    ActorChange change;
    return actor && call_actor_change(call, actor->character, &change) &&
           actor_change(actor, &change, &call->err);
}

HANDLER(actor_send)
{
    Actor *actor = call_actor(call, "actor");
    Bytes data;
    return actor &&
           json_to_datum(call->scratch, call_arg(call, "data"), "data", &data, &call->err) &&
           actor_emit(actor, call_text(call, "name", NULL), data, &call->err);
}

HANDLER(actor_go)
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

HANDLER(actor_follow)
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
