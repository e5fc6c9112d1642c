/* The table of native functions, and the small ones among them. */
#include "load/native.h"

#include <string.h>

#include "base/datum.h"
#include "base/hash.h"
#include "load/settings.h"
#include "script/barriers.h"
#include "script/baseline.h"
#include "script/errors.h"
#include "script/ground.h"
#include "script/handles.h"
#include "script/library.h"
#include "script/reachable.h"
#include "script/serial.h"
#include "script/values.h"
#include "script/vector.h"
#include "script/watchdog.h"

int native_push_failure(lua_State *lua, const Error *err)
{
    lua_pushnil(lua);
    lua_pushstring(lua, err->message);
    return 2;
}

static int report_name(lua_State *lua)
{
    int count = (int)luaL_len(lua, 1);
    const char **names = lua_newuserdatauv(lua, sizeof *names * (size_t)count, 0);
    for (int i = 0; i < count; i++) {
        /* The list keeps each string alive. */
        names[i] = lua_rawgeti(lua, 1, i + 1) == LUA_TSTRING ? lua_tostring(lua, -1) : "";
        lua_pop(lua, 1);
    }
    Error err;
    names_report(names, count, luaL_checkstring(lua, 2), luaL_checkstring(lua, 3), &err);
    lua_pushstring(lua, err.message);
    return 1;
}

static int keep_function(lua_State *lua)
{
    lua_settop(lua, 1);
    barriers_make_callback(lua);
    lua_pushinteger(lua, luaL_ref(lua, LUA_REGISTRYINDEX));
    return 1;
}

static int pack(lua_State *lua)
{
    Bytes datum = values_pack(lua, 1, !lua_toboolean(lua, 2));
    lua_pushlstring(lua, (const char *)datum.data, datum.size);
    return 1;
}

static int to_json(lua_State *lua)
{
    Buffer json = {0};
    datum_write_json(&json, NULL, values_pack(lua, 1, true));
    lua_pushlstring(lua, (const char *)json.data, json.size);
    buffer_free(&json);
    return 1;
}

static int is_vec3(lua_State *lua)
{
    const Vector *vector = vector_test(lua, 1);
    lua_pushboolean(lua, vector && vector->count == 3);
    return 1;
}

static int actor_id(lua_State *lua)
{
    const ActorHandle *handle = handle_test_actor(lua, 1);
    lua_pushinteger(lua, handle ? handle->id : 0);
    return 1;
}

static int is_method(lua_State *lua)
{
    static const char *const owners[] = {"actor", "world", NULL};
    const luaL_Reg *api = luaL_checkoption(lua, 1, NULL, owners) ? world_api : actor_api;
    while (api->name && strcmp(api->name, luaL_checkstring(lua, 2)) != 0)
        api++;
    lua_pushboolean(lua, api->name != NULL);
    return 1;
}

static int warn(lua_State *lua)
{
    script_log(script_of(lua), LOG_WARNING, luaL_checkstring(lua, 1));
    return 0;
}

static int call_watched(lua_State *lua)
{
    TimeBudget budget = {lua, &script_of(lua)->options.limits, .limit = LIMIT_CALLBACK_TIME};
    budget_begin(&budget);
    script_push_locator(lua);
    lua_insert(lua, 1);
    int status = lua_pcall(lua, lua_gettop(lua) - 2, LUA_MULTRET, 1);
    budget_end(&budget);
    return status == LUA_OK ? lua_gettop(lua) - 1 : lua_error(lua);
}

static int raw_next(lua_State *lua)
{
    lua_settop(lua, 2);
    return lua_next(lua, 1) ? 2 : 0;
}

static int add_barriers(lua_State *lua)
{
    enum { CHUNK = 1, TEXT, GLOBALS };
    Script *script = script_of(lua);
    script->code_hash =
        hash_bytes(script->code_hash, luaL_checkstring(lua, TEXT), lua_rawlen(lua, TEXT));
    lua_pushvalue(lua, CHUNK);
    barriers_add(lua);
    lua_pushvalue(lua, GLOBALS);
    lua_setupvalue(lua, -2, 1);
    baseline_push(lua, BASELINE_GUARD);
    lua_setupvalue(lua, -2, 2);
    return 1;
}

static int before_write(lua_State *lua)
{
    baseline_before_write(lua, 1);
    return 0;
}

static int record_baseline(lua_State *lua)
{
    lua_newtable(lua);
    luaL_setfuncs(lua, actor_api, 0);
    lua_setfield(lua, 1, "actor");
    lua_newtable(lua);
    luaL_setfuncs(lua, world_api, 0);
    lua_setfield(lua, 1, "world");
    reachable_record(lua);
    return 0;
}

void native_push(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"open_model", native_open_model},
                                         {"adapt_clip", native_adapt_clip},
                                         {"open_level", native_open_level},
                                         {"build_level", native_build_level},
                                         {"read_mesh", native_read_mesh},
                                         {"read_expression_keys", native_read_expression_keys},
                                         {"read_springs", native_read_springs},
                                         {"read_avatar", native_read_avatar},
                                         {"read_module", native_read_module},
                                         {"share", native_share},
                                         {"read_script", native_read_script},
                                         {"read_strands", native_read_strands},
                                         {"report_name", report_name},
                                         {"keep_function", keep_function},
                                         {"pack", pack},
                                         {"to_json", to_json},
                                         {"is_vec3", is_vec3},
                                         {"actor_id", actor_id},
                                         {"is_method", is_method},
                                         {"warn", warn},
                                         {"raw_next", raw_next},
                                         {"add_barriers", add_barriers},
                                         {"before_write", before_write},
                                         {"record_baseline", record_baseline},
                                         {"call_watched", call_watched},
                                         {"wrap_ground", ground_wrap},
                                         {"vec3", vector_new_vec3},
                                         {"quat", vector_new_quat},
                                         {"turn", vector_new_turn},
                                         {NULL, NULL}};
    luaL_newlib(lua, functions);
    library_number_functions(lua);
    export_node_names(lua);
    export_stage_names(lua);
    export_physics_names(lua);
    lua_getglobal(lua, "string");
    lua_getfield(lua, -1, "dump");
    lua_setfield(lua, -3, "dump");
    lua_pop(lua, 1);
}
