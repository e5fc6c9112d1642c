/* Makes a clip for a character's model out of one that a script borrows or edits. */
#include "derive/clip_edit.h"
#include "derive/clip_fit.h"
#include "load/native.h"
#include "script/fields.h"
#include "script/watchdog.h"

static void item_correction(const TableReader *reader, void *item)
{
    JointOffset *correction = item;
    correction->name = read_string(reader, "name");
    correction->times = READ_LIST(reader, "times", float, item_float, &correction->key_count);
    correction->turns = read_list(reader, "turns", sizeof(float), item_float, NULL);
}

static FitSettings read_fit(const TableReader *request)
{
    static const char *const whens[] = {"auto", "always", "never", NULL};
    FitSettings fit = {.retarget = read_choice(request, "retarget", whens),
                       .source_map = read_avatar_entries(request, "source_map"),
                       .model_map = read_avatar_entries(request, "model_map"),
                       .unit = (float)read_number(request, "unit"),
                       .z_up = read_flag(request, "z_up"),
                       .root_node = read_int(request, "root_node"),
                       .floats = read_flag(request, "floats"),
                       .mirror = read_flag(request, "mirror")};
    fit.corrections =
        READ_LIST(request, "corrections", JointOffset, item_correction, &fit.correction_count);
    return fit;
}

/* Puts the clip on the model's own nodes. */
static bool transfer_clip(const TableReader *request, Model *model, const Model *source,
                          ModelAnimation *clip, Error *err)
{
    FitSettings fit = read_fit(request);
    fit.hulls = &loader_of(request->lua)->models.items[read_int(request, "model")].hulls;
    return clip_fit(&model->arena, model, source, &fit, clip, err);
}

static bool adapt(const TableReader *request, Model *model, ModelAnimation *clip, Error *err)
{
    const Model *source = loader_of(request->lua)->models.items[read_int(request, "from")].model;
    *clip = source->animations[read_int(request, "animation")];
    if (read_flag(request, "trims"))
        *clip = clip_trim(&model->arena, clip, (float)read_number(request, "start"),
                          (float)read_number(request, "stop"));
    if (!transfer_clip(request, model, source, clip, err))
        return false;
    float closing = (float)read_number(request, "closing");
    if (closing > 0)
        *clip = clip_close_loop(&model->arena, model, clip, closing, read_int(request, "traveller"),
                                read_flag(request, "keep_yaw"), read_flag(request, "keep_height"));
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
    TableReader request = table_reader(lua);
    Model *model = loader_of(lua)->models.items[read_int(&request, "model")].model;
    ModelAnimation clip;
    Error err;
    bool done = adapt(&request, model, &clip, &err);
    watchdog_charge_outer();
    if (!done)
        return native_push_failure(lua, &err);
    lua_newtable(lua);
    set_integer(lua, "animation", model_add_animation(model, clip) + 1);
    set_number(lua, "duration", clip.duration);
    set_targets(lua, &clip, true);
    set_targets(lua, &clip, false);
    return 1;
}
