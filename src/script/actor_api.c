/* An actor's methods in Lua. */
#include "script/callback.h"
#include "script/errors.h"
#include "script/fields.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/library.h"
#include "script/options.h"
#include "script/values.h"
#include "script/vector.h"
#include "world/attach.h"
#include "world/bodies.h"
#include "world/pairs.h"
#include "world/poses.h"
#include "world/root_motion.h"
#include "world/sequences.h"
#include "world/time_scale.h"
#include "world/timers.h"

static Actor *self(lua_State *lua)
{
    return handle_check_actor(lua, 1, false);
}

static int finish(lua_State *lua, bool succeeded, const Error *err)
{
    if (!succeeded)
        callback_fail(lua, err->message);
    return 0;
}

static int emit(lua_State *lua)
{
    lua_settop(lua, 3);
    Actor *actor = self(lua);
    script_require_writable(lua, "emit an event");
    const char *name = script_check_text(lua, 2, "an event's name");
    Error err;
    return finish(lua, actor_emit(actor, name, values_pack(lua, 3, false), &err), &err);
}

static int after(lua_State *lua)
{
    lua_settop(lua, 4);
    Actor *actor = self(lua);
    script_require_writable(lua, "set a timer");
    if (lua_type(lua, 2) != LUA_TNUMBER || lua_type(lua, 3) != LUA_TSTRING)
        script_fail(lua, "write actor:after(seconds, \"name\"), and handle that event in on_event");
    double seconds = lua_tonumber(lua, 2);
    const char *name = script_check_text(lua, 3, "the event that a timer sends");
    Error err;
    return finish(lua, actor_after(actor, seconds, name, values_pack(lua, 4, false), &err), &err);
}

static int cancel(lua_State *lua)
{
    Actor *actor = self(lua);
    script_require_writable(lua, "cancel a timer");
    actor_cancel_named_timers(actor, script_check_text(lua, 2, "the event that a timer sends"));
    return 0;
}

static const Sequence *check_sequence(lua_State *lua)
{
    Error err;
    const Character *character = self(lua)->character;
    const Sequence *sequence =
        character_find_sequence(character, script_check_text(lua, 2, "a sequence's name"), &err);
    finish(lua, sequence != NULL, &err);
    return sequence;
}

static int start(lua_State *lua)
{
    const Sequence *sequence = check_sequence(lua);
    script_require_writable(lua, "start a sequence");
    actor_start_sequence(self(lua), sequence);
    return 0;
}

static int stop(lua_State *lua)
{
    const Sequence *sequence = check_sequence(lua);
    script_require_writable(lua, "stop a sequence");
    actor_stop_sequence(self(lua), sequence);
    return 0;
}

static int running(lua_State *lua)
{
    const Sequence *sequence = check_sequence(lua);
    lua_pushboolean(lua, actor_is_running(self(lua), sequence));
    return 1;
}

static int go(lua_State *lua)
{
    static const char *const keys[] = {"fade", "layer", "curve", "time", "restart"};
    lua_settop(lua, 3);
    Actor *actor = self(lua);
    script_require_writable(lua, "go to a state");
    options_check(lua, 3, keys, COUNT_OF(keys));
    double fade, time;
    GoRequest request = {.state = script_check_text(lua, 2, "a state's name")};
    request.layer = option_text(lua, 3, "layer");
    request.curve = option_text(lua, 3, "curve");
    request.fade = option_number(lua, 3, "fade", &fade);
    request.time = option_number(lua, 3, "time", &time);
    request.restart = option_flag(lua, 3, "restart");
    Error err;
    return finish(lua, actor_go(actor, &request, &err), &err);
}

static int follow(lua_State *lua)
{
    static const char *const keys[] = {"layer", "leader_layer", "fade"};
    lua_settop(lua, 3);
    Actor *actor = self(lua);
    script_require_writable(lua, "follow an actor");
    options_check(lua, 3, keys, COUNT_OF(keys));
    double fade;
    FollowRequest request = {.leader = lua_isnil(lua, 2) ? NULL : handle_check_actor(lua, 2, true)};
    request.layer = option_text(lua, 3, "layer");
    request.leader_layer = option_text(lua, 3, "leader_layer");
    request.fade = option_number(lua, 3, "fade", &fade);
    Error err;
    return finish(lua, actor_follow(actor, &request, &err), &err);
}

