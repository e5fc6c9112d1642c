/* The world's methods in Lua. */
#include "script/callback.h"
#include "script/errors.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/options.h"
#include "script/sorted_pairs.h"
#include "script/values.h"
#include "script/vars_proxy.h"
#include "script/vector.h"
#include "script/watchdog.h"
#include "step/spawn.h"

/* Reads the table on top of the stack. The writes are kept in a userdata that stays there. */
static void read_params(lua_State *lua, const Graph *graph, ActorChange *change)
{
    proxy_push_contents(lua, -1);
    int table = lua_gettop(lua), count = sorted_push_keys(lua, table);
    ParamWrite *writes = lua_newuserdatauv(lua, sizeof *writes * (size_t)count, 0);
    for (int i = 0; i < count; i++) {
        Error err;
        lua_rawgeti(lua, table + 1, i + 1);
        writes[i].param = names_require(&graph->param_names, "param",
                                        script_check_text(lua, -1, "a param's name"), &err);
        if (writes[i].param < 0)
            script_fail(lua, "%s", err.message);
        lua_rawget(lua, table);
        writes[i].value = params_read_value(lua, -1);
        lua_pop(lua, 1);
    }
    change->params = writes;
    change->param_count = count;
}

static int spawn(lua_State *lua)
{
    static const char *const keys[] = {"name", "position", "rotation", "params", "vars"};
    enum { OPTIONS = 3 };
    lua_settop(lua, OPTIONS);
    World *world = handle_check_world(lua);
    callback_check_memory(lua);
    script_require_writable(lua, "spawn an actor");
    options_check(lua, OPTIONS, keys, COUNT_OF(keys));
    Error err;
    const Character *character =
        world_find_character(world, script_check_text(lua, 2, "a character's name"), &err);
    if (!character)
        script_fail(lua, "%s", err.message);

    double position[3], rotation[4];
    ActorChange initial = {.position = option_vector(lua, OPTIONS, "position", position, 3)};
    initial.rotation = option_vector(lua, OPTIONS, "rotation", rotation, 4);
    const char *name = option_text(lua, OPTIONS, "name");
    if (option_table(lua, OPTIONS, "params"))
        read_params(lua, &character->graph, &initial);
    if (option_table(lua, OPTIONS, "vars"))
        initial.vars = values_pack(lua, -1, true);
    Actor *actor = world_spawn(world, character, name, &initial, true, &err);
    if (!actor)
        callback_fail(lua, err.message);
    if (world->starting)
        watchdog_charge_outer();
    handle_push_actor(lua, actor);
    return 1;
}

static int despawn(lua_State *lua)
{
    World *world = handle_check_world(lua);
    script_require_writable(lua, "despawn an actor");
    script_interact(lua, PARTY_WORLD);
    world_despawn(world, handle_check_actor(lua, 2, true), true);
    return 0;
}

static int find_actor(lua_State *lua)
{
    handle_check_world(lua);
    Actor *actor = handle_seek_actor(lua, script_check_text(lua, 2, "an actor's name"));
    if (actor)
        handle_push_actor(lua, actor);
    else
        lua_pushnil(lua);
    return 1;
}

static int list_actors(lua_State *lua)
{
    const World *world = handle_check_world(lua);
    script_interact_with_all(lua);
    lua_createtable(lua, world->actors.count, 0);
    for (int i = 0, count = 0; i < world->actors.count; i++) {
        if (!world->actors.items[i]->started)
            continue;
        handle_push_actor(lua, world->actors.items[i]);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

const luaL_Reg world_api[] = {{"spawn", spawn},           {"despawn", despawn},
                              {"actor", find_actor},      {"actors", list_actors},
                              {"raycast", query_raycast}, {"sweep", query_sweep},
                              {"overlap", query_overlap}, {NULL, NULL}};
