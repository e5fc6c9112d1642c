#include "script/reachable.h"

#include "base/hash.h"
#include "script/barriers.h"
#include "script/baseline.h"
#include "script/iterators.h"
#include "script/serial.h"
#include "script/vector.h"

/* The stack of record_all. The first few are those of BaselineTable. */
enum {
    GUARD = 1,
    IDS,
    OBJECTS,
    ORIGINALS,
    VARIABLES,
    QUEUE,
    LINKED, /* the objects that PARENT leads to */
    NEWINDEX_TABLES,
    PARENT,
};

/* A way from one object to another. Lua goes through a table in an order that differs from run to
 * run, so these are sorted before they are followed. */
typedef struct {
    uint64_t label;
    uint64_t serial; /* of a key that is an object, and so has no label of its own */
    int slot;        /* in LINKED */
} Link;

static int compare_links(const void *left, const void *right)
{
    const Link *a = left, *b = right;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* Pops what the link leads to. */
static void add_link(lua_State *lua, Link link)
{
    Buffer *links = &script_of(lua)->scratch;
    if (lua_type(lua, -1) < LUA_TTABLE) {
        lua_pop(lua, 1);
        return;
    }
    link.slot = (int)(links->size / sizeof link) + 1;
    lua_rawseti(lua, LINKED, link.slot);
    buffer_add(links, &link, sizeof link);
}

static Link link_by_key(lua_State *lua, int key)
{
    const Vector *vector = vector_test(lua, key);
    Link link = {.label = (uint64_t)lua_type(lua, key) * 2 + (uint64_t)lua_toboolean(lua, key)};
    if (lua_type(lua, key) == LUA_TSTRING)
        link.label = hash_bytes(link.label, lua_tostring(lua, key), lua_rawlen(lua, key));
    else if (lua_isinteger(lua, key))
        link.label = hash_word(link.label, (uint64_t)lua_tointeger(lua, key));
    else if (lua_type(lua, key) == LUA_TNUMBER)
        link.label = hash_bytes(0, &(double){lua_tonumber(lua, key)}, sizeof(double));
    else if (vector)
        link.label = hash_bytes(link.label, vector->at, sizeof(double) * (size_t)vector->count);
    else if (serial_exists(lua, key))
        link.serial = serial_get(lua, key);
    return link;
}

static void link_table(lua_State *lua)
{
    lua_pushvalue(lua, PARENT);
    baseline_guard(lua, GUARD);
    for (lua_pushnil(lua); lua_next(lua, PARENT);) {
        if (lua_type(lua, -1) < LUA_TTABLE && lua_type(lua, -2) < LUA_TTABLE) {
            lua_pop(lua, 1);
            continue;
        }
        Link link = link_by_key(lua, -2);
        add_link(lua, link);
        lua_pushvalue(lua, -1);
        add_link(lua, (Link){~link.label, .serial = link.serial});
    }
    if (lua_getmetatable(lua, PARENT))
        add_link(lua, (Link){0});
    lua_pushliteral(lua, "__newindex");
    if (lua_rawget(lua, PARENT) == LUA_TTABLE)
        lua_rawseti(lua, NEWINDEX_TABLES, (lua_Integer)lua_rawlen(lua, NEWINDEX_TABLES) + 1);
}

static void link_upvalue(lua_State *lua, int index)
{
    const void *variable = lua_upvalueid(lua, PARENT, index);
    if (lua_rawgetp(lua, VARIABLES, variable) == LUA_TNIL) {
        lua_createtable(lua, VARIABLE_ORIGINAL, 0);
        lua_pushvalue(lua, PARENT);
        lua_rawseti(lua, -2, VARIABLE_CLOSURE);
        lua_pushinteger(lua, index);
        lua_rawseti(lua, -2, VARIABLE_INDEX);
        lua_getupvalue(lua, PARENT, index);
        lua_rawseti(lua, -2, VARIABLE_ORIGINAL);
        lua_rawsetp(lua, VARIABLES, variable);
    }
    lua_pop(lua, 1);
    lua_getupvalue(lua, PARENT, index);
    add_link(lua, (Link){.label = (uint64_t)index});
}

/* Other built-in functions keep nothing that a script can change. */
static void link_function(lua_State *lua)
{
    Script *script = script_of(lua);
    int number = barriers_prototype(lua, PARENT), iterator = iterator_find(lua, PARENT);
    for (int i = 0; number >= 0 && i < script->prototypes.items[number].upvalue_count; i++) {
        link_upvalue(lua, i + 1);
        lua_pushinteger(lua, script->prototypes.items[number].variables[i]);
        baseline_guard(lua, GUARD);
    }
    for (int i = 0; iterator >= 0 && i < ITERATORS[iterator].upvalue_count; i++) {
        link_upvalue(lua, i + 1);
        script->has_heap_state = true;
    }
}

/* Pops an object, which joins the queue unless it has an id already. */
static void identify(lua_State *lua, uint64_t id)
{
    int object = lua_gettop(lua);
    lua_pushvalue(lua, object);
    if (lua_rawget(lua, IDS) == LUA_TNIL) {
        while (lua_rawgeti(lua, OBJECTS, (lua_Integer)id) != LUA_TNIL) {
            lua_pop(lua, 1);
            id = hash_word(id, 1);
        }
        lua_pushvalue(lua, object);
        lua_rawseti(lua, OBJECTS, (lua_Integer)id);
        lua_pushvalue(lua, object);
        lua_pushinteger(lua, (lua_Integer)id);
        lua_rawset(lua, IDS);
        lua_pushvalue(lua, object);
        lua_rawseti(lua, QUEUE, (lua_Integer)lua_rawlen(lua, QUEUE) + 1);
    }
    lua_settop(lua, object - 1);
}

static void follow_links(lua_State *lua)
{
    const Buffer *buffer = &script_of(lua)->scratch;
    Link *links = (Link *)buffer->data;
    size_t count = buffer->size / sizeof *links;
    lua_pushvalue(lua, PARENT);
    lua_rawget(lua, IDS);
    uint64_t parent = (uint64_t)lua_tointeger(lua, -1), repeats = 0;
    if (count)
        qsort(links, count, sizeof *links, compare_links);
    for (size_t i = 0; i < count; i++) {
        repeats = i && links[i].label == links[i - 1].label ? repeats + 1 : 0;
        lua_rawgeti(lua, LINKED, links[i].slot);
        identify(lua, hash_word(hash_word(parent, links[i].label), repeats));
    }
}

/* Breadth first, since a chain of tables may be longer than the C stack is deep. */
static int record_all(lua_State *lua)
{
    for (BaselineTable table = 0; table < BASELINE_TABLE_COUNT; table++)
        baseline_push(lua, table);
    while (lua_gettop(lua) < PARENT)
        lua_newtable(lua);
    lua_rotate(lua, 1, -1);
    identify(lua, 1);
    for (lua_Integer next = 1; lua_rawgeti(lua, QUEUE, next) != LUA_TNIL; next++) {
        script_of(lua)->scratch.size = 0;
        if (lua_istable(lua, PARENT))
            link_table(lua);
        else
            link_function(lua);
        follow_links(lua);
        lua_settop(lua, PARENT - 1);
    }
    /* Lua writes to these without a barrier. */
    for (lua_Integer i = 1; lua_rawgeti(lua, NEWINDEX_TABLES, i) != LUA_TNIL; i++) {
        baseline_before_write(lua, -1);
        lua_pop(lua, 1);
    }
    return 0;
}

void reachable_record(lua_State *lua)
{
    lua_pushcfunction(lua, record_all);
    lua_insert(lua, -2);
    lua_call(lua, 1, 0);
}
