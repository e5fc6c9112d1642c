/* The reverse of heap_save.c. The bytes may be from a file, so none is trusted. */
#include "script/barriers.h"
#include "script/baseline.h"
#include "script/handles.h"
#include "script/heap_state.h"
#include "script/iterators.h"
#include "script/serial.h"
#include "script/vars_proxy.h"
#include "script/vector.h"
#include "world/actor_table.h"

typedef struct {
    lua_State *lua;
    ByteReader *reader;
    uint32_t count;
    int vars, baseline, objects; /* indexes of tables on the stack */
} HeapReader;

static void require(const HeapReader *heap, bool holds)
{
    if (!holds || heap->reader->failed)
        luaL_error(heap->lua, "the saved state outside vars does not fit this script");
}

static uint64_t read_word(ByteReader *reader)
{
    uint64_t word;
    read_into(reader, &word, sizeof word);
    return word;
}

static void push_numbered(const HeapReader *heap, int table, lua_Integer number)
{
    require(heap, lua_rawgeti(heap->lua, table, number) != LUA_TNIL);
}

static void push_text(const HeapReader *heap)
{
    uint64_t size = read_word(heap->reader);
    Bytes *rest = &heap->reader->rest;
    require(heap, size <= rest->size);
    lua_pushlstring(heap->lua, (const char *)rest->data, size);
    *rest = (Bytes){rest->data + size, rest->size - size};
}

static void push_actor(const HeapReader *heap, uint32_t id)
{
    Actor *actor = world_actor_with_id(script_of(heap->lua)->world, id);
    require(heap, actor != NULL);
    handle_push_actor(heap->lua, actor);
}

static void push_params(const HeapReader *heap)
{
    uint32_t id = read_varint(heap->reader);
    if (!id) {
        require(heap, script_of(heap->lua)->definition.character_names.count > 0);
        params_push_despawned(heap->lua);
        return;
    }
    push_actor(heap, id);
    lua_getfield(heap->lua, -1, "params");
    lua_remove(heap->lua, -2);
}

static void push_vector(const HeapReader *heap)
{
    double components[4];
    int count = read_u8(heap->reader) ? 4 : 3;
    read_into(heap->reader, components, sizeof(double) * (size_t)count);
    vector_push(heap->lua, components, count);
}

/* With room for as long a list as it was, one with holes has the same length again. */
static void push_table(const HeapReader *heap)
{
    size_t length = read_varint(heap->reader);
    lua_createtable(heap->lua, (int)MIN(length, MIN(heap->reader->rest.size, INT32_MAX)), 0);
}

static void push_closure(const HeapReader *heap)
{
    const Script *script = script_of(heap->lua);
    uint32_t prototype = read_varint(heap->reader);
    require(heap, prototype < (uint32_t)script->prototypes.count);
    barriers_push_closure(heap->lua, (int)prototype);
    baseline_push(heap->lua, BASELINE_GUARD);
    lua_setupvalue(heap->lua, -2, script->prototypes.items[prototype].upvalue_count + 1);
}

static void push_tagged(HeapReader *heap, HeapTag tag);

static void push_iterator(HeapReader *heap)
{
    uint32_t kind = read_varint(heap->reader);
    require(heap, kind < ITERATOR_COUNT);
    const Iterator *iterator = &ITERATORS[kind];
    for (int i = 0; i < iterator->upvalue_count; i++) {
        HeapTag tag = read_u8(heap->reader);
        require(heap, tag != HEAP_ITERATOR);
        push_tagged(heap, tag);
        require(heap, lua_type(heap->lua, -1) == iterator->types[i]);
    }
    lua_pushcclosure(heap->lua, iterator->next, iterator->upvalue_count);
}

static void push_new_object(HeapReader *heap, HeapTag tag)
{
    lua_State *lua = heap->lua;
    require(heap, tag >= HEAP_PARAMS && tag <= HEAP_DESPAWNED);
    if (tag == HEAP_PARAMS)
        push_params(heap);
    else if (tag == HEAP_VECTOR)
        push_vector(heap);
    else if (tag == HEAP_TABLE)
        push_table(heap);
    else if (tag == HEAP_CLOSURE)
        push_closure(heap);
    else if (tag == HEAP_ITERATOR)
        push_iterator(heap);
    else
        handle_push_despawned(lua, read_varint(heap->reader));
    if (serial_exists(lua, -1))
        serial_restore(lua, -1, read_word(heap->reader));
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, heap->objects, ++heap->count);
}

static void push_tagged(HeapReader *heap, HeapTag tag)
{
    lua_State *lua = heap->lua;
    ByteReader *reader = heap->reader;
    double number;
    switch (tag) {
    case HEAP_NIL:
        lua_pushnil(lua);
        break;
    case HEAP_FALSE:
    case HEAP_TRUE:
        lua_pushboolean(lua, tag == HEAP_TRUE);
        break;
    case HEAP_INTEGER:
        lua_pushinteger(lua, (lua_Integer)read_word(reader));
        break;
    case HEAP_NUMBER:
        read_into(reader, &number, sizeof number);
        lua_pushnumber(lua, number);
        break;
    case HEAP_TEXT:
        push_text(heap);
        break;
    case HEAP_BASELINE:
        push_numbered(heap, heap->baseline, (lua_Integer)read_word(reader));
        break;
    case HEAP_VARS:
    case HEAP_AGAIN:
        push_numbered(heap, tag == HEAP_VARS ? heap->vars : heap->objects, read_varint(reader));
        break;
    case HEAP_WORLD:
        handle_push_world(lua);
        break;
    case HEAP_ACTOR:
        push_actor(heap, read_varint(reader));
        break;
    default:
        push_new_object(heap, tag);
    }
}

