/* Objects are numbered as they are met, and their contents follow in that order, so that nothing
 * recurses however long a chain of them is. */
#include <string.h>

#include "script/barriers.h"
#include "script/baseline.h"
#include "script/handles.h"
#include "script/heap_state.h"
#include "script/iterators.h"
#include "script/serial.h"
#include "script/vars_proxy.h"
#include "script/vector.h"

typedef struct {
    lua_State *lua;
    Buffer *out;
    lua_Integer first_vars;
    uint32_t count;
    /* Indexes of tables on the stack. `numbers` is by object, and `holders` by lua_upvalueid. */
    int ids, originals, variables, objects, numbers, holders;
} Saver;

static void put_word(Saver *saver, uint64_t word)
{
    buffer_add(saver->out, &word, sizeof word);
}

static void put_tag(Saver *saver, int tag)
{
    buffer_add_byte(saver->out, (uint8_t)tag);
}

/* Pushes what the table at `table` has for the key at `key`, and returns its type. */
static int look_up(lua_State *lua, int table, int key)
{
    lua_pushvalue(lua, key);
    return lua_rawget(lua, table);
}

static bool find_integer(lua_State *lua, int table, int key, lua_Integer *found)
{
    bool has = look_up(lua, table, key) != LUA_TNIL;
    *found = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return has;
}

/* The table's number among the vars' from 1, or 0 if vars do not hold it. */
static uint32_t number_in_vars(const Saver *saver, int index)
{
    lua_Integer number = proxy_field(saver->lua, index, PROXY_NUMBER);
    return number >= saver->first_vars ? (uint32_t)(number - saver->first_vars + 1) : 0;
}

static void put_value(Saver *saver, int index);

static void put_popped(Saver *saver)
{
    put_value(saver, lua_gettop(saver->lua));
    lua_pop(saver->lua, 1);
}

static void put_function(Saver *saver, int index)
{
    int prototype = barriers_prototype(saver->lua, index), kind = iterator_find(saver->lua, index);
    if (prototype < 0 && kind < 0)
        luaL_error(saver->lua, "the script keeps a built-in function that cannot be saved");
    put_tag(saver, prototype >= 0 ? HEAP_CLOSURE : HEAP_ITERATOR);
    write_varint(saver->out, (uint32_t)MAX(prototype, kind));
    for (int i = 1; kind >= 0 && lua_getupvalue(saver->lua, index, i); i++)
        put_popped(saver);
}

static void put_userdata(Saver *saver, int index)
{
    lua_State *lua = saver->lua;
    const Vector *vector = vector_test(lua, index);
    const ActorHandle *handle = handle_test_actor(lua, index);
    if (vector) {
        put_tag(saver, HEAP_VECTOR);
        put_tag(saver, vector->count == 4);
        buffer_add(saver->out, vector->at, sizeof(double) * (size_t)vector->count);
    } else if (handle) {
        put_tag(saver, HEAP_DESPAWNED);
        write_varint(saver->out, handle->id);
    } else {
        const Actor *actor = params_actor(lua, index);
        put_tag(saver, HEAP_PARAMS);
        write_varint(saver->out, actor ? actor->id : 0);
    }
}

static void put_new_object(Saver *saver, int index)
{
    lua_State *lua = saver->lua;
    if (lua_istable(lua, index)) {
        put_tag(saver, HEAP_TABLE);
        write_varint(saver->out, (uint32_t)lua_rawlen(lua, index));
    } else if (lua_isfunction(lua, index)) {
        put_function(saver, index);
    } else {
        put_userdata(saver, index);
    }
    if (serial_exists(lua, index))
        put_word(saver, serial_get(lua, index));
    lua_pushvalue(lua, index);
    lua_rawseti(lua, saver->objects, ++saver->count);
    lua_pushvalue(lua, index);
    lua_pushinteger(lua, saver->count);
    lua_rawset(lua, saver->numbers);
}