static int pair(lua_State *lua)
{
    static const char *const keys[] = {"state",         "layer",  "partner_state",
                                       "partner_layer", "offset", "turn",
                                       "anchor",        "ease",   "fade"};
    lua_settop(lua, 3);
    Actor *actor = self(lua), *other = handle_check_actor(lua, 2, true);
    script_require_writable(lua, "start a paired move");
    options_check(lua, 3, keys, COUNT_OF(keys));
    double offset[3], turn, ease, fade;
    PairRequest request = {.state = option_text(lua, 3, "state")};
    request.layer = option_text(lua, 3, "layer");
    request.partner_state = option_text(lua, 3, "partner_state");
    request.partner_layer = option_text(lua, 3, "partner_layer");
    request.offset = option_vector(lua, 3, "offset", offset, 3);
    request.turn = option_number(lua, 3, "turn", &turn);
    request.anchor = option_text(lua, 3, "anchor");
    request.ease = option_number(lua, 3, "ease", &ease);
    request.fade = option_number(lua, 3, "fade", &fade);
    if (!request.state || !request.partner_state)
        script_fail(lua, "write actor:pair(other, { state = \"name\", partner_state = \"name\" })");
    Error err;
    return finish(lua, actor_pair(actor, other, &request, &err), &err);
}

static int partner(lua_State *lua)
{
    const Actor *actor = self(lua);
    if (actor->pairing->partner)
        script_interact(lua, actor->pairing->partner);
    Actor *found = actor_partner(actor);
    if (found)
        handle_push_actor(lua, found);
    else
        lua_pushnil(lua);
    return 1;
}

static int attach(lua_State *lua)
{
    static const char *const keys[] = {"socket", "offset", "rotation", "stay"};
    lua_settop(lua, 3);
    Actor *actor = self(lua);
    script_require_writable(lua, "attach an actor");
    options_check(lua, 3, keys, COUNT_OF(keys));
    double offset[3], rotation[4];
    AttachRequest request = {.parent = handle_check_actor(lua, 2, true)};
    request.socket = option_text(lua, 3, "socket");
    request.offset = option_vector(lua, 3, "offset", offset, 3);
    request.rotation = option_vector(lua, 3, "rotation", rotation, 4);
    request.stay = option_flag(lua, 3, "stay");
    Error err;
    return finish(lua, actor_attach(actor, &request, &err), &err);
}

static int detach(lua_State *lua)
{
    script_require_writable(lua, "detach an actor");
    script_interact(lua, PARTY_WORLD);
    actor_detach(self(lua));
    return 0;
}

static int parent(lua_State *lua)
{
    Actor *found = actor_parent(self(lua));
    if (!found)
        return 0;
    script_interact(lua, found->id);
    handle_push_actor(lua, found);
    return 1;
}

static int teleport(lua_State *lua)
{
    Actor *actor = self(lua);
    script_require_writable(lua, "move an actor");
    double position[3], rotation[4];
    bool turns = !lua_isnoneornil(lua, 3);
    vector_check(lua, 2, position, 3, "position");
    if (turns)
        vector_check(lua, 3, rotation, 4, "rotation");
    ActorChange change = {
        .position = position, .rotation = turns ? rotation : NULL, .teleport = true};
    Error err;
    return finish(lua, actor_change(actor, &change, &err), &err);
}

static int move(lua_State *lua)
{
    Actor *actor = self(lua);
    script_require_writable(lua, "move an actor");
    double step[3];
    vector_check(lua, 2, step, 3, "the displacement");
    Error err;
    return finish(lua, actor_change(actor, &(ActorChange){.move = step}, &err), &err);
}

static int impulse(lua_State *lua)
{
    static const char *const keys[] = {"part", "position", "radius"};
    lua_settop(lua, 3);
    Actor *actor = self(lua);
    script_require_writable(lua, "give an impulse");
    options_check(lua, 3, keys, COUNT_OF(keys));
    double velocity[3], position[3], radius;
    vector_check(lua, 2, velocity, 3, "the velocity");
    ImpulseRequest request = {.part = option_text(lua, 3, "part"), .velocity = velocity};
    request.position = option_vector(lua, 3, "position", position, 3);
    request.radius = option_number(lua, 3, "radius", &radius);
    Error err;
    return finish(lua, actor_impulse(actor, &request, &err), &err);
}

static int launch(lua_State *lua)
{
    Actor *actor = self(lua);
    script_require_writable(lua, "launch an actor");
    double velocity[3];
    vector_check(lua, 2, velocity, 3, "the velocity");
    Error err;
    return finish(lua, actor_change(actor, &(ActorChange){.launch = velocity}, &err), &err);
}

