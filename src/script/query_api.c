/* The world's queries in Lua. They only read, so any function may use them. */
#include <string.h>

#include "hits/level_query.h"
#include "hits/query.h"
#include "script/callback.h"
#include "script/errors.h"
#include "script/fields.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/options.h"
#include "script/vars_proxy.h"
#include "script/vector.h"

enum { OPTIONS = 2 };

static const double *required(lua_State *lua, const char *key, const double *value)
{
    if (!value)
        script_fail(lua, "the query needs `%s`", key);
    return value;
}

typedef struct {
    const char **items;
    int count;
} Texts;

/* An actor that has gone has no name left, and is given one that nobody can have. */
static const char *name_at(lua_State *lua, const char *what)
{
    const ActorHandle *handle = handle_test_actor(lua, -1);
    if (handle)
        return handle->actor ? handle->actor->name : "";
    return script_check_text(lua, -1, what);
}

/* One name or a list of them. They are kept in a userdata that stays on the stack. */
static Texts names_option(lua_State *lua, const char *key, const char *what)
{
    if (!option_push(lua, OPTIONS, key))
        return (Texts){0};
    if (lua_istable(lua, -1)) {
        proxy_push_contents(lua, -1);
    } else {
        lua_createtable(lua, 1, 0);
        lua_pushvalue(lua, -2);
        lua_rawseti(lua, -2, 1);
    }
    Texts texts = {.count = (int)lua_rawlen(lua, -1)};
    texts.items = lua_newuserdatauv(lua, sizeof(char *) * (size_t)texts.count, 0);
    for (int i = 0; i < texts.count; i++) {
        lua_rawgeti(lua, -2, i + 1);
        texts.items[i] = name_at(lua, what);
        lua_pop(lua, 1);
    }
    return texts;
}

static void set_point(lua_State *lua, const char *key, DVec3 point)
{
    vector_push(lua, (const double[]){point.x, point.y, point.z}, 3);
    lua_setfield(lua, -2, key);
}

static void push_hit(lua_State *lua, const Hit *hit)
{
    lua_createtable(lua, 0, 6);
    if (hit->actor)
        set_text(lua, "actor", hit->actor);
    set_text(lua, hit->actor ? "hitbox" : "level", hit->name);
    set_number(lua, "distance", hit->distance);
    set_point(lua, "position", hit->position);
    set_point(lua, "normal", hit->normal);
    lua_createtable(lua, hit->tags->count, 0);
    for (int i = 0; i < hit->tags->count; i++) {
        lua_pushstring(lua, hit->tags->items[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "tags");
}

/* Reads the options that all queries have, and returns the list of hits. */
static int answer(lua_State *lua, Query query)
{
    query.skips_hitboxes =
        option_push(lua, OPTIONS, "hitboxes") && !option_flag(lua, OPTIONS, "hitboxes");
    if (!query.skips_hitboxes)
        script_interact_with_all(lua);
    double time, rate, limit;
    query.time = option_number(lua, OPTIONS, "time", &time);
    query.rate = option_number(lua, OPTIONS, "rate", &rate);
    const char *format = option_text(lua, OPTIONS, "format");
    query.as_recipes = format && strcmp(format, "recipe") == 0;
    if (format && !query.as_recipes && strcmp(format, "packed") != 0)
        script_fail(lua, "format must be \"packed\" or \"recipe\", not \"%s\"", format);
    query.limit = option_number(lua, OPTIONS, "limit", &limit);
    Texts ignore = names_option(lua, "ignore", "each entry of ignore");
    Texts tags = names_option(lua, "tags", "a tag");
    Texts levels = names_option(lua, "levels", "a level");
    World *world = script_of(lua)->world;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    query.ignore = names_build(scratch, ignore.items, ignore.count);
    query.tags = names_build(scratch, tags.items, tags.count);
    Names level_names =
        levels.items ? names_build(scratch, levels.items, levels.count) : (Names){0};
    query.levels = levels.items ? &level_names : NULL;
    Hits hits;
    Error err;
    bool found = (query_interact_with_levels(world, &query) || FAIL(&err, OUTSIDE_SUBSET)) &&
                 world_query(world, &query, scratch, &hits, &err);
    /* Before anything that can fail. The hits stay as they are until scratch is next used. */
    arena_rewind(scratch, mark);
    if (!found)
        callback_fail(lua, err.message);
    lua_createtable(lua, hits.count, 0);
    for (int i = 0; i < hits.count; i++) {
        push_hit(lua, &hits.items[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static void begin(lua_State *lua, const char *const *keys, int count)
{
    lua_settop(lua, OPTIONS);
    handle_check_world(lua);
    luaL_checkstack(lua, LUA_MINSTACK + count, NULL);
    options_check(lua, OPTIONS, keys, count);
}

static int cast(lua_State *lua, QueryKind kind)
{
    static const char *const keys[] = {"origin", "direction", "distance", "time",
                                       "rate",   "format",    "ignore",   "tags",
                                       "limit",  "levels",    "hitboxes", "radius"};
    begin(lua, keys, COUNT_OF(keys) - (kind == QUERY_RAY));
    double origin[3], direction[3], distance, radius;
    Query query = {.kind = kind, .distance = option_number(lua, OPTIONS, "distance", &distance)};
    query.origin = required(lua, "origin", option_vector(lua, OPTIONS, "origin", origin, 3));
    query.direction =
        required(lua, "direction", option_vector(lua, OPTIONS, "direction", direction, 3));
    if (kind == QUERY_SWEEP)
        query.radius = required(lua, "radius", option_number(lua, OPTIONS, "radius", &radius));
    return answer(lua, query);
}

int query_raycast(lua_State *lua)
{
    return cast(lua, QUERY_RAY);
}

int query_sweep(lua_State *lua)
{
    return cast(lua, QUERY_SWEEP);
}

int query_overlap(lua_State *lua)
{
    static const char *const keys[] = {"position", "radius", "to",      "size",   "rotation",
                                       "time",     "rate",   "format",  "ignore", "tags",
                                       "limit",    "levels", "hitboxes"};
    begin(lua, keys, COUNT_OF(keys));
    double position[3], to[3], size[3], rotation[4], radius;
    Query query = {.kind = QUERY_OVERLAP, .radius = option_number(lua, OPTIONS, "radius", &radius)};
    query.origin = required(lua, "position", option_vector(lua, OPTIONS, "position", position, 3));
    query.to = option_vector(lua, OPTIONS, "to", to, 3);
    query.size = option_vector(lua, OPTIONS, "size", size, 3);
    query.rotation = option_vector(lua, OPTIONS, "rotation", rotation, 4);
    return answer(lua, query);
}
