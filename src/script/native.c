/* What the compiler needs from outside Lua: files, models, and a few helpers. */
#include <string.h>

#include "asset/file.h"
#include "base/datum.h"
#include "script/adapt_clip.h"
#include "script/avatar_native.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/model_gaze.h"
#include "script/strands_native.h"
#include "script/values.h"
#include "script/vector.h"
#include "script/vrm_native.h"

static void note_file(Script *script, const char *path)
{
    if (script->files)
        path_list_add(script->files, path);
}

/* Looks beside the script, then in each asset folder. A miss is noted too, so that a watcher sees
 * the file arrive. */
static const char *find_file(Script *script, const char *name)
{
    for (int i = -1; i < script->options.asset_folder_count; i++) {
        const char *folder = i < 0 ? script->fence.folder : script->options.asset_folders[i];
        const char *path = path_join(&script->arena, folder, name);
        note_file(script, path);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

static int push_not_found(lua_State *lua, const char *name)
{
    Script *script = script_of(lua);
    const char *beside = path_join(&script->arena, script->fence.folder, name);
    Error err;
    lua_pushnil(lua);
    if (!fence_admits(&script->fence, beside, &err)) {
        lua_pushfstring(lua, "%s: %s", beside, err.message);
        return 2;
    }
    lua_pushfstring(lua, "no file '%s' in '%s'", name, script->fence.folder);
    for (int i = 0; i < script->options.asset_folder_count; i++) {
        lua_pushfstring(lua, " or '%s'", script->options.asset_folders[i]);
        lua_concat(lua, 2);
    }
    lua_pushstring(lua,
                   script->options.asset_folder_count ? "" : "; --assets adds a folder to look in");
    lua_concat(lua, 2);
    return 2;
}

/* Pushes the file's text and path, or nil and the error. */
static int push_file(lua_State *lua, const char *path)
{
    Script *script = script_of(lua);
    ArenaMark mark = arena_mark(&script->arena);
    Bytes text;
    Error err;
    bool read = file_read(&script->arena, path, &text, &err);
    if (read)
        lua_pushlstring(lua, (const char *)text.data, text.size);
    else
        lua_pushnil(lua);
    arena_rewind(&script->arena, mark);
    lua_pushstring(lua, read ? path : err.message);
    return 2;
}

static int read_script(lua_State *lua)
{
    note_file(script_of(lua), luaL_checkstring(lua, 1));
    return push_file(lua, lua_tostring(lua, 1));
}

static int read_module(lua_State *lua)
{
    const char *stem = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
    const char *name = lua_pushfstring(lua, "%s.lua", stem + strspn(stem, "/"));
    const char *path = find_file(script_of(lua), name);
    if (!path)
        path = find_file(script_of(lua),
                         lua_pushfstring(lua, "%s/init.lua", stem + strspn(stem, "/")));
    return path ? push_file(lua, path) : push_not_found(lua, name);
}

/* Sets a field to an index counted from 1, unless it is -1. */
static void set_index(lua_State *lua, const char *key, int index)
{
    if (index < 0)
        return;
    lua_pushinteger(lua, index + 1);
    lua_setfield(lua, -2, key);
}

static void append(lua_State *lua)
{
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

static void set_nodes(lua_State *lua, const Model *model)
{
    lua_newtable(lua);
    for (int i = 0; i < model->node_names.count; i++) {
        lua_newtable(lua);
        lua_pushstring(lua, model->node_names.items[i]);
        lua_setfield(lua, -2, "name");
        set_index(lua, "parent", model->nodes[i].parent);
        lua_pushboolean(lua, model->nodes[i].is_skin_joint);
        lua_setfield(lua, -2, "is_skin_joint");
        vector_set_transform(lua, model->nodes[i].rest);
        append(lua);
    }
    lua_setfield(lua, -2, "nodes");
    lua_newtable(lua);
    for (int i = 0; i < model->node_names.count; i++) {
        lua_pushinteger(lua, model->depth_first[i] + 1);
        append(lua);
    }
    lua_setfield(lua, -2, "depth_first");
}

static void push_clip(lua_State *lua, const ModelAnimation *animation)
{
    lua_newtable(lua);
    lua_pushstring(lua, animation->name);
    lua_setfield(lua, -2, "name");
    lua_pushnumber(lua, animation->duration);
    lua_setfield(lua, -2, "duration");
    lua_newtable(lua);
    for (int i = 0; i < animation->channel_count; i++) {
        const Channel *channel = &animation->channels[i];
        for (int morph = 0; channel->kind == CHANNEL_SCALARS && morph < channel->width; morph++) {
            lua_pushinteger(lua, channel->target + morph + 1);
            append(lua);
        }
    }
    lua_setfield(lua, -2, "morphs");
}

static int push_model(lua_State *lua, int handle)
{
    const Model *model = script_of(lua)->models.items[handle].model;
    lua_newtable(lua);
    lua_pushinteger(lua, handle);
    lua_setfield(lua, -2, "handle");
    lua_pushinteger(lua, model->morph_names.count);
    lua_setfield(lua, -2, "morph_count");
    set_index(lua, "root_joint", model->root_joint);
    set_nodes(lua, model);
    native_set_morphs(lua, model);
    model_set_gaze(lua, model);
    lua_newtable(lua);
    for (int i = 0; i < model->animation_count; i++) {
        push_clip(lua, &model->animations[i]);
        append(lua);
    }
    lua_setfield(lua, -2, "clips");
    return 1;
}

static int open_model(lua_State *lua)
{
    Script *script = script_of(lua);
    const char *path = find_file(script, luaL_checkstring(lua, 1));
    if (!path)
        return push_not_found(lua, lua_tostring(lua, 1));
    for (int i = 0; i < script->models.count; i++) {
        if (strcmp(script->models.items[i].path, path) == 0)
            return push_model(lua, i);
    }
    Error err;
    Model *model = model_load(path, &err);
    watchdog_excuse();
    if (!model) {
        lua_pushnil(lua);
        lua_pushstring(lua, err.message);
        return 2;
    }
    LIST_PUSH(script->models, (OpenModel){memory_copy_text(path), model, NULL});
    for (int i = 1; i < model->file_count; i++)
        note_file(script, model->files[i]);
    return push_model(lua, script->models.count - 1);
}

static int push_mesh(lua_State *lua)
{
    const ModelMesh *mesh = lua_touserdata(lua, 1);
    lua_newtable(lua);
    lua_newtable(lua);
    for (int i = 0; i < mesh->vertex_count; i++) {
        vector_push_floats(lua, mesh->vertices[i].raw, 3);
        append(lua);
    }
    lua_setfield(lua, -2, "vertices");
    lua_newtable(lua);
    for (int i = 0; i < mesh->corner_count; i++) {
        lua_pushinteger(lua, mesh->corners[i] + 1);
        append(lua);
    }
    lua_setfield(lua, -2, "corners");
    return 1;
}

static int read_mesh(lua_State *lua)
{
    const char *path = script_of(lua)->models.items[luaL_checkinteger(lua, 1)].path;
    ModelMesh mesh = {.node = (int)luaL_checkinteger(lua, 2),
                      .frame = (int)luaL_checkinteger(lua, 3)};
    Error err;
    Model *model = model_load_mesh(path, &mesh, &err);
    if (!model) {
        lua_pushnil(lua);
        lua_pushstring(lua, err.message);
        return 2;
    }
    lua_pushcfunction(lua, push_mesh);
    lua_pushlightuserdata(lua, &mesh);
    int status = lua_pcall(lua, 1, 1, 0);
    model_free(model);
    return status == LUA_OK ? 1 : lua_error(lua);
}

static int read_strands(lua_State *lua)
{
    const char *path = find_file(script_of(lua), luaL_checkstring(lua, 1));
    return path ? strands_push(lua, path, lua_tostring(lua, 2))
                : push_not_found(lua, lua_tostring(lua, 1));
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
    lua_pushinteger(lua, luaL_ref(lua, LUA_REGISTRYINDEX));
    return 1;
}

static int pack(lua_State *lua)
{
    Bytes datum = values_pack(lua, 1, true);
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

static int warn(lua_State *lua)
{
    script_log(script_of(lua), LOG_WARNING, luaL_checkstring(lua, 1));
    return 0;
}

static int call_watched(lua_State *lua)
{
    Watch watch = {lua, &script_of(lua)->options.limits, .limit = LIMIT_CALLBACK_TIME};
    watch_begin(&watch);
    script_push_locator(lua);
    lua_insert(lua, 1);
    int status = lua_pcall(lua, lua_gettop(lua) - 2, LUA_MULTRET, 1);
    watch_end(&watch);
    return status == LUA_OK ? lua_gettop(lua) - 1 : lua_error(lua);
}

static int raw_next(lua_State *lua)
{
    lua_settop(lua, 2);
    return lua_next(lua, 1) ? 2 : 0;
}

void native_push(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"open_model", open_model},
                                         {"adapt_clip", native_adapt_clip},
                                         {"read_mesh", read_mesh},
                                         {"read_expression_keys", native_read_expression_keys},
                                         {"read_springs", native_read_springs},
                                         {"read_avatar", native_read_avatar},
                                         {"read_module", read_module},
                                         {"read_script", read_script},
                                         {"read_strands", read_strands},
                                         {"report_name", report_name},
                                         {"keep_function", keep_function},
                                         {"pack", pack},
                                         {"to_json", to_json},
                                         {"is_vec3", is_vec3},
                                         {"actor_id", actor_id},
                                         {"warn", warn},
                                         {"raw_next", raw_next},
                                         {"call_watched", call_watched},
                                         {"vec3", vector_new_vec3},
                                         {"quat", vector_new_quat},
                                         {"turn", vector_new_turn},
                                         {NULL, NULL}};
    luaL_newlib(lua, functions);
    lua_getglobal(lua, "string");
    lua_getfield(lua, -1, "dump");
    lua_setfield(lua, -3, "dump");
    lua_pop(lua, 1);
}