static int hit_stop(lua_State *lua)
{
    Actor *actor = self(lua);
    script_require_writable(lua, "stop an actor");
    double seconds = lua_type(lua, 2) == LUA_TNUMBER ? lua_tonumber(lua, 2) : NAN;
    Error err;
    return finish(lua, actor_hit_stop(actor, seconds, &err), &err);
}

static int reset_physics(lua_State *lua)
{
    Actor *actor = self(lua);
    script_require_writable(lua, "reset physics");
    const char *part =
        lua_isnoneornil(lua, 2) ? NULL : script_check_text(lua, 2, "the part's name");
    Error err;
    return finish(lua, actor_reset_physics(actor, part, &err), &err);
}

static int require_name(lua_State *lua, const Names *names, const char *what)
{
    Error err;
    int index = names_require(names, what, script_check_text(lua, 2, "the name"), &err);
    finish(lua, index >= 0, &err);
    return index;
}

static int state(lua_State *lua)
{
    const Actor *actor = self(lua);
    const Graph *graph = actor->run.graph;
    int layer = lua_isnoneornil(lua, 2) ? 0 : require_name(lua, &graph->layer_names, "layer");
    if (layer >= graph->layer_names.count ||
        !layer_state(actor->run.state, &graph->layers[layer])->source_count)
        return 0;
    StateInfo info = graph_describe(graph, actor->run.state, layer, NO_STATE);
    handle_push_state_info(lua, &info);
    set_number(lua, "weight", layer_state(actor->run.state, &graph->layers[layer])->weight);
    return 1;
}

static int remaining_travel(lua_State *lua)
{
    const Actor *actor = self(lua);
    const Names *layers = &actor->run.graph->layer_names;
    int layer = lua_isnoneornil(lua, 2) ? 0 : require_name(lua, layers, "layer");
    handle_push_travel(lua, layers->count ? actor_remaining_travel(actor, layer) : (RootDelta){0});
    return 1;
}

/* A tag that its character lacks is no error, since one script may ask it of any actor. */
static int has_tag(lua_State *lua)
{
    const Actor *actor = self(lua);
    const Graph *graph = actor->run.graph;
    const char *tag = script_check_text(lua, 2, "a tag");
    int first = 0, end = graph->layer_names.count;
    if (!lua_isnoneornil(lua, 3)) {
        Error err;
        first = names_require(&graph->layer_names, "layer", script_check_text(lua, 3, "the layer"),
                              &err);
        finish(lua, first >= 0, &err);
        end = first + 1;
    }
    bool has = false;
    for (int i = first; i < end && !has; i++) {
        const Names *tags = machine_tags(&graph->layers[i], actor->run.state);
        has = tags && names_find(tags, tag) >= 0;
    }
    lua_pushboolean(lua, has);
    return 1;
}

static int joint(lua_State *lua)
{
    const Actor *actor = self(lua);
    Transform transform =
        actor_joint(actor, require_name(lua, &actor->character->skeleton->joints, "joint"));
    lua_createtable(lua, 0, 3);
    set_transform(lua, transform);
    return 1;
}

static int curve(lua_State *lua)
{
    const Actor *actor = self(lua);
    const Skeleton *skeleton = actor->character->skeleton;
    const char *name = script_check_text(lua, 2, "the name");
    int scalar = names_find(&skeleton->curves, name) < 0 ? names_find(&skeleton->morphs, name) : -1;
    if (scalar < 0)
        scalar = skeleton->morphs.count + require_name(lua, &skeleton->curves, "curve");
    lua_pushnumber(lua, actor_scalar(actor, scalar));
    return 1;
}

static int draw_random(lua_State *lua)
{
    return library_random(lua, &self(lua)->run.state->random, 2);
}

const luaL_Reg actor_api[] = {{"emit", emit},
                              {"after", after},
                              {"cancel", cancel},
                              {"start", start},
                              {"stop", stop},
                              {"running", running},
                              {"go", go},
                              {"state", state},
                              {"has_tag", has_tag},
                              {"remaining_travel", remaining_travel},
                              {"follow", follow},
                              {"pair", pair},
                              {"partner", partner},
                              {"attach", attach},
                              {"detach", detach},
                              {"parent", parent},
                              {"move", move},
                              {"teleport", teleport},
                              {"joint", joint},
                              {"curve", curve},
                              {"random", draw_random},
                              {"impulse", impulse},
                              {"hit_stop", hit_stop},
                              {"reset_physics", reset_physics},
                              {"launch", launch},
                              {NULL, NULL}};
