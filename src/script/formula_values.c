#include "script/formula_values.h"

#include <lualib.h>
#include <string.h>

#include "script/library.h"
#include "script/vector.h"

static const Symbol UNSUPPORTED = {.kind = SYMBOL_UNSUPPORTED};

uint8_t formula_add(FormulaWriter *writer, FormulaStep step)
{
    if (writer->count < MAX_FORMULA_STEPS)
        writer->steps[writer->count] = step;
    return (uint8_t)writer->count++;
}

static Symbol add_number(FormulaWriter *writer, SymbolKind kind, FormulaStep step)
{
    return (Symbol){(uint8_t)kind, .steps = {formula_add(writer, step)}};
}

Symbol symbol_constant(FormulaWriter *writer, SymbolKind kind, double number)
{
    return add_number(writer, kind, (FormulaStep){FORMULA_CONSTANT, .constant = number});
}

Symbol symbol_boolean(FormulaWriter *writer, bool truth)
{
    lua_pushboolean(writer->lua, truth);
    return symbol_of_top(writer);
}

Symbol symbol_nil(FormulaWriter *writer)
{
    lua_pushnil(writer->lua);
    return symbol_of_top(writer);
}

Symbol symbol_vector(FormulaWriter *writer, FormulaOperation operation, int first)
{
    Symbol vector = {.kind = SYMBOL_VECTOR};
    for (int i = 0; i < 3; i++)
        vector.steps[i] = formula_add(writer, (FormulaStep){operation, .index = first + i});
    return vector;
}

Symbol symbol_of_top(FormulaWriter *writer)
{
    lua_State *lua = writer->lua;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    double number = lua_type(lua, -1) == LUA_TNUMBER ? lua_tonumber(lua, -1) : 0;
    if (lua_isinteger(lua, -1))
        return fabs(number) < 0x1p53 ? symbol_constant(writer, SYMBOL_INTEGER, number)
                                     : UNSUPPORTED;
    if (lua_type(lua, -1) == LUA_TNUMBER)
        return symbol_constant(writer, SYMBOL_FLOAT, number);
    if (!lua_isuserdata(lua, -1))
        return (Symbol){SYMBOL_LUA, .slot = lua_gettop(lua)};
    const Vector *known = vector_test(lua, -1);
    if (!known || known->count != 3)
        return UNSUPPORTED;
    Symbol vector = {.kind = SYMBOL_VECTOR};
    for (int i = 0; i < 3; i++)
        vector.steps[i] = symbol_constant(writer, SYMBOL_FLOAT, known->at[i]).steps[0];
    return vector;
}

bool symbol_is_true(const FormulaWriter *writer, Symbol symbol)
{
    return symbol.kind != SYMBOL_LUA || lua_toboolean(writer->lua, symbol.slot);
}

static bool take_test(FormulaWriter *writer, FormulaOperation test, Symbol a, Symbol b)
{
    if (!writer->fails)
        writer->test = formula_add(writer, (FormulaStep){test, .operands = {*a.steps, *b.steps}});
    return !writer->fails;
}

static Symbol read_param(FormulaWriter *writer, const char *name)
{
    int index = names_find(&writer->graph->param_names, name);
    if (index < 0)
        return UNSUPPORTED;
    const Param *param = &writer->graph->params[index];
    if (param->kind == PARAM_VEC3)
        return symbol_vector(writer, FORMULA_CELL, param->cell);
    Symbol cell =
        add_number(writer, SYMBOL_FLOAT, (FormulaStep){FORMULA_CELL, .index = param->cell});
    if (param->kind == PARAM_FLOAT)
        return cell;
    Symbol zero = symbol_constant(writer, SYMBOL_FLOAT, 0);
    if (param->kind != PARAM_INT)
        return symbol_boolean(writer, !take_test(writer, FORMULA_IF_EQUAL, cell, zero));
    /* An integer has no -0. */
    cell = symbol_arithmetic(writer, FORMULA_ADD, cell, zero);
    cell.kind = SYMBOL_INTEGER;
    return cell;
}

/* A missing key is sought in each __index that is a table, as a script's globals are. */
static Symbol read_table(FormulaWriter *writer, int table, int key)
{
    enum { MAX_LINKS = 4 };
    lua_State *lua = writer->lua;
    for (int link = 0; link < MAX_LINKS && lua_istable(lua, table); link++) {
        lua_pushvalue(lua, key);
        if (lua_rawget(lua, table) != LUA_TNIL ||
            luaL_getmetafield(lua, table, "__index") == LUA_TNIL)
            return symbol_of_top(writer);
        table = lua_gettop(lua);
    }
    return UNSUPPORTED;
}

