#include "script/adapt_clip.h"

#include "asset/clip_edit.h"
#include "asset/clip_transfer.h"
#include "script/reader.h"

/* Puts the clip on the model's own nodes. */
static bool bring_over(const Reader *request, Model *model, const Model *source,
                       ModelAnimation *clip, Error *err)
{
    float unit = (float)read_number(request, "unit");
    bool z_up = read_flag(request, "z_up");
    if (unit != 1 || z_up) {
        source = clip_convert(&model->arena, source, clip, unit, z_up);
        *clip = source->animations[0];
    }
    return source == model ||
           clip_transfer(&model->arena, model, source, clip, clip, err) != SKELETONS_DIFFER;
}

static bool adapt(const Reader *request, Model *model, ModelAnimation *clip, Error *err)
{
    const Model *source = script_of(request->lua)->models.items[read_int(request, "from")].model;
    *clip = source->animations[read_int(request, "animation")];
    if (read_flag(request, "trims"))
        *clip = clip_trim(&model->arena, clip, (float)read_number(request, "start"),
                          (float)read_number(request, "stop"));
    if (!bring_over(request, model, source, clip, err))
        return false;
    float closing = (float)read_number(request, "closing");
    if (closing > 0)
        *clip = clip_close_loop(&model->arena, model, clip, closing, read_int(request, "traveller"),
                                read_flag(request, "keep_yaw"));
    return true;
}

/* Lists what the clip animates, counted from 1: either its morphs or its nodes. */
static void set_targets(lua_State *lua, const ModelAnimation *clip, bool morphs)
{
    lua_newtable(lua);
    for (int i = 0, count = 0; i < clip->channel_count; i++) {
        const Channel *channel = &clip->channels[i];
        int width = (channel->kind == CHANNEL_SCALARS) != morphs ? 0 : morphs ? channel->width : 1;
        for (int target = channel->target; target < channel->target + width; target++) {
            lua_pushinteger(lua, target + 1);
            lua_rawseti(lua, -2, ++count);
        }
    }
    lua_setfield(lua, -2, morphs ? "morphs" : "nodes");
}

int native_adapt_clip(lua_State *lua)
{
    lua_settop(lua, 1);
    Reader request = {.lua = lua, .arena = &script_of(lua)->arena};
    Model *model = script_of(lua)->models.items[read_int(&request, "model")].model;
    ModelAnimation clip;
    Error err;
    bool done = adapt(&request, model, &clip, &err);
    watchdog_excuse();
    if (!done) {
        lua_pushnil(lua);
        lua_pushstring(lua, err.message);
        return 2;
    }
    lua_newtable(lua);
    lua_pushinteger(lua, model_add_animation(model, clip) + 1);
    lua_setfield(lua, -2, "animation");
    lua_pushnumber(lua, clip.duration);
    lua_setfield(lua, -2, "duration");
    set_targets(lua, &clip, true);
    set_targets(lua, &clip, false);
    return 1;
}
