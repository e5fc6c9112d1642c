/* Describes a model's morphs and expressions to the Lua compiler. */
#include "load/native.h"
#include "script/fields.h"

static void set_morphs(lua_State *lua, const Model *model)
{
    lua_newtable(lua);
    for (int node = 0; node < model->node_names.count; node++) {
        for (int i = 0; i < model->nodes[node].morph_count; i++) {
            int morph = model->nodes[node].first_morph + i;
            lua_newtable(lua);
            set_text(lua, "name", model->morph_names.items[morph]);
            set_integer(lua, "node", node + 1);
            lua_rawseti(lua, -2, morph + 1);
        }
    }
    lua_setfield(lua, -2, "morphs");
}

static void push_expression(lua_State *lua, const VrmExpression *expression)
{
    static const char *const overrides[] = {"none", "block", "blend"};
    lua_newtable(lua);
    set_text(lua, "name", expression->name);
    set_text(lua, "file_name", expression->file_name);
    set_text(lua, "blink", overrides[expression->blink]);
    set_text(lua, "look_at", overrides[expression->look_at]);
    set_text(lua, "mouth", overrides[expression->mouth]);
    set_flag(lua, "binary", expression->is_binary);
    lua_newtable(lua);
    for (int i = 0; i < expression->bind_count; i++) {
        lua_newtable(lua);
        set_integer(lua, "morph", expression->binds[i].morph);
        set_number(lua, "weight", expression->binds[i].weight);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "binds");
}

void native_set_morphs(lua_State *lua, const Model *model)
{
    set_morphs(lua, model);
    lua_newtable(lua);
    for (int i = 0; model->vrm && i < model->vrm->expression_count; i++) {
        push_expression(lua, &model->vrm->expressions[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "expressions");
}

/* A curve's keys are joined by straight lines. */
enum { PIECES_OF_A_CUBIC = 16 };

typedef struct {
    lua_State *lua;
    const Channel *channel;
    float start, stop;
} ExpressionKeys;

static void append_key(const ExpressionKeys *excerpt, float time, float weight)
{
    lua_State *lua = excerpt->lua;
    lua_createtable(lua, 2, 0);
    lua_pushnumber(lua, time - excerpt->start);
    lua_rawseti(lua, -2, 1);
    lua_pushnumber(lua, CLAMP(weight, 0, 1));
    lua_rawseti(lua, -2, 2);
    append(lua);
}

/* A jump is two keys at one time. */
static void append_keys_at(const ExpressionKeys *excerpt, float time)
{
    float before[3], after[3];
    channel_evaluate_before(excerpt->channel, time, before);
    channel_evaluate(excerpt->channel, time, after);
    if (before[0] != after[0] && time > excerpt->start)
        append_key(excerpt, time, before[0]);
    append_key(excerpt, time, after[0]);
}

static void push_keys(const ExpressionKeys *excerpt)
{
    const Channel *channel = excerpt->channel;
    int pieces = channel->interpolation == INTERPOLATE_CUBIC ? PIECES_OF_A_CUBIC : 1;
    float last = excerpt->start;
    lua_newtable(excerpt->lua);
    append_keys_at(excerpt, last);
    for (int key = 0; key < channel->key_count; key++) {
        float from = channel->times[key], to = channel->times[MIN(key + 1, channel->key_count - 1)];
        for (int piece = 0; piece < pieces; piece++) {
            float time = from + (to - from) * (float)piece / (float)pieces;
            if (time > last && time < excerpt->stop)
                append_keys_at(excerpt, last = time);
        }
    }
    append_keys_at(excerpt, excerpt->stop);
}

int native_read_expression_keys(lua_State *lua)
{
    const Model *model = loader_of(lua)->models.items[luaL_checkinteger(lua, 1)].model;
    const ModelAnimation *clip = &model->animations[luaL_checkinteger(lua, 2)];
    ExpressionKeys excerpt = {lua, NULL, (float)luaL_checknumber(lua, 3),
                              (float)luaL_checknumber(lua, 4)};
    lua_newtable(lua);
    for (int i = 0; i < model->vrm->expression_count; i++) {
        const VrmExpression *expression = &model->vrm->expressions[i];
        for (int j = 0; j < clip->channel_count; j++) {
            excerpt.channel = &clip->channels[j];
            if (excerpt.channel->kind != CHANNEL_POSITION ||
                excerpt.channel->target != expression->node)
                continue;
            push_keys(&excerpt);
            lua_setfield(lua, -2, expression->name);
        }
    }
    return 1;
}