Symbol symbol_index(FormulaWriter *writer, Symbol owner, Symbol key)
{
    lua_State *lua = writer->lua;
    if (key.kind != SYMBOL_LUA || lua_type(lua, key.slot) != LUA_TSTRING)
        return UNSUPPORTED;
    if (owner.kind == SYMBOL_LUA)
        return read_table(writer, owner.slot, key.slot);
    const char *name = lua_tostring(lua, key.slot);
    if (strlen(name) != lua_rawlen(lua, key.slot))
        return UNSUPPORTED;
    if (owner.kind == SYMBOL_PARAMS)
        return read_param(writer, name);
    if (owner.kind == SYMBOL_ACTOR && strcmp(name, "params") == 0)
        return (Symbol){.kind = SYMBOL_PARAMS};
    if (owner.kind == SYMBOL_ACTOR && strcmp(name, "position") == 0)
        return symbol_vector(writer, FORMULA_POSITION, 0);
    if (owner.kind == SYMBOL_VECTOR && strcmp(name, "length") == 0)
        return (Symbol){.kind = SYMBOL_LENGTH_METHOD};
    if (owner.kind == SYMBOL_VECTOR && name[0] >= 'x' && name[0] <= 'z' && !name[1])
        return (Symbol){SYMBOL_FLOAT, .steps = {owner.steps[name[0] - 'x']}};
    return UNSUPPORTED;
}

Symbol symbol_arithmetic(FormulaWriter *writer, FormulaOperation operation, Symbol a, Symbol b)
{
    bool on_vectors = a.kind == SYMBOL_VECTOR && b.kind == SYMBOL_VECTOR &&
                      (operation == FORMULA_ADD || operation == FORMULA_SUBTRACT);
    bool gives_float = a.kind == SYMBOL_FLOAT || b.kind == SYMBOL_FLOAT ||
                       operation == FORMULA_DIVIDE || operation == FORMULA_POWER;
    if (!on_vectors && !(symbol_is_number(a) && symbol_is_number(b) && gives_float))
        return UNSUPPORTED;
    Symbol result = {.kind = on_vectors ? SYMBOL_VECTOR : SYMBOL_FLOAT};
    for (int i = 0; i < (on_vectors ? 3 : 1); i++)
        result.steps[i] =
            formula_add(writer, (FormulaStep){operation, .operands = {a.steps[i], b.steps[i]}});
    return result;
}

Symbol symbol_compare(FormulaWriter *writer, FormulaOperation test, Symbol a, Symbol b)
{
    if (symbol_is_number(a) && symbol_is_number(b))
        return symbol_boolean(writer, take_test(writer, test, a, b));
    /* Tables may have an __eq. */
    if (test != FORMULA_IF_EQUAL || a.kind != SYMBOL_LUA || b.kind != SYMBOL_LUA ||
        lua_istable(writer->lua, a.slot))
        return UNSUPPORTED;
    return symbol_boolean(writer, lua_rawequal(writer->lua, a.slot, b.slot));
}

/* It is sought in a new copy of the library, since a script may have changed its own. */
static bool is_from_math(lua_State *lua, int function, const char *name)
{
    lua_pushcfunction(lua, luaopen_math);
    lua_call(lua, 0, 1);
    lua_getfield(lua, -1, name);
    bool same = lua_tocfunction(lua, -1) == lua_tocfunction(lua, function);
    lua_pop(lua, 2);
    return same;
}

static Symbol call_on_number(FormulaWriter *writer, int function, Symbol x)
{
    FormulaStep step = {
        FORMULA_APPLY, {*x.steps}, .function = library_unary(writer->lua, function)};
    if (!step.function && is_from_math(writer->lua, function, "sqrt"))
        step.function = sqrt;
    if (step.function)
        return add_number(writer, SYMBOL_FLOAT, step);
    step.function = fabs;
    return is_from_math(writer->lua, function, "abs") ? add_number(writer, x.kind, step)
                                                      : UNSUPPORTED;
}

Symbol symbol_call(FormulaWriter *writer, Symbol function, const Symbol *arguments, int count)
{
    lua_State *lua = writer->lua;
    const Symbol *x = arguments;
    if (function.kind == SYMBOL_LENGTH_METHOD && count == 1 && x->kind == SYMBOL_VECTOR)
        return add_number(
            writer, SYMBOL_FLOAT,
            (FormulaStep){FORMULA_LENGTH, .operands = {x->steps[0], x->steps[1], x->steps[2]}});
    bool is_plain = function.kind == SYMBOL_LUA && lua_iscfunction(lua, function.slot);
    for (int i = 0; i < count; i++)
        is_plain &= symbol_is_number(x[i]);
    if (is_plain && count == 1)
        return call_on_number(writer, function.slot, *x);
    if (is_plain && count == 2 && is_from_math(lua, function.slot, "min"))
        return x[take_test(writer, FORMULA_IF_LESS, x[1], x[0])];
    if (is_plain && count == 2 && is_from_math(lua, function.slot, "max"))
        return x[take_test(writer, FORMULA_IF_LESS, x[0], x[1])];
    if (is_plain && count == 3 && lua_tocfunction(lua, function.slot) == vector_new_vec3)
        return (Symbol){SYMBOL_VECTOR, .steps = {*x[0].steps, *x[1].steps, *x[2].steps}};
    return UNSUPPORTED;
}
