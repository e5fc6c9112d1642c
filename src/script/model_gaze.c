#include "script/model_gaze.h"

#include "script/vector.h"

static void set_range(lua_State *lua, const char *key, VrmRange range, bool is_weight)
{
    lua_newtable(lua);
    lua_pushnumber(lua, range.input);
    lua_setfield(lua, -2, "input");
    lua_pushnumber(lua, range.output);
    lua_setfield(lua, -2, "output");
    lua_pushboolean(lua, is_weight);
    lua_setfield(lua, -2, "is_weight");
    lua_setfield(lua, -2, key);
}

void model_set_gaze(lua_State *lua, const Model *model)
{
    if (!model->vrm || model->vrm->look_at.kind == VRM_LOOK_NONE)
        return;
    const VrmLookAt *look = &model->vrm->look_at;
    bool by_expressions = look->kind == VRM_LOOK_EXPRESSIONS;
    lua_newtable(lua);
    lua_pushboolean(lua, by_expressions);
    lua_setfield(lua, -2, "by_expressions");
    vector_push_floats(lua, look->offset.raw, 3);
    lua_setfield(lua, -2, "origin");
    set_range(lua, "inner", look->inner, by_expressions);
    set_range(lua, "outer", look->outer, by_expressions);
    set_range(lua, "down", look->down, by_expressions);
    set_range(lua, "up", look->up, by_expressions);
    lua_setfield(lua, -2, "gaze");
}