/* Returns false, and pushes nothing, at the end of a run of values. */
static bool push_next(HeapReader *heap)
{
    HeapTag tag = read_u8(heap->reader);
    require(heap, true);
    if (tag != HEAP_END)
        push_tagged(heap, tag);
    return tag != HEAP_END;
}

static void push_value(HeapReader *heap)
{
    require(heap, push_next(heap));
}

/* The rest fill the object on top of the stack, and may leave more above it. */
static void fill_table(HeapReader *heap)
{
    lua_State *lua = heap->lua;
    int table = lua_gettop(lua);
    TableForm form = read_u8(heap->reader);
    if (form == FORM_PLAIN) {
        push_value(heap);
        require(heap, lua_isnil(lua, -1) || lua_istable(lua, -1));
        baseline_set_metatable(lua, table);
    } else {
        baseline_clear_table(lua, table);
        proxy_wrap(lua, table, form == FORM_VARS_LIST);
        proxy_value(lua, table, table, read_u8(heap->reader));
    }
    proxy_push_contents(lua, table);
    while (push_next(heap)) {
        push_value(heap);
        lua_rawset(lua, -3);
    }
}

/* Reads the index of one of the closure's upvalues, not counting its guard. */
static int read_upvalue_index(const HeapReader *heap)
{
    lua_State *lua = heap->lua;
    int prototype = barriers_prototype(lua, -1), kind = iterator_find(lua, -1);
    int index = read_u8(heap->reader);
    require(heap, prototype >= 0 || kind >= 0);
    int count = kind >= 0 ? ITERATORS[kind].upvalue_count
                          : script_of(lua)->prototypes.items[prototype].upvalue_count;
    require(heap, index >= 1 && index <= count);
    return index;
}

static void assign_variable(HeapReader *heap)
{
    lua_State *lua = heap->lua;
    int index = read_upvalue_index(heap), kind = iterator_find(lua, -1);
    push_value(heap);
    require(heap, kind < 0 || lua_type(lua, -1) == ITERATORS[kind].types[index - 1]);
    lua_setupvalue(lua, -2, index);
}

static void fill_closure(HeapReader *heap, int prototype)
{
    lua_State *lua = heap->lua;
    for (int i = 1; i <= script_of(lua)->prototypes.items[prototype].upvalue_count; i++) {
        UpvalueTag tag = read_u8(heap->reader);
        push_value(heap);
        if (tag == UPVALUE_OWN) {
            lua_setupvalue(lua, -2, i);
        } else {
            require(heap, !lua_iscfunction(lua, -1));
            lua_upvaluejoin(lua, -2, i, -1, read_upvalue_index(heap));
            lua_pop(lua, 1);
        }
    }
}

static void fill_despawned(HeapReader *heap)
{
    luaL_getmetafield(heap->lua, -1, "__index");
    for (int i = 0; i < COUNT_OF(DESPAWNED_FIELDS); i++) {
        push_value(heap);
        lua_setfield(heap->lua, -2, DESPAWNED_FIELDS[i]);
    }
}

void heap_state_begin_load(lua_State *lua, ByteReader *saved)
{
    Script *script = script_of(lua);
    if (script->has_heap_state)
        baseline_restore(lua);
    lua_newtable(lua);
    if (read_word(saved) != script->code_hash)
        saved->rest.size = 0;
    script->has_heap_state |= saved->rest.size > 0;
    baseline_push(lua, BASELINE_OBJECTS);
    while (read_u8(saved) == HEAP_BASELINE) {
        bool found = lua_rawgeti(lua, -1, (lua_Integer)read_word(saved)) == LUA_TTABLE;
        uint32_t number = read_varint(saved);
        if (!found) {
            lua_pop(lua, 1);
            continue;
        }
        baseline_before_write(lua, -1);
        baseline_clear_table(lua, -1);
        lua_rawseti(lua, -3, number);
    }
    lua_pop(lua, 1);
}

void heap_state_finish_load(lua_State *lua, ByteReader *saved, int vars)
{
    if (!saved->rest.size)
        return;
    int top = lua_gettop(lua);
    HeapReader heap = {lua, saved, 0, vars, top + 1, top + 2};
    luaL_checkstack(lua, 32, NULL);
    baseline_push(lua, BASELINE_OBJECTS);
    lua_newtable(lua);
    for (; read_u8(saved) == HEAP_BASELINE; lua_settop(lua, heap.objects)) {
        push_tagged(&heap, HEAP_BASELINE);
        require(&heap, lua_istable(lua, -1) && !proxy_field(lua, -1, PROXY_DEPTH));
        baseline_before_write(lua, -1);
        fill_table(&heap);
    }
    for (; push_next(&heap); lua_settop(lua, heap.objects))
        assign_variable(&heap);
    for (lua_Integer number = 1; number <= heap.count; number++) {
        int type = lua_rawgeti(lua, heap.objects, number);
        int prototype = barriers_prototype(lua, -1);
        if (type == LUA_TTABLE)
            fill_table(&heap);
        else if (prototype >= 0)
            fill_closure(&heap, prototype);
        else if (handle_test_actor(lua, -1))
            fill_despawned(&heap);
        lua_settop(lua, heap.objects);
    }
    lua_settop(lua, top);
}
