/* How actors and the world appear in Lua.
 *
 * A handle is a userdata whose __index is a table of its fixed fields, so that `actor.params` and
 * `actor.vars` cost no call into C. Other names fall through to a function. */
#pragma once
#include <lauxlib.h>

#include "script/actor_handle.h"
#include "world/actor.h"

void handles_open(lua_State *lua);

/* An actor gets its handle, and its vars, when Lua first needs them. */
void handle_push_actor(lua_State *lua, Actor *actor);
void handle_push_world(lua_State *lua);

/* Pushes the vars of an actor, or for NULL the world's. */
void handle_push_vars(lua_State *lua, Actor *actor);

void handle_forget_actor(lua_State *lua, Actor *actor);

/* Pushes a new handle of an actor that has gone. The caller sets these in its `__index`. */
void handle_push_despawned(lua_State *lua, uint32_t id);
extern const char *const DESPAWNED_FIELDS[5];

bool handle_is_world(lua_State *lua, int index);

/* Fails unless the first argument is the world. */
World *handle_check_world(lua_State *lua);

/* The actor of that name, which the running callback is then taken to interact with; or NULL. */
Actor *handle_seek_actor(lua_State *lua, const char *name);

/* Fails unless the value is an actor that is still there, or with `by_name`, the name of one. */
Actor *handle_check_actor(lua_State *lua, int index, bool by_name);

/* Pushes the `info` table of a state's callbacks. */
void handle_push_state_info(lua_State *lua, const StateInfo *info);

/* The `params` object of an actor. */
void params_push(lua_State *lua, Actor *actor);
void params_forget(lua_State *lua, int index);
void params_push_despawned(lua_State *lua);
Actor *params_actor(lua_State *lua, int index);
ParamValue params_read_value(lua_State *lua, int index);

/* The methods of an actor and of the world. */
int query_raycast(lua_State *lua);
int query_sweep(lua_State *lua);
int query_overlap(lua_State *lua);
extern const luaL_Reg actor_api[], world_api[];

/* A table of `position`, and `yaw` in degrees. */
void handle_push_travel(lua_State *lua, RootDelta travel);