static void put_object(Saver *saver, int index)
{
    lua_State *lua = saver->lua;
    const ActorHandle *handle = handle_test_actor(lua, index);
    lua_Integer number;
    if (handle && handle->actor) {
        put_tag(saver, HEAP_ACTOR);
        write_varint(saver->out, handle->id);
    } else if (find_integer(lua, saver->ids, index, &number)) {
        put_tag(saver, HEAP_BASELINE);
        put_word(saver, (uint64_t)number);
    } else if (find_integer(lua, saver->numbers, index, &number)) {
        put_tag(saver, HEAP_AGAIN);
        write_varint(saver->out, (uint32_t)number);
    } else if (number_in_vars(saver, index)) {
        put_tag(saver, HEAP_VARS);
        write_varint(saver->out, number_in_vars(saver, index));
    } else if (handle_is_world(lua, index)) {
        put_tag(saver, HEAP_WORLD);
    } else {
        put_new_object(saver, index);
    }
}

static uint64_t bits_of_number(lua_State *lua, int index)
{
    uint64_t bits = (uint64_t)lua_tointeger(lua, index);
    if (!lua_isinteger(lua, index))
        memcpy(&bits, &(double){lua_tonumber(lua, index)}, sizeof bits);
    return bits;
}

static void put_value(Saver *saver, int index)
{
    lua_State *lua = saver->lua;
    int type = lua_type(lua, index);
    if (type == LUA_TNIL) {
        put_tag(saver, HEAP_NIL);
    } else if (type == LUA_TBOOLEAN) {
        put_tag(saver, lua_toboolean(lua, index) ? HEAP_TRUE : HEAP_FALSE);
    } else if (type == LUA_TNUMBER) {
        put_tag(saver, lua_isinteger(lua, index) ? HEAP_INTEGER : HEAP_NUMBER);
        put_word(saver, bits_of_number(lua, index));
    } else if (type == LUA_TSTRING) {
        put_tag(saver, HEAP_TEXT);
        put_word(saver, lua_rawlen(lua, index));
        buffer_add(saver->out, lua_tostring(lua, index), lua_rawlen(lua, index));
    } else {
        put_object(saver, index);
    }
}

/* Of the two values on top of the stack. Unlike ==, it tells 1 from 1.0, and 0.0 from -0.0. */
static bool are_identical(lua_State *lua)
{
    if (lua_type(lua, -1) != LUA_TNUMBER || lua_type(lua, -2) != LUA_TNUMBER)
        return lua_rawequal(lua, -1, -2);
    return lua_isinteger(lua, -1) == lua_isinteger(lua, -2) &&
           bits_of_number(lua, -1) == bits_of_number(lua, -2);
}

/* Those that differ from the table at `original`, or with 0, all. */
static void put_entries(Saver *saver, int table, int original)
{
    lua_State *lua = saver->lua;
    int key = lua_gettop(lua) + 1;
    for (lua_pushnil(lua); lua_next(lua, table); lua_settop(lua, key)) {
        if (original && look_up(lua, original, key) != LUA_TNIL && are_identical(lua))
            continue;
        put_value(saver, key);
        put_value(saver, key + 1);
    }
    for (lua_pushnil(lua); original && lua_next(lua, original); lua_settop(lua, key)) {
        if (look_up(lua, table, key) == LUA_TNIL) {
            put_value(saver, key);
            put_tag(saver, HEAP_NIL);
        }
    }
    lua_settop(lua, key - 1);
    put_tag(saver, HEAP_END);
}

/* One that vars no longer hold still has its writes checked. */
static void put_table(Saver *saver, int table, int original)
{
    lua_State *lua = saver->lua;
    proxy_push_contents(lua, table);
    if (lua_rawequal(lua, table, -1)) {
        put_tag(saver, FORM_PLAIN);
        if (!lua_getmetatable(lua, table))
            lua_pushnil(lua);
        put_popped(saver);
        put_entries(saver, table, original);
    } else {
        put_tag(saver, proxy_is_list(lua, table) ? FORM_VARS_LIST : FORM_VARS_MAP);
        put_tag(saver, (int)MIN(proxy_field(lua, table, PROXY_DEPTH), UINT8_MAX));
        put_entries(saver, lua_gettop(lua), 0);
    }
    lua_pop(lua, 1);
}

/* A closure that has the variable on top of the stack, and its index there. */
static void put_variable(Saver *saver)
{
    lua_rawgeti(saver->lua, -1, VARIABLE_CLOSURE);
    put_popped(saver);
    lua_rawgeti(saver->lua, -1, VARIABLE_INDEX);
    put_tag(saver, (int)lua_tointeger(saver->lua, -1));
    lua_pop(saver->lua, 1);
}

