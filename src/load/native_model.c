/* Describes a model to the Lua compiler: its nodes, clips, gaze and meshes. */
#include <string.h>

#include "asset/model_file.h"
#include "load/native.h"
#include "script/fields.h"
#include "script/watchdog.h"

/* Sets a field to an index counted from 1, unless it is -1. */
static void set_index(lua_State *lua, const char *key, int index)
{
    if (index >= 0)
        set_integer(lua, key, index + 1);
}

static void set_nodes(lua_State *lua, const Model *model)
{
    lua_newtable(lua);
    for (int i = 0; i < model->node_names.count; i++) {
        lua_newtable(lua);
        set_text(lua, "name", model->node_names.items[i]);
        set_index(lua, "parent", model->nodes[i].parent);
        set_flag(lua, "is_skin_joint", model->nodes[i].is_skin_joint);
        set_flag(lua, "has_mesh", model->nodes[i].has_mesh);
        set_transform(lua, model->nodes[i].rest);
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
    set_text(lua, "name", animation->name);
    set_number(lua, "duration", animation->duration);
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

static void set_range(lua_State *lua, const char *key, VrmRange range, bool is_weight)
{
    lua_newtable(lua);
    set_number(lua, "input", range.input);
    set_number(lua, "output", range.output);
    set_flag(lua, "is_weight", is_weight);
    lua_setfield(lua, -2, key);
}

static void set_gaze(lua_State *lua, const Model *model)
{
    if (!model->vrm || model->vrm->look_at.kind == VRM_LOOK_NONE)
        return;
    const VrmLookAt *look = &model->vrm->look_at;
    bool by_expressions = look->kind == VRM_LOOK_EXPRESSIONS;
    lua_newtable(lua);
    set_flag(lua, "by_expressions", by_expressions);
    set_vector(lua, "origin", look->offset);
    set_range(lua, "inner", look->inner, by_expressions);
    set_range(lua, "outer", look->outer, by_expressions);
    set_range(lua, "down", look->down, by_expressions);
    set_range(lua, "up", look->up, by_expressions);
    lua_setfield(lua, -2, "gaze");
}

static void set_constraints(lua_State *lua, const Model *model)
{
    lua_newtable(lua);
    for (int i = 0; i < model->constraints.count; i++) {
        const NodeConstraint *constraint = &model->constraints.items[i];
        lua_newtable(lua);
        set_index(lua, "target", constraint->target);
        set_index(lua, "source", constraint->source);
        set_flag(lua, "aims", constraint->kind == CONSTRAIN_AIM);
        append(lua);
    }
    lua_setfield(lua, -2, "constraints");
}

static int push_model(lua_State *lua, int handle)
{
    const Model *model = loader_of(lua)->models.items[handle].model;
    lua_newtable(lua);
    set_integer(lua, "handle", handle);
    set_integer(lua, "morph_count", model->morph_names.count);
    set_index(lua, "root_joint", model->root_joint);
    set_nodes(lua, model);
    native_set_morphs(lua, model);
    set_gaze(lua, model);
    set_constraints(lua, model);
    lua_newtable(lua);
    for (int i = 0; i < model->animation_count; i++) {
        push_clip(lua, &model->animations[i]);
        append(lua);
    }
    lua_setfield(lua, -2, "clips");
    return 1;
}

int native_open_model(lua_State *lua)
{
    Script *script = script_of(lua);
    Error err;
    const char *path =
        lua_isnil(lua, 1) ? "" : native_find_file(script, luaL_checkstring(lua, 1), &err);
    if (!path)
        return native_push_failure(lua, &err);
    for (int i = 0; i < script->loader->models.count; i++) {
        if (strcmp(script->loader->models.items[i].path, path) == 0)
            return push_model(lua, i);
    }
    FileAccess files = script->loader->access;
    Model *model = *path ? model_load(files, path, &err) : model_new_empty(files);
    watchdog_charge_outer();
    if (!model)
        return native_push_failure(lua, &err);
    if (model_warn_of_left_out(model, &err))
        script_log(script, LOG_WARNING, err.message);
    LIST_PUSH(script->loader->models, (OpenModel){memory_copy_text(path), model, NULL});
    for (int i = 1; i < model->file_count; i++)
        native_note_file(script, model->files[i]);
    return push_model(lua, script->loader->models.count - 1);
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

int native_read_mesh(lua_State *lua)
{
    const char *path = loader_of(lua)->models.items[luaL_checkinteger(lua, 1)].path;
    ModelMesh mesh = {.node = (int)luaL_checkinteger(lua, 2),
                      .frame = (int)luaL_checkinteger(lua, 3)};
    Error err;
    Model *model = model_load_mesh(loader_of(lua)->access, path, &mesh, &err);
    if (!model)
        return native_push_failure(lua, &err);
    lua_pushcfunction(lua, push_mesh);
    lua_pushlightuserdata(lua, &mesh);
    int status = lua_pcall(lua, 1, 1, 0);
    model_free(model);
    return status == LUA_OK ? 1 : lua_error(lua);
}