static void put_upvalues(Saver *saver, int closure, lua_Integer number)
{
    lua_State *lua = saver->lua;
    int prototype = barriers_prototype(lua, closure), top = lua_gettop(lua);
    for (int i = 1; i <= script_of(lua)->prototypes.items[prototype].upvalue_count; i++) {
        const void *variable = lua_upvalueid(lua, closure, i);
        if (lua_rawgetp(lua, saver->variables, variable) != LUA_TNIL) {
            put_tag(saver, UPVALUE_SHARED);
            put_variable(saver);
        } else if (lua_rawgetp(lua, saver->holders, variable) != LUA_TNIL) {
            put_tag(saver, UPVALUE_SHARED);
            put_tag(saver, HEAP_AGAIN);
            write_varint(saver->out, (uint32_t)(lua_tointeger(lua, -1) >> 8));
            put_tag(saver, (int)(lua_tointeger(lua, -1) & 0xff));
        } else {
            lua_pushinteger(lua, number << 8 | i);
            lua_rawsetp(lua, saver->holders, variable);
            put_tag(saver, UPVALUE_OWN);
            lua_getupvalue(lua, closure, i);
            put_popped(saver);
        }
        lua_settop(lua, top);
    }
}

static void put_contents(Saver *saver, int object, lua_Integer number)
{
    lua_State *lua = saver->lua;
    if (lua_istable(lua, object))
        put_table(saver, object, 0);
    else if (lua_isfunction(lua, object) && !lua_iscfunction(lua, object))
        put_upvalues(saver, object, number);
    for (int i = 0; handle_test_actor(lua, object) && i < COUNT_OF(DESPAWNED_FIELDS); i++) {
        lua_getfield(lua, object, DESPAWNED_FIELDS[i]);
        put_popped(saver);
    }
}

static void put_written_tables(Saver *saver, bool in_vars)
{
    lua_State *lua = saver->lua;
    int table = lua_gettop(lua) + 1;
    for (lua_pushnil(lua); lua_next(lua, saver->originals); lua_settop(lua, table)) {
        uint32_t number = number_in_vars(saver, table);
        if (in_vars != (number > 0))
            continue;
        put_value(saver, table);
        if (in_vars)
            write_varint(saver->out, number);
        else
            put_table(saver, table, table + 1);
    }
    put_tag(saver, HEAP_END);
}

static void put_assigned_variables(Saver *saver)
{
    lua_State *lua = saver->lua;
    int key = lua_gettop(lua) + 1, variable = key + 1, closure = key + 2, now = key + 4;
    for (lua_pushnil(lua); lua_next(lua, saver->variables); lua_settop(lua, key)) {
        lua_rawgeti(lua, variable, VARIABLE_CLOSURE);
        lua_rawgeti(lua, variable, VARIABLE_INDEX);
        lua_getupvalue(lua, closure, (int)lua_tointeger(lua, -1));
        lua_rawgeti(lua, variable, VARIABLE_ORIGINAL);
        if (are_identical(lua))
            continue;
        lua_pushvalue(lua, variable);
        put_variable(saver);
        put_value(saver, now);
    }
    put_tag(saver, HEAP_END);
}

void heap_state_save(lua_State *lua, lua_Integer first, Buffer *out)
{
    int top = lua_gettop(lua);
    Saver saver = {lua, out, first, 0, top + 1, top + 2, top + 3, top + 4, top + 5, top + 6};
    luaL_checkstack(lua, 32, NULL);
    baseline_push(lua, BASELINE_IDS);
    baseline_push(lua, BASELINE_ORIGINALS);
    baseline_push(lua, BASELINE_VARIABLES);
    while (lua_gettop(lua) < saver.holders)
        lua_newtable(lua);
    put_word(&saver, script_of(lua)->code_hash);
    put_written_tables(&saver, true);
    put_written_tables(&saver, false);
    put_assigned_variables(&saver);
    for (lua_Integer number = 1; number <= saver.count; number++) {
        lua_rawgeti(lua, saver.objects, number);
        put_contents(&saver, lua_gettop(lua), number);
        lua_pop(lua, 1);
    }
    lua_settop(lua, top);
}
